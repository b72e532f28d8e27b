"""The software of a FOSS NIRSystems 5000, as far as a folder shows it."""

import calendar
import struct
from datetime import datetime
from typing import Any, Literal

import numpy as np
from pydantic import Field

from nird_drivers.base import SIMULATED_SERIAL
from nird_drivers.emulators.vendor_software import OPERATOR, Measured, VendorSoftware, Write
from nird_drivers.simulator.options import BenchOptions

AXIS_NM = np.arange(1100.0, 2500.0, 2.0)

_CONSTITUENT = b"Ash"  # declared, with no values yet
_SPECTRUM_BYTES = 2816
_NIR_HEADER_BYTES, _NIR_RECORD_BYTES, _DA_RECORD_BYTES = 896, 3200, 2944


class FossEmulatorOptions(BenchOptions):
    file_format: Literal["nir", "cal", "da"] = Field(
        default="nir",
        description="A growing .NIR, a rewritten .CAL, or a growing .DA with its .CN.",
    )


class FossEmulator(VendorSoftware):
    options_type = FossEmulatorOptions
    frames = 64
    integration_ms = 10.0

    def __init__(self, options: FossEmulatorOptions) -> None:
        super().__init__(options, AXIS_NM)
        self._format = options.file_format

    def start(self) -> dict[str, Any]:
        return super().start() | {"serial": SIMULATED_SERIAL}

    def writes(self, scan: Measured) -> list[Write]:
        earlier, scans = len(self.saved), [*self.saved, scan]
        if self._format == "da":
            lab_values = _CONSTITUENT.ljust(384 + 128 * len(scans), b"\0")
            return [
                Write("SCANS.DA", da_record(scan, len(scans)), earlier * _DA_RECORD_BYTES),
                Write("SCANS.CN", lab_values),
            ]
        if self._format == "cal":
            return [Write("SCANS.CAL", winisi_file(scans, is_cal=True))]
        # The new record goes over the old index, and the header is updated last.
        offset = _NIR_HEADER_BYTES + earlier * _NIR_RECORD_BYTES
        return [
            Write("SCANS.NIR", _record(scan, len(scans)) + _index(scans), offset),
            Write("SCANS.NIR", _header(scans, is_cal=False), ends_file=False),
        ]


def winisi_file(scans: list[Measured], is_cal: bool) -> bytes:
    records = (_record(scan, position) for position, scan in enumerate(scans, start=1))
    return b"".join([_header(scans, is_cal), *records, _index(scans)])


def _header(scans: list[Measured], is_cal: bool) -> bytes:
    header, now = bytearray(_NIR_HEADER_BYTES), scans[-1].time
    counts = (2 if is_cal else 1, len(scans), 0, AXIS_NM.size, int(is_cal))
    struct.pack_into("<6HI", header, 0, *counts, _packed_date(now), _seconds(now))
    instrument = (11, b"NIRSystems 5000", SIMULATED_SERIAL.encode())
    struct.pack_into("<H21s9s2H", header, 0x80, *instrument, 1, AXIS_NM.size)
    struct.pack_into("<Hf24xf24xf", header, 0xCA, 1, AXIS_NM[0], 2, AXIS_NM[-1])
    struct.pack_into("16s", header, 0x180, _CONSTITUENT if is_cal else b"")
    return bytes(header)


def _record(scan: Measured, position: int) -> bytes:
    details = (_packed_date(scan.time), OPERATOR.encode(), _seconds(scan.time))
    head = _entry(scan, position) + struct.pack("<H162x32s2xI38x", *details)
    return head + _spectrum(scan) + bytes(128)


def _index(scans: list[Measured]) -> bytes:
    return b"".join(_entry(scan, position) for position, scan in enumerate(scans, start=1))


def _entry(scan: Measured, position: int) -> bytes:
    return struct.pack("<12sxHx", scan.sample_name.encode("cp1252", "replace"), position)


def da_record(scan: Measured, number: int) -> bytes:
    name, time = scan.sample_name.encode("cp1252", "replace"), scan.time
    head = struct.pack("<2H10s5H6xH32x", 5000, number, name, AXIS_NM.size, 1100, 2500, 1, 2, 1)
    clock = (time.day, time.month, time.year, time.hour, time.minute, time.second)
    return head + struct.pack("<7H50x", *clock, FossEmulator.frames) + _spectrum(scan)


def _spectrum(scan: Measured) -> bytes:
    return scan.absorbance.astype("<f4").tobytes().ljust(_SPECTRUM_BYTES, b"\0")


def _packed_date(time: datetime) -> int:
    return (time.year - 1980) * 512 + time.month * 32 + time.day


def _seconds(time: datetime) -> int:
    return calendar.timegm(time.timetuple())
