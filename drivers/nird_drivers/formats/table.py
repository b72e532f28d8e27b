"""Spectra with their names and laboratory values, whichever file they came from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nird_drivers.errors import FormatError
from nird_drivers.formats.cells import (
    MISSING_WORDS,
    find_decimal_mark,
    is_missing,
    is_number,
    name_key,
    parse_number,
    plain,
    quoted,
)

QUANTITIES = ("absorbance", "reflectance", "transmittance", "counts", "other")
# A column, so that what the instrument said against a spectrum survives conversion to a table.
ALARM_COLUMN = "instrument_alarm"

# A measurement with something attached, such as <0,1 or 12 % or 1 234,5. A class such as 2B is not.
_DECORATED_NUMBER = re.compile(
    r"[<>≤≥~≈=']+ ?[+-]?[.,]?\d|[+-]?\d+(?:[.,' ]\d| ?%| ?(?:ppm|ppb|[mμk]?g)\b)"
)


@dataclass(frozen=True)
class Origin:
    """Where a table's rows came from, so that a message can point at one."""

    name: str = "The table"
    lines: Sequence[int] = ()
    decimal_mark: str | None = "."  # None where the file does not show which it uses
    places: Sequence[str] = ()  # in full, for rows that are not lines of one file

    def row(self, index: int) -> str:
        if self.places:
            return self.places[index]
        place = f"line {self.lines[index]}" if self.lines else f"row {index + 1}"
        return f"{self.name}, {place}"


@dataclass(frozen=True, eq=False)
class SpectraTable:
    """A row per spectrum. Rows that share a sample id are replicates."""

    wavelength_nm: NDArray[np.float64]  # ascending
    spectra: NDArray[np.float64]  # rows x wavelengths; NaN for an empty cell
    sample_ids: list[str]
    quantity: str | None  # one of QUANTITIES, or None where the file does not say
    is_test: NDArray[np.bool_]
    columns: dict[str, list[str]]  # every named column, as text
    origin: Origin = field(default_factory=Origin)
    numbered: bool = False  # the file names no samples, so the ids are row numbers
    joins_nm: tuple[float, ...] = ()  # where one detector ends, if the file says
    notes: tuple[str, ...] = ()  # what the reader assumed, for the user to see

    def column(self, name: str) -> list[str] | None:
        return find_column(self.columns, name)

    @property
    def alarms(self) -> list[str]:
        """For each row, the instrument's alarms joined by `;`. Empty for a sound spectrum."""
        return self.column(ALARM_COLUMN) or [""] * len(self.sample_ids)

    def labels(self, name: str) -> NDArray[Any]:
        """A column as floats with NaN for missing, or, if it is text, as objects with None."""
        heading = next((key for key in self.columns if name_key(key) == name_key(name)), None)
        if heading is None:
            known = ", ".join(self.columns) or "none but the wavelengths"
            raise FormatError(
                f"{self.origin.name} has no column {quoted(name)}. Its columns are: {known}."
            )
        return parse_labels(self.columns[heading], heading, self.origin)


def find_column(columns: dict[str, list[str]], *headings: str) -> list[str] | None:
    """The column under the first of the headings that the table has."""
    by_key = {name_key(name): cells for name, cells in columns.items()}
    return next((by_key[key] for key in map(name_key, headings) if key in by_key), None)


def parse_labels(cells: list[str], heading: str, origin: Origin) -> NDArray[Any]:
    if _holds_classes(cells):
        classes = [None if cell.casefold() in MISSING_WORDS else cell for cell in cells]
        return np.array(classes, dtype=object)
    decimal_mark = origin.decimal_mark or find_decimal_mark(cells)
    values = np.empty(len(cells))
    for index, cell in enumerate(cells):
        try:
            values[index] = parse_number(cell, decimal_mark)
        except FormatError as error:
            raise FormatError(
                f"{origin.row(index)}, column {quoted(heading)}: {error} "
                "(If the column holds classes, begin each with a letter.)"
            ) from None
    return values


def _holds_classes(cells: list[str]) -> bool:
    present = [cell for cell in cells if not is_missing(cell)]
    distinct = set(present)
    words = {cell for cell in distinct if not (is_number(cell) or _decorated(cell))}
    # Distinct values count too: "n.d." in most rows does not make classes of the few results.
    mostly_words = 2 * sum(cell in words for cell in present) > len(present)
    return mostly_words and 2 * len(words) > len(distinct)


def _decorated(cell: str) -> bool:
    return _DECORATED_NUMBER.match(plain(cell)) is not None
