"""Reads one curve in two columns, such as a white tile's certificate."""

from contextlib import suppress
from itertools import dropwhile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nird_drivers.errors import FormatError
from nird_drivers.formats.axis import ascending_order
from nird_drivers.formats.cells import is_missing, parse_number, quoted
from nird_drivers.formats.headings import heading_nm
from nird_drivers.formats.records import Record, Sheet, read_file, text_sheet


def read_curve(path: Path) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Ascending wavelengths in nm and their values, as written: per cent stays per cent."""
    source = str(path)
    sheet = text_sheet(path, read_file(Path(path)))
    delimiter, records = find_rows(sheet)
    values = (cell for record in records for cell in record.cells[1:])
    decimal_mark = sheet.find_decimal_mark(values, delimiter)
    points = np.array([read_point(record, decimal_mark, source) for record in records])
    if len(points) < 2:
        raise FormatError(f"{source} holds one point only. A curve needs at least two.")
    order = ascending_order(points[:, 0], source)
    return points[order, 0].copy(), points[order, 1].copy()


def _starts_with_wavelength(record: Record) -> bool:
    return record.width > 1 and heading_nm(record.cells[0]) is not None


def find_rows(sheet: Sheet) -> tuple[str, list[Record]]:
    """The delimiter that gives the most points, and its rows from the first point on."""
    readings: dict[str, list[Record]] = {}
    for delimiter in (*sheet.delimiters, " "):
        with suppress(FormatError):  # quotes look broken under the wrong delimiter
            readings[delimiter] = list(sheet.records(delimiter))
    points = {key: sum(map(_starts_with_wavelength, rows)) for key, rows in readings.items()}
    if not any(points.values()):
        raise FormatError(
            f"{sheet.name} holds no curve. It needs two columns, the wavelength in nm and the "
            "value, such as: 1100,0.987"
        )
    delimiter = max(points, key=points.__getitem__)
    rows = dropwhile(lambda record: not _starts_with_wavelength(record), readings[delimiter])
    return delimiter, list(rows)


def read_point(record: Record, decimal_mark: str | None, source: str) -> tuple[float, float]:
    where, cells = f"{source}, line {record.line}", record.cells
    wavelength_nm = heading_nm(cells[0])
    if wavelength_nm is None or len(cells) < 2 or is_missing(cells[1]) or any(cells[2:]):
        raise FormatError(
            f"{where}: {quoted(' '.join(cells))} is not one wavelength and one value. "
            "Keep two columns only, and complete or delete the row."
        )
    try:
        value = parse_number(cells[1], decimal_mark)
    except FormatError as error:
        raise FormatError(f"{where}: {error}") from None
    if np.isnan(value):
        raise FormatError(f"{where}: {quoted(cells[1])} is too large. Correct the value.")
    return wavelength_nm, value
