"""TCPServer's replies, written apart from the driver's decoding so that each checks the other."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from nird_drivers.base import Floats

OK = 100


class State(NamedTuple):
    vnir_index: int = 0
    gains: tuple[int, ...] = (256, 256)
    offsets: tuple[int, ...] = (2048, 2048)
    shutter: int = 0


class Reading(NamedTuple):
    counts: Floats  # along the axis
    drift: int
    saturated: list[bool]  # VNIR, then each SWIR
    cooler_alarm: int = 0


def integers(*values: int) -> bytes:
    return b"".join(value.to_bytes(4, "big", signed=True) for value in values)


def _name(text: str) -> bytes:
    return text.encode("latin-1")[:30].ljust(30, b"\0")


def parameter(name: str, value: float, last: int, status: int = OK, error: int = 0) -> bytes:
    return integers(status, error) + _name(name) + np.array(value, ">f8").tobytes() + integers(last)


def table(parameters: Mapping[str, float]) -> bytes:
    names = b"".join(map(_name, parameters)).ljust(6000, b"\0")
    values = np.array([*parameters.values()], ">f8").tobytes().ljust(1600, b"\0")
    return integers(OK, 0) + names + values + integers(len(parameters), 0)


def spectrum(reading: Reading, state: State, scans: int, kind: int, blocks: bool) -> bytes:
    fields = {0: OK, 8: scans, 40: kind, 64: state.vnir_index, 68: scans}
    fields |= {80: reading.saturated[0], 84: state.shutter, 88: reading.drift}
    for swir, saturated in enumerate(reading.saturated[1:]):
        block = {0: reading.cooler_alarm, 16: saturated, 20: (scans + 1) // 2, 24: scans // 2}
        block |= {32: state.gains[swir], 36: state.offsets[swir]}
        fields |= {128 + 64 * swir + offset: value for offset, value in block.items()}
    values = reading.counts
    if kind == 5 and blocks:  # 350-1050 nm of the VNIR, then 1000-1800 nm of the SWIR
        values = np.concatenate([values[:651], [values[650]] * 50, [values[651]], values[651:]])
    elif kind == 5:
        values = np.concatenate([values, np.zeros(51)])
    header = integers(*(fields.get(offset, 0) for offset in range(0, 256, 4)))
    return header + values.astype(">f4").tobytes()
