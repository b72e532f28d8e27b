"""Reads a delimited text table with a row per spectrum and a column per wavelength."""

from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nird_drivers.errors import FormatError
from nird_drivers.formats import roles
from nird_drivers.formats.axis import ascending_order
from nird_drivers.formats.cells import find_decimal_mark, parse_number, plain, quoted
from nird_drivers.formats.headings import Headings, find_headings
from nird_drivers.formats.records import SEPARATOR, Record, read_lines, split_records
from nird_drivers.formats.table import Origin, SpectraTable

_INFINITIES = frozenset({"inf", "infinity"})


def read_text_table(path: Path) -> SpectraTable:
    source, lines = str(path), read_lines(path)
    delimiter, headings = find_headings(lines, source)
    order = ascending_order(headings.wavelength_nm, f"{source}, line {headings.record.line}")
    records = [
        record
        for record in split_records(lines, delimiter, source)
        # Files joined end to end repeat the heading row.
        if record.line > headings.record.line
        and record.text.removeprefix("\N{BYTE ORDER MARK}") != headings.record.text
    ]
    if not records:
        raise FormatError(f"{source} has headings but no spectra. Export it again with its rows.")
    named_rows, spectrum_texts = _cut(records, headings, source)

    marked = (text for text in spectrum_texts if "." in text or "," in text)
    cells = chain.from_iterable(text.split(SEPARATOR) for text in marked)
    decimal_mark = find_decimal_mark(chain(cells, *named_rows))
    if decimal_mark is None and delimiter == ",":
        decimal_mark = "."
    origin = Origin(source, [record.line for record in records], decimal_mark)

    columns, row_names = _named_columns(named_rows, headings, origin)
    spectra = _parse_spectra(spectrum_texts, headings, origin)
    _refuse_second_headings(spectra, named_rows, headings, origin)
    ids = roles.find_column(columns, *roles.ID_HEADINGS) or row_names
    return SpectraTable(
        wavelength_nm=np.ascontiguousarray(headings.wavelength_nm[order]),
        spectra=np.ascontiguousarray(spectra[:, order]),
        sample_ids=roles.read_sample_ids(ids, origin),
        quantity=roles.read_quantity(roles.find_column(columns, "quantity"), origin),
        is_test=roles.read_split(roles.find_column(columns, "split"), origin),
        columns=columns,
        origin=origin,
    )


def _cut(
    records: list[Record], headings: Headings, source: str
) -> tuple[list[list[str]], list[str]]:
    """Each row's named cells, and the text of its spectrum."""
    needed = len(headings.names)
    # Empty cells may trail, but alike in every row: a lone longer row has been shifted.
    allowed = {needed, headings.record.width, max(needed, records[0].width)}
    named_rows, spectrum_texts = [], []
    for record in records:
        width = record.width
        *before, rest = record.text.split(SEPARATOR, headings.spectral.start)
        spectrum, *after = rest.rsplit(SEPARATOR, max(width - headings.spectral.stop, 0))
        named = [cell.strip() for cell in before + after]
        named_count = needed - headings.wavelength_nm.size
        if width not in allowed or any(named[named_count:]):
            remedy = (
                "The file may be cut short: export it again, or delete the row."
                if width < needed
                else "Put quotation marks round any cell that holds the delimiter, such as a "
                "decimal comma, and give every column a heading."
            )
            raise FormatError(
                f"{source}, line {record.line}: the row that starts {quoted(record.cells[0])} has "
                f"{width} cells, but there are {needed} headings. {remedy}"
            )
        named_rows.append(named[:named_count])
        spectrum_texts.append(spectrum)
    return named_rows, spectrum_texts


def _names(headings: Headings) -> list[str]:
    return headings.names[: headings.spectral.start] + headings.names[headings.spectral.stop :]


def _named_columns(
    named_rows: list[list[str]], headings: Headings, origin: Origin
) -> tuple[dict[str, list[str]], list[str] | None]:
    """The columns by heading, and the row names that R and pandas put under no heading."""
    columns, row_names = {}, None
    for index, name in enumerate(_names(headings)):
        cells = [row[index] for row in named_rows]
        if name:
            columns[name] = cells
        elif any(cells):
            if index == 0 and headings.spectral.start > 0:
                row_names = cells
                continue
            cell = next(filter(None, cells))
            raise FormatError(
                f"{origin.row(cells.index(cell))}: {quoted(cell)} stands in a column with no "
                "heading. Give the column one, or delete it."
            )
    return columns, row_names


def _parse_spectra(texts: list[str], headings: Headings, origin: Origin) -> NDArray[np.float64]:
    spectra = _parse_plain(texts, origin.decimal_mark)
    if spectra is None:
        spectra = np.empty((len(texts), headings.wavelength_nm.size))
        for index, text in enumerate(texts):
            row = _parse_plain([_gaps_as_nan(text)], origin.decimal_mark)
            spectra[index] = _parse_cells(text, headings, origin, index) if row is None else row[0]
    spectra[np.isinf(spectra)] = np.nan
    return spectra


def _gaps_as_nan(text: str) -> str:
    """Keeps a row with empty cells, or with R's NA, off the slow path."""
    text = f"{SEPARATOR}{text}{SEPARATOR}"
    for gap in ("", "", "NA", "NA"):  # twice, since neighbouring gaps share a separator
        text = text.replace(f"{SEPARATOR}{gap}{SEPARATOR}", f"{SEPARATOR}nan{SEPARATOR}")
    return text[1:-1]


def _parse_plain(texts: list[str], decimal_mark: str | None) -> NDArray[np.float64] | None:
    """Rows of nothing but plain numbers in one call; None if any cell needs a closer look."""
    if decimal_mark != "." and any("." in text for text in texts):
        return None
    rows = (text.replace(",", ".") for text in texts) if decimal_mark == "," else texts
    with suppress(ValueError):
        return np.loadtxt(rows, delimiter=SEPARATOR, comments=None, ndmin=2)
    return None


def _parse_cells(text: str, headings: Headings, origin: Origin, index: int) -> list[float]:
    values = []
    for heading, cell in zip(headings.names[headings.spectral], text.split(SEPARATOR), strict=True):
        infinite = plain(cell).lstrip("+-").casefold() in _INFINITIES
        try:
            values.append(np.nan if infinite else parse_number(cell, origin.decimal_mark))
        except FormatError as error:
            raise FormatError(f"{origin.row(index)}, column {quoted(heading)}: {error}") from None
    return values


def _refuse_second_headings(
    spectra: NDArray[np.float64], named_rows: list[list[str]], headings: Headings, origin: Origin
) -> None:
    """Another table's wavelengths would pass for a spectrum, and its rows for ours."""
    names = {name.casefold() for name in _names(headings) if name}
    axis_nm = headings.wavelength_nm
    for index in np.flatnonzero(np.abs(spectra[:, 0]) > 100).tolist():
        repeats_name = any(cell.casefold() in names for cell in named_rows[index][:1])
        if repeats_name or np.allclose(spectra[index], axis_nm, rtol=0.005):
            raise FormatError(
                f"{origin.row(index)}: this looks like a second heading row, unlike the first. "
                "Keep each table in a file of its own."
            )
