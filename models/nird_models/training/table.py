"""Checking what was given for training, and dividing it into training and test rows."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nird_models.arrays import Floats, Mask
from nird_models.axis import as_floats, require_axis
from nird_models.errors import SpectrumError, TrainingError
from nird_models.quantity import QUANTITIES, RATIOS

MIN_POINTS = 3
# Far beyond any real reading, and small enough that sums of its powers stay finite.
MAX_MAGNITUDE = 1e30


@dataclass(frozen=True)
class Table:
    wavelength_nm: Floats
    spectra: Floats
    sample_ids: NDArray[np.str_]
    labels: dict[str, Floats]

    def rows(self, keep: Mask) -> Self:
        labels = {name: values[keep] for name, values in self.labels.items()}
        return type(self)(self.wavelength_nm, self.spectra[keep], self.sample_ids[keep], labels)

    def labelled(self, *targets: str) -> Self:
        """The rows that have a value for any of the targets."""
        missing = np.isnan(np.array([self.labels[target] for target in targets]))
        return self.rows(np.asarray(~missing.all(axis=0)))

    def sha256(self) -> str:
        digest = hashlib.sha256(json.dumps([self.sample_ids.tolist(), list(self.labels)]).encode())
        for array in (self.wavelength_nm, self.spectra, *self.labels.values()):
            digest.update(np.ascontiguousarray(array, dtype="<f8").data)
        return digest.hexdigest()


def make_table(
    wavelength_nm: ArrayLike,
    spectra: ArrayLike,
    labels: Mapping[str, ArrayLike],
    sample_ids: Sequence[str],
    range_nm: tuple[float, float] | None,
) -> Table:
    """A table on a rising axis, cut to the recipe's range."""
    axis, rows = as_floats(wavelength_nm, "wavelengths"), as_floats(spectra, "spectra")
    require_axis(axis)
    if rows.shape != (len(sample_ids), axis.size):
        raise SpectrumError(
            f"The spectra have shape {rows.shape}. Give a row for each of the "
            f"{len(sample_ids)} sample IDs and a column for each of the {axis.size} wavelengths."
        )
    if not labels:
        raise TrainingError("There is nothing to predict. Name at least one target.")
    low_nm, high_nm = range_nm or (0, np.inf)
    columns = np.argsort(axis)
    columns = columns[(axis[columns] >= low_nm) & (axis[columns] <= high_nm)]
    if columns.size < MIN_POINTS:
        raise TrainingError(
            f"Only {columns.size} wavelengths are left to train on, and {MIN_POINTS} are needed. "
            f"The spectra cover {axis.min():g}-{axis.max():g} nm; check the recipe's range_nm."
        )
    numbers = {name: _numeric(name, values, len(rows)) for name, values in labels.items()}
    ids = np.array(sample_ids, dtype=np.str_)
    return Table(axis[columns], rows.take(columns, axis=1), ids, numbers)


def split_table(table: Table, is_test: ArrayLike | None) -> tuple[Table, Table]:
    """The labelled training rows and the labelled test rows."""
    test = np.zeros(len(table.spectra), dtype=bool) if is_test is None else np.asarray(is_test)
    if test.shape != (len(table.spectra),) or (test.size and test.dtype != bool):
        raise TrainingError("is_test must hold True or False for each spectrum.")
    test = test.astype(bool)
    return table.rows(~test).labelled(*table.labels), table.rows(test).labelled(*table.labels)


def require_trainable(table: Table, quantity: str) -> None:
    if quantity not in QUANTITIES:
        raise TrainingError(f"Unknown quantity {quantity!r}. Use one of: {', '.join(QUANTITIES)}.")
    usable = np.abs(table.spectra) < MAX_MAGNITUDE
    if quantity in RATIOS:
        usable &= table.spectra > 0
    if not usable.all():
        row, column = np.argwhere(~usable)[0]
        value = table.spectra[row, column]
        found = "no value" if np.isnan(value) else f"the impossible {quantity} {value:g}"
        raise TrainingError(
            f"Sample {table.sample_ids[row]} has {found} at {table.wavelength_nm[column]:g} nm. "
            "Correct or remove that row, or leave the wavelength out with the recipe's range_nm."
        )


def _numeric(name: str, values: ArrayLike, rows: int) -> Floats:
    column = np.asarray(values)
    if column.shape != (rows,):
        raise TrainingError(
            f"The target {name} has shape {column.shape}. Give one value for each of the "
            f"{rows} spectra, with NaN where it is missing."
        )
    if any(isinstance(value, str | bytes) for value in column.tolist()):
        raise TrainingError(
            f"The target {name} holds text, and this version only predicts numbers. "
            "Choose a numeric column, or empty the cells that are not numbers."
        )
    numbers = as_floats(column, f"values of {name}")
    if (np.abs(numbers) >= MAX_MAGNITUDE).any():
        raise TrainingError(f"The target {name} has an infinite or huge value. Empty that cell.")
    return numbers
