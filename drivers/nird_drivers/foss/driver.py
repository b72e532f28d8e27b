"""Follows the `.NIR`, `.CAL` and `.DA` files that FOSS's software saves."""

from collections.abc import Iterator
from dataclasses import replace

from pydantic import Field

from nird_drivers.follower import Follower, FollowerOptions
from nird_drivers.formats import nsas, winisi
from nird_drivers.formats.saved_scan import SavedScan


class FossOptions(FollowerOptions):
    serial: str = Field(default="", description="For files that hold no serial number, as .DA.")


class FossDriver(Follower):
    options_type = FossOptions
    suffixes = (*winisi.SUFFIXES, nsas.SUFFIX)

    def __init__(self, options: FossOptions) -> None:
        super().__init__(options)
        self._serial = options.serial

    def scans_in(self, data: bytes, file: str) -> Iterator[SavedScan]:
        decode = nsas.decode if file.lower().endswith(nsas.SUFFIX) else winisi.decode
        for scan in decode(data, file):
            yield replace(scan, model=scan.model or "FOSS", serial=scan.serial or self._serial)

    def identity(self, scan: SavedScan) -> bytes:
        """The serial number is left out: it belongs to the file, and a copy may have another."""
        return f"foss {scan.time} ".encode() + scan.values.astype("<f8").tobytes()
