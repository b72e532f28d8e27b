"""Finds a table's heading row, and tells its wavelengths from its named columns."""

import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from nird_drivers.errors import FormatError
from nird_drivers.formats.cells import is_number, name_key, plain, quoted, ungrouped
from nird_drivers.formats.records import DELIMITERS, Record, split_records

_ROWS_SEARCHED = 100
_WAVELENGTH = re.compile(
    r"(?:(?:x|nm|wl)[ _]?)?"
    r"(?:(?P<grouped>[1-9][ '.,][0-9]{3}(?:[.,][0-9]+)?)"
    r"|(?P<simple>[0-9]+(?:[.,][0-9]+)?(?:e[+-]?[0-9]+)?))"
    r"(?:[ _.]?(?:nm|\(nm\)|\[nm\]))?",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Headings:
    record: Record
    names: list[str]  # of every column up to the last that has a heading
    spectral: slice  # the columns that hold the spectrum
    wavelength_nm: NDArray[np.float64]  # in the file's order


def heading_nm(cell: str) -> float | None:
    match = _WAVELENGTH.fullmatch(plain(cell))
    if match is None:
        return None
    # 1.100 is 1100 nm whether its point separates thousands or marks micrometres.
    number = match["simple"] or ungrouped(match["grouped"])
    return float(number.replace(",", ".")) if is_number(number) else None


def find_headings(lines: list[str], source: str) -> tuple[str, Headings]:
    """The delimiter, and the first row that is about as wide as the table and holds numbers."""
    previews = {delimiter: _preview(lines, delimiter, source) for delimiter in DELIMITERS}
    candidates = []
    for delimiter, records in previews.items():
        widest = max((record.width for record in records), default=0)
        candidates += [(record, delimiter) for record in records if 2 * record.width > widest > 1]
    for record, delimiter in sorted(candidates, key=lambda candidate: candidate[0].line):
        numbers = [heading_nm(cell) for cell in record.cells]
        if len(numbers) - numbers.count(None) < 2:
            continue
        later = [other for other in previews[delimiter] if other.line > record.line]
        if later and all(2 * _filled(record) < _filled(other) for other in later[:3]):
            continue  # a title such as "Range,1100,2498", padded to the table's width
        for title in previews[delimiter]:
            if title.line < record.line and _filled(title) >= _filled(record):
                raise FormatError(
                    f"{source}, line {title.line}: the headings, which end in "
                    f"{quoted(title.cells[-1])}, name no wavelengths. Head each column of the "
                    "spectrum with its wavelength in nm, such as 1100."
                )
        return delimiter, _interpret(record, numbers, f"{source}, line {record.line}")
    raise FormatError(
        f"{source} has no heading row with wavelengths. A table needs a row per spectrum and a "
        "column per wavelength, headed in nm, such as: sample_id,protein,1100,1102,1104"
    )


def _preview(lines: list[str], delimiter: str, source: str) -> list[Record]:
    records: list[Record] = []
    # Quotes look broken under the wrong delimiter. The full read reports those that truly are.
    with suppress(FormatError):
        for record in islice(split_records(lines, delimiter, source), _ROWS_SEARCHED):
            records.append(record)
    return records


def _filled(record: Record) -> int:
    return sum(map(bool, record.cells))


def _interpret(record: Record, numbers: list[float | None], where: str) -> Headings:
    names = record.cells
    while not names[-1]:
        names.pop()
    numeric = [index for index, number in enumerate(numbers) if number is not None]
    spectral = slice(numeric[0], numeric[-1] + 1)
    if None in numbers[spectral]:
        stray = numbers.index(None, spectral.start)
        raise FormatError(
            f"{where}: column {stray + 1}, {quoted(names[stray])}, stands among columns headed by "
            "numbers. The first row must hold headings, with the wavelengths side by side; "
            "correct this heading or move its column."
        )
    seen = set()
    for name in filter(None, names[: spectral.start] + names[spectral.stop :]):
        if name_key(name) in seen:
            raise FormatError(f"{where}: two columns are headed {quoted(name)}. Rename one.")
        seen.add(name_key(name))
    return Headings(record, names, spectral, np.array(numbers[spectral], dtype=np.float64))
