"""Decodes the numbers of a JCAMP-DX table, plain (AFFN, PAC) or compressed (SQZ, DIF, DUP)."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from nird_drivers.errors import FormatError
from nird_drivers.formats.cells import quoted

_NUMBER = r"[+-]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)"
_PLAIN = re.compile(rf"{_NUMBER}(?:[Ee][+-]?+[0-9]++)?+|\?")
_PLAIN_LINE = re.compile(rf"(?:[\s,;]*+(?:{_PLAIN.pattern})(?=[\s,;+?-]|$))*+[\s,;]*+")
_TOKEN = re.compile(rf"{_NUMBER}|[@%A-Za-s][0-9]*+\.?+[0-9]*+|[^\s,;]")

# A letter stands for a number's sign and first digit, and says what kind of number it is.
_LETTERS = {
    letter: (kind, f"{sign}{digit}")
    for kind, sign, first_digit, letters in (
        ("value", "", 0, "@ABCDEFGHI"),
        ("value", "-", 1, "abcdefghi"),
        ("difference", "", 0, "%JKLMNOPQR"),
        ("difference", "-", 1, "jklmnopqr"),
        ("repeat", "", 1, "STUVWXYZs"),
    )
    for digit, letter in enumerate(letters, start=first_digit)
}


class Line(NamedTuple):
    where: str
    text: str


class Checkpoint(NamedTuple):
    """The x with which a line starts, and the index of the point that it should belong to."""

    where: str
    x: float
    point: int


def plain_numbers(line: Line) -> list[float]:
    if not _PLAIN_LINE.fullmatch(line.text):
        raise FormatError(f"{line.where}: {quoted(line.text)} is not a row of numbers.")
    return [math.nan if token == "?" else float(token) for token in _PLAIN.findall(line.text)]


def decode_ordinates(lines: list[Line], most: int) -> tuple[list[float], list[Checkpoint]]:
    """The y values of an `(X++(Y..Y))` table, which may hold no more than `most`."""
    if not all(map(_is_plain, lines)):
        return _decompress(lines, most)
    values: list[float] = []
    checkpoints = []
    for line in lines:
        row = plain_numbers(line)
        checkpoints += [Checkpoint(line.where, x, len(values)) for x in row[:1]]
        values += row[1:]
    return values, checkpoints


def _is_plain(line: Line) -> bool:
    """E is both an exponent and a compressed 5. `450E28` is an x and a y, as no x stands alone."""
    lone_exponent = "e" in line.text.lower() and _PLAIN.fullmatch(line.text)
    return not lone_exponent and _PLAIN_LINE.fullmatch(line.text) is not None


def _decompress(lines: list[Line], most: int) -> tuple[list[float], list[Checkpoint]]:
    values: list[float] = []
    checkpoints = []
    difference = None  # the last one, while the values come as differences
    for line in lines:
        tokens = list(_tokens(line))
        if [kind for kind, _ in tokens[:2]] != ["value", "value"]:
            raise FormatError(f"{line.where}: the line does not start with an x and a y value.")
        if difference is not None:
            # After a difference, the next line repeats the last value as a check.
            reached, check = values.pop(), tokens[1][1]
            if not math.isclose(reached, check, rel_tol=1e-12, abs_tol=1e-6):
                raise FormatError(
                    f"{line.where}: the file fails its own check, since the line before ends at "
                    f"{reached:.12g} and this one starts at {check:.12g}. Export it again."
                )
        checkpoints.append(Checkpoint(line.where, tokens[0][1], len(values)))
        for kind, number in tokens[1:]:
            if kind == "repeat":
                if not number.is_integer() or len(values) + number - 1 > most:
                    raise FormatError(f"{line.where}: there are more points than NPOINTS says.")
                last, step = values[-1], difference or 0.0
                values += [last + step * times for times in range(1, int(number))]
            else:
                difference = number if kind == "difference" else None
                values.append(number if difference is None else values[-1] + difference)
    return values, checkpoints


def _tokens(line: Line) -> Iterator[tuple[str, float]]:
    for token in _TOKEN.findall(line.text):
        kind, lead = _LETTERS.get(token[0], ("value", token[0]))
        try:
            yield kind, math.nan if token == "?" else float(lead + token[1:])
        except ValueError:
            raise FormatError(f"{line.where}: {quoted(token)} is no part of a number.") from None
