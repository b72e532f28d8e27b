"""Viavi MicroNIR `.sam` files: one scan each, in fields that follow each other unpadded."""

import math
import struct
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nird_drivers.errors import FormatError
from nird_drivers.formats.axis import ascending_order
from nird_drivers.formats.saved_scan import SavedScan, as_table, cut_short
from nird_drivers.formats.table import SpectraTable

SUFFIX = ".sam"

_SIGNATURE = b"\4MNIR"
_KNOWN_KIND = (4, 0)  # two unexplained integers, either of which may name the quantity
_TICKS_MASK = (1 << 62) - 1
_FULL_SCALE_COUNTS = 65535


def recognises(path: Path, data: bytes) -> bool:
    if path.suffix.lower() == SUFFIX and _SIGNATURE.startswith(data):
        return True
    return data.startswith(_SIGNATURE)


def read(path: Path, data: bytes) -> SpectraTable:
    return as_table([decode(data, str(path))], path)


def decode(data: bytes, name: str) -> SavedScan:
    if not _SIGNATURE.startswith(data[: len(_SIGNATURE)]):
        raise FormatError(f"{name} is not a MicroNIR .sam file: it does not begin with MNIR.")
    fields = _Fields(data, name)
    fields.take(len(_SIGNATURE))
    version = fields.text()
    kind, channels, pixels, subkind, model = fields.numbers("<iIIii")
    if (kind, subkind) != _KNOWN_KIND:
        raise FormatError(
            f"{name} is of the kind {kind}, {subkind} (format {version[:20]!r}), and only the kind "
            "4, 0 is known to hold absorbance. Save the scan as absorbance, or export it as CSV."
        )
    sample_name, notes, serial = fields.text(), fields.text(), fields.text()
    temperature_c, first_nm, last_nm, ticks, _integration = fields.numbers("<dddQf")
    operator = fields.text()
    absorbance, counts = fields.array(channels), fields.array(pixels)
    if fields.bytes_left or channels < 2:
        raise FormatError(
            f"{name} has {len(data)} bytes, which does not fit its {channels} channels and "
            f"{pixels} pixels. It is damaged, or of an unknown version: export it as CSV."
        )
    ascending_order(np.array([first_nm, last_nm]), name)
    # The ends were once float32. Rounded, the axis equals that of the CSV export.
    wavelength_nm = np.linspace(first_nm, last_nm, channels).round(3)
    order = ascending_order(wavelength_nm, name)
    scan = SavedScan(
        place=name,
        sample_name=sample_name,
        wavelength_nm=wavelength_nm[order],
        values=absorbance[order],
        quantity="absorbance",
        time=_time(ticks & _TICKS_MASK),
        model=f"MicroNIR {model}",
        serial=serial,
        operator=operator,
        temperature_c=temperature_c if math.isfinite(temperature_c) else None,
        details={"notes": notes},
        saturated=bool((counts >= _FULL_SCALE_COUNTS).any()),
        # The dark level is part of the counts, so a written one is far above zero.
        doubt="its raw counts end in zeros. Scan again" if (counts[-1:] < 1).any() else None,
    )
    if scan.ends_unwritten and not counts.any():
        raise cut_short(name, "it ends in zeros")
    return scan


def _time(ticks: int) -> datetime | None:
    try:
        return datetime.min + timedelta(microseconds=ticks // 10) if ticks else None  # noqa: DTZ901
    except OverflowError:
        return None


class _Fields:
    def __init__(self, data: bytes, name: str) -> None:
        self._data, self._name, self._at = data, name, 0

    @property
    def bytes_left(self) -> int:
        return len(self._data) - self._at

    def take(self, size: int) -> bytes:
        if size > self.bytes_left:
            evidence = f"it has {len(self._data)} bytes, and needs at least {self._at + size}"
            raise cut_short(self._name, evidence)
        self._at += size
        return self._data[self._at - size : self._at]

    def numbers(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def array(self, count: int) -> NDArray[np.float64]:
        return np.frombuffer(self.take(8 * count), "<f8")

    def text(self) -> str:
        """Its length comes first, seven bits to a byte, with the top bit for "more follows"."""
        size = 0
        for shift in range(0, 35, 7):
            (byte,) = self.take(1)
            size |= (byte & 0x7F) << shift
            if byte < 0x80:
                return self.take(size).decode("utf-8", "replace")
        raise FormatError(f"{self._name} is damaged: a text has no valid length. Save it again.")
