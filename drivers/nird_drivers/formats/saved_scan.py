"""A scan as the MicroNIR and FOSS programs save it, and a table made of such scans."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nird_drivers.errors import FormatError
from nird_drivers.formats.cells import name_key
from nird_drivers.formats.quantities import Scale
from nird_drivers.formats.stored import Stored, name_from_file
from nird_drivers.formats.table import ALARM_COLUMN, Origin, SpectraTable

# A float whose last, most significant byte is zero lies below this.
_SMALLEST_WRITTEN = 1e-37
_ZEROS_OF_A_HOLE = 4


@dataclass(frozen=True, eq=False)
class SavedScan:
    place: str  # the file and the record or line, for messages
    sample_name: str
    wavelength_nm: NDArray[np.float64]  # ascending
    values: NDArray[np.float64]
    quantity: str | None
    time: datetime | None = None  # as the vendor's clock showed it, with no zone
    model: str = ""
    serial: str = ""
    operator: str = ""
    temperature_c: float | None = None
    details: dict[str, str] = field(default_factory=dict)  # further columns
    lab_values: dict[str, str] = field(default_factory=dict)
    saturated: bool = False
    doubt: str | None = None  # why it may be read on request, but not taken unattended

    @property
    def ends_unwritten(self) -> bool:
        """Whether it stops in the zeros of a file that was sized before it was filled."""
        return bool(abs(self.values[-1]) < _SMALLEST_WRITTEN)

    @property
    def has_unwritten_part(self) -> bool:
        blank = np.abs(self.values) < _SMALLEST_WRITTEN
        if not blank.any():
            return False
        hole = b"\1" * _ZEROS_OF_A_HOLE in blank.tobytes()
        return self.ends_unwritten or hole or bool(self.values[blank].any())


def cut_short(where: str, evidence: str) -> FormatError:
    return FormatError(
        f"{where} is truncated or still being written: {evidence}. Save or copy it again."
    )


def as_blocks(scans: Sequence[SavedScan], path: Path) -> list[Stored]:
    """A block for each run of scans with one axis and quantity."""
    if not scans:
        raise FormatError(f"{path} holds no spectra. Save it again with at least one scan.")
    names = [
        scan.sample_name or name_from_file(path, row, len(scans)) for row, scan in enumerate(scans)
    ]
    blocks, start = [], 0
    for _, alike in groupby(scans, lambda scan: (scan.wavelength_nm.tobytes(), scan.quantity)):
        run = list(alike)
        values = np.array([scan.values for scan in run])
        values[~np.isfinite(values)] = np.nan
        sample_ids = names[start : start + len(run)]
        origin = Origin(str(path), places=[scan.place for scan in run])
        scales = [Scale(run[0].quantity)] * len(run)
        columns = _columns(run, sample_ids)
        blocks.append(
            Stored(run[0].wavelength_nm, "nm", values, scales, sample_ids, origin, columns)
        )
        start += len(run)
    return blocks


def as_table(scans: Sequence[SavedScan], path: Path) -> SpectraTable:
    """For scans of one axis and quantity."""
    (block,) = as_blocks(scans, path)
    return block.tables(None)[0]


def _columns(scans: Sequence[SavedScan], sample_ids: list[str]) -> dict[str, list[str]]:
    rows = [
        {
            "time": scan.time.isoformat(timespec="seconds") if scan.time else "",
            "serial": scan.serial,
            "operator": scan.operator,
            "temperature_c": "" if scan.temperature_c is None else repr(scan.temperature_c),
            ALARM_COLUMN: "saturated" if scan.saturated else "",
            **scan.details,
        }
        for scan in scans
    ]
    columns = {"sample_id": sample_ids}
    for heading in rows[0]:
        if any(cells := [row[heading] for row in rows]):
            columns[heading] = cells
    for constituent in scans[0].lab_values:
        taken = name_key(constituent) in map(name_key, columns)
        heading = f"{constituent}_lab" if taken else constituent
        columns[heading] = [scan.lab_values[constituent] for scan in scans]
    return columns
