"""Cuts a delimited text file into rows, keeping their line numbers for messages."""

import csv
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from nird_drivers.errors import FormatError

# The comma comes last because it may be a decimal mark between any of the others.
DELIMITERS = ("\t", ";", "|", ",")
# Stands between the cells of a record. No text file holds it, so it needs no quoting.
SEPARATOR = "\x01"
_BLANK = SEPARATOR + " \t\N{NO-BREAK SPACE}"


class Record(NamedTuple):
    """A row, kept as one string so that its numbers can be parsed without a string for each."""

    line: int
    text: str

    @property
    def cells(self) -> list[str]:
        return [cell.strip() for cell in self.text.split(SEPARATOR)]

    @property
    def width(self) -> int:
        return self.text.count(SEPARATOR) + 1


def read_lines(path: Path) -> list[str]:
    remedy = 'Save it as "CSV UTF-8".'
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise FormatError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise FormatError(f"{path} is not UTF-8 text. {remedy}") from error
    if "\0" in text or SEPARATOR in text:
        raise FormatError(f"{path} holds binary data, not UTF-8 text. {remedy}")
    if not text or text.isspace():
        raise FormatError(f"{path} is empty. Export it again.")
    return text.split("\n")


def split_records(lines: list[str], delimiter: str, source: str) -> Iterator[Record]:
    """The rows that hold anything."""
    numbered = enumerate(lines, start=1)
    for number, line in numbered:
        if '"' in line:
            # A quoted cell may run over several lines, which the reader takes from `numbered`.
            rest = chain([line + "\n"], (later + "\n" for _, later in numbered))
            reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
            try:
                text = SEPARATOR.join(next(reader))
            except csv.Error as error:
                raise FormatError(
                    f"{source}, line {number}: a quoted cell does not end properly ({error}). "
                    "Close the quotation mark, and double any inside the cell."
                ) from error
        else:
            text = line.replace(delimiter, SEPARATOR)
        if text.lstrip(_BLANK):
            yield Record(number, text)
