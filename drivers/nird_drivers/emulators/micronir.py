"""The MicroNIR software, as far as a folder shows it."""

import csv
import io
import re
import struct
from datetime import datetime, timedelta
from typing import Any, Literal

import numpy as np
from pydantic import Field

from nird_drivers.base import SIMULATED_SERIAL
from nird_drivers.emulators.vendor_software import OPERATOR, Measured, VendorSoftware, Write
from nird_drivers.simulator.options import BenchOptions

_ENDS_NM = np.array([908.1, 1676.2], np.float32).tolist()
AXIS_NM = np.linspace(_ENDS_NM[0], _ENDS_NM[1], 125).round(3)

_EXPORT = "export.csv"
_PIXELS = 128
_PIXELS_OF_CHANNELS = np.linspace(5, 125, AXIS_NM.size)
_LAST_HEADINGS = {
    "english": ["Instrument Serial Number", "Temperature", "Notes", "Timestamp"],
    "french": ["Numéro de série instrument", "Température", "Notes", "Horodatage"],
}


class MicronirEmulatorOptions(BenchOptions):
    file_format: Literal["sam", "csv", "both"] = Field(
        default="sam", description="A file for each scan, a growing export, or both."
    )
    csv_language: Literal["english", "french"] = Field(
        default="english", description="French has semicolons, decimal commas and no seconds."
    )


class MicronirEmulator(VendorSoftware):
    options_type = MicronirEmulatorOptions
    frames = 50
    integration_ms = 6.7

    def __init__(self, options: MicronirEmulatorOptions) -> None:
        super().__init__(options, AXIS_NM)
        self._format, self._language = options.file_format, options.csv_language
        self._export_bytes: dict[int, int] = {}  # its size with so many scans in it

    def start(self) -> dict[str, Any]:
        return super().start() | {"csv_is_absorbance": True, "date_order": "dmy"}

    def writes(self, scan: Measured) -> list[Write]:
        replicate = 1 + sum(earlier.sample_name == scan.sample_name for earlier in self.saved)
        writes = []
        if self._format != "csv":
            name = re.sub(r"[^\w-]", "_", scan.sample_name)[:50]
            file = f"{name}/{name}_{replicate}_{scan.time:%d%m%YT%H%M%S}.sam"
            writes.append(Write(file, sam_bytes(scan)))
        if self._format != "sam":
            text = csv_row(scan, replicate, self._language)
            if not self.saved:
                text = csv_headings(self._language) + text
            offset = self._export_bytes.get(len(self.saved), 0)
            self._export_bytes[len(self.saved) + 1] = offset + len(text)
            writes.append(Write(_EXPORT, text, offset))
        return writes


def sam_bytes(scan: Measured, serial: str = SIMULATED_SERIAL, operator: str = OPERATOR) -> bytes:
    ticks = (scan.time - datetime.min) // timedelta(microseconds=1) * 10  # noqa: DTZ901
    counts = np.interp(np.arange(_PIXELS), _PIXELS_OF_CHANNELS, scan.counts).round()
    return b"".join(
        [
            _string("MNIR") + _string("3.1.0.0"),
            struct.pack("<5i", 4, AXIS_NM.size, _PIXELS, 0, 1700),
            _string(scan.sample_name) + _string("") + _string(serial),
            struct.pack(
                "<3dqf", scan.temperature_c, *_ENDS_NM, ticks, MicronirEmulator.integration_ms
            ),
            _string(operator),
            scan.absorbance.astype(np.float32).astype("<f8").tobytes(),
            counts.astype("<f8").tobytes(),
        ]
    )


def _string(text: str) -> bytes:
    encoded = text.encode()
    prefix, length = bytearray(), len(encoded)
    while length >= 128:
        length, low = divmod(length, 128)
        prefix.append(128 + low)
    return bytes([*prefix, length]) + encoded


def csv_headings(language: str) -> bytes:
    cells = ["", *(_number(nm, language) for nm in AXIS_NM), *_LAST_HEADINGS[language]]
    return "\N{BYTE ORDER MARK}".encode() + _line(cells, language)


def csv_row(scan: Measured, replicate: int, language: str, serial: str = SIMULATED_SERIAL) -> bytes:
    values = [_number(value, language) for value in scan.absorbance.astype(np.float32).tolist()]
    time = f"{scan.time:%d/%m/%Y %H:%M}" + ("" if language == "french" else f"{scan.time::%S}")
    trailing = [serial, _number(scan.temperature_c, language), "", time]
    return _line([f"{scan.sample_name}-{replicate}.sam", *values, *trailing], language)


def _number(value: float, language: str) -> str:
    text = f"{value * (1 + 1e-15):.7G}"  # a half goes away from zero
    return text.replace(".", ",") if language == "french" else text


def _line(cells: list[str], language: str) -> bytes:
    line = io.StringIO()
    csv.writer(line, delimiter=";" if language == "french" else ",").writerow(cells)
    return line.getvalue().encode()
