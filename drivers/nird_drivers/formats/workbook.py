"""Reads an Excel workbook. Each sheet is then a table like any other."""

import io
import warnings
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from nird_drivers.errors import FormatError
from nird_drivers.formats.cells import quoted
from nird_drivers.formats.records import NoSpectraError, Sheet
from nird_drivers.formats.stored import Stored
from nird_drivers.formats.text_table import read_sheet

_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_MAX_UNPACKED_BYTES = 2**30
_MAX_CELLS = 30_000_000
_MAX_ROWS = 2**20  # Excel's own limit


def recognises(path: Path, data: bytes) -> bool:
    return data.startswith((_ZIP, _OLD_OFFICE))


def read(path: Path, data: bytes, x_unit: str | None, block: str | None) -> list[Stored]:
    """The sheet that `block` names or numbers, or every sheet that holds spectra."""
    sheets = read_sheets(path, data)
    listing = ", ".join(map(quoted, sheets))
    if block is not None:
        numbered = {str(number): sheet for number, sheet in enumerate(sheets.values(), start=1)}
        chosen = sheets.get(block) or numbered.get(block)
        if chosen is None:
            raise FormatError(f"{path} has no sheet {quoted(block)}. Its sheets are: {listing}.")
        return [read_sheet(chosen, path, x_unit)]
    found, refusals = [], []
    for sheet in sheets.values():
        try:
            found.append(read_sheet(sheet, path, x_unit))
        except NoSpectraError as error:
            refusals.append(error)
    if not found:
        raise refusals[0] if refusals else FormatError(f"{path} has no sheets.")
    return found


def read_sheets(path: Path, data: bytes) -> dict[str, Sheet]:
    if data.startswith(_OLD_OFFICE):
        raise FormatError(
            f"{path} is an old or password-protected Excel workbook, or a vendor's file built like "
            "one. Save it as .xlsx with no password, or export it as CSV."
        )
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > _MAX_UNPACKED_BYTES:
                raise _too_large(path)
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it drops
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return {sheet.title: _as_text(sheet, path) for sheet in book.worksheets}
    except FormatError:
        raise
    except Exception as error:  # openpyxl passes on whatever zip, zlib and XML raise
        raise FormatError(
            f"{path} is not an Excel workbook, or is damaged or cut short. Save it again as .xlsx."
        ) from error


def _too_large(path: Path) -> FormatError:
    return FormatError(f"{path} is too large to read as a workbook. Save the sheet as CSV.")


def _as_text(sheet: Any, path: Path) -> Sheet:
    sheet.reset_dimensions()  # some programs store wrong ones, which would hide cells
    rows, width = [], 0
    for row in sheet.iter_rows():
        rows.append(_texts(row))
        width = max(width, len(row))
        if len(rows) > _MAX_ROWS or len(rows) * width > _MAX_CELLS:
            raise _too_large(path)
    lines = ["\t".join(row + [""] * (width - len(row))) for row in rows]
    return Sheet(f"{path}, sheet {quoted(sheet.title)}", lines, ("\t",), ".")


def _texts(row: Iterable[Any]) -> list[str]:
    texts = []
    for cell in row:
        value = cell.value
        text = "" if value is None else str(value)
        if isinstance(value, str):
            text = '"' + " ".join(text.split()).replace('"', '""') + '"'
        elif isinstance(value, int) and not cell.number_format.strip("0"):
            text = text.zfill(len(cell.number_format))  # the id 417, shown as 00417
        texts.append(text)
    return texts
