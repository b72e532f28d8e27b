"""Follows the `.sam` files and CSV exports that the MicroNIR software saves."""

from collections.abc import Iterator
from dataclasses import replace
from typing import get_args

import numpy as np
from pydantic import Field

from nird_drivers.errors import FormatError
from nird_drivers.follower import Follower, FollowerOptions
from nird_drivers.formats import micronir_csv, sam
from nird_drivers.formats.cells import quoted
from nird_drivers.formats.micronir_csv import DateOrder
from nird_drivers.formats.saved_scan import SavedScan, cut_short

_JUST_OVER_ONE = 1 + 2**-50


class MicronirOptions(FollowerOptions):
    csv_is_absorbance: bool = Field(
        default=False, description="The CSV exports hold absorbance, which they do not say."
    )
    date_order: DateOrder | None = Field(
        default=None, description="The order of day, month and year in the CSV exports."
    )


class MicronirDriver(Follower):
    options_type = MicronirOptions
    suffixes = (sam.SUFFIX, micronir_csv.SUFFIX)

    def __init__(self, options: MicronirOptions) -> None:
        super().__init__(options)
        self._options = options

    def scans_in(self, data: bytes, file: str) -> Iterator[SavedScan | FormatError]:
        if file.lower().endswith(sam.SUFFIX):
            yield sam.decode(data, file)
            return
        # A row cut inside its last cell looks whole, so only its line end vouches for it.
        lines, line_end, unfinished = data.rpartition(b"\n")
        rows = list(micronir_csv.decode(lines + line_end, file))
        order = self._options.date_order
        if not (order and self._options.csv_is_absorbance):
            raise FormatError(
                f"{file} was not taken: a CSV export gives neither its quantity nor its date "
                "order. If it holds absorbance, set csv_is_absorbance = true, and date_order to "
                '"dmy", "mdy" or "ymd".'
            )
        # All rows first: one in another date order casts doubt on those that fit either.
        yield from [row if isinstance(row, FormatError) else _dated(row, order) for row in rows]
        if unfinished.strip():
            yield cut_short(file, "its last row has no line end")

    def identity(self, scan: SavedScan) -> bytes:
        """No more than the CSV keeps: the time to the minute, and seven digits of each value."""
        minute = ""
        if time := scan.time:
            # Sorted, so that correcting date_order does not make new scans of old ones.
            minute = f"{time.year} {sorted((time.month, time.day))} {time:%H:%M}"
        # The nudge rounds an exact half away from zero. Adding zero turns -0 into 0.
        with np.errstate(all="ignore"):
            values = (scan.values * _JUST_OVER_ONE + 0.0).tolist()
        digits = " ".join(f"{value:.6e}" for value in values)
        return f"micronir {scan.serial} {minute} {digits}".encode()


def _dated(row: SavedScan, order: DateOrder) -> SavedScan | FormatError:
    written = row.details["time"]
    if time := micronir_csv.parse_time(written, order):
        return replace(row, time=time, quantity="absorbance")
    if any(micronir_csv.parse_time(written, other) for other in get_args(DateOrder)):
        raise FormatError(
            f"{row.place}: {quoted(written)} is not in the order {order}, so the file was not "
            "taken. Correct date_order."
        )
    return FormatError(f"{row.place}: {quoted(written)} is not a date and time. Export it again.")
