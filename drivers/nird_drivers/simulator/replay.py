"""A table of real spectra, handed out a row at a time as reflectance."""

from pathlib import Path

import numpy as np

from nird_drivers.base import Floats
from nird_drivers.errors import BenchError, FormatError
from nird_drivers.formats import SpectraTable, read_spectra

# Beyond these the values are per cent or counts under the wrong name.
_PLAUSIBLE = {"absorbance": (-0.5, 10.0), "reflectance": (-0.1, 3.0), "transmittance": (-0.1, 3.0)}


class Replay:
    def __init__(self, path: Path, loop: bool, wavelength_nm: Floats | None = None) -> None:
        table = read_spectra(path)
        self.wavelength_nm = table.wavelength_nm
        self.sample_ids = table.sample_ids
        self.reflectance = _as_reflectance(table)
        if wavelength_nm is not None:
            self._resample(wavelength_nm, table.origin.name)
        self._loop = loop
        self._taken = 0

    def _resample(self, axis_nm: Floats, name: str) -> None:
        """Beyond the table's ends the sample is flat, as a detector must see something there."""
        table_nm = self.wavelength_nm
        if table_nm[0] >= axis_nm[-1] or table_nm[-1] <= axis_nm[0]:
            raise FormatError(
                f"{name} covers {table_nm[0]:g}-{table_nm[-1]:g} nm, but this instrument measures "
                f"{axis_nm[0]:g}-{axis_nm[-1]:g} nm. Replay it on the simulator instead."
            )
        self.reflectance = np.array([np.interp(axis_nm, table_nm, row) for row in self.reflectance])
        self.wavelength_nm = axis_nm

    @property
    def rows_left(self) -> int:
        """Before the end of the table, whether or not it then starts again."""
        return len(self.sample_ids) - self._taken

    def take(self) -> int:
        """The index of the next row."""
        if not self.rows_left:
            if not self._loop:
                raise BenchError(
                    f"All {self._taken} rows of the replay table have been used. Restart to "
                    "begin again, or set replay_loop = true."
                )
            self._taken = 0
        self._taken += 1
        return self._taken - 1


def _as_reflectance(table: SpectraTable) -> Floats:
    quantity = table.quantity or "absorbance"
    if quantity not in _PLAUSIBLE:
        raise FormatError(
            f"{table.origin.name} holds the quantity {quantity!r}, which cannot be replayed. "
            "Give absorbance, reflectance or transmittance."
        )
    low, high = _PLAUSIBLE[quantity]
    unusable = np.argwhere(~((table.spectra >= low) & (table.spectra <= high)))
    if unusable.size:
        row, column = unusable[0].tolist()
        value = table.spectra[row, column]
        where = f"{table.origin.row(row)}, {table.wavelength_nm[column]:g} nm"
        if np.isnan(value):
            raise FormatError(f"{where}: a replay needs a value here. Fill it, or delete the row.")
        raise FormatError(
            f"{where}: {value:g} is not plausible as {quantity} ({low:g} to {high:g}). Name the "
            "right one in a quantity column, and give fractions, not per cent."
        )
    return 10.0**-table.spectra if quantity == "absorbance" else table.spectra
