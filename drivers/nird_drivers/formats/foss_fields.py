"""The fields that FOSS's two families of files have in common."""

import numpy as np
from numpy.typing import NDArray

from nird_drivers.errors import FormatError
from nird_drivers.formats.cells import name_key

BLOCK_BYTES = 128
MOST_CONSTITUENTS = 32


def spectrum_bytes(points: int) -> int:
    """With the padding that fills the last block."""
    return -(-4 * points // BLOCK_BYTES) * BLOCK_BYTES


def text_at(data: bytes, offset: int, size: int) -> str:
    """Old characters remain after the first zero byte."""
    return data[offset : offset + size].partition(b"\0")[0].decode("cp1252", "replace").strip()


def floats_at(data: bytes, offset: int, count: int) -> NDArray[np.float64]:
    with np.errstate(invalid="ignore"):  # damaged bytes can spell a signalling NaN
        return np.frombuffer(data, "<f4", count, offset).astype(np.float64)


def constituent_names(data: bytes, offset: int, size: int, count: int, where: str) -> list[str]:
    if count > MOST_CONSTITUENTS:
        raise FormatError(
            f"{where} is damaged: it declares {count} constituents, and the format has room for "
            f"{MOST_CONSTITUENTS}. Save it again."
        )
    names: list[str] = []
    for slot in range(count):
        name = text_at(data, offset + slot * size, size) or "constituent"
        while name_key(name) in map(name_key, names):
            name += f"_{slot + 1}"
        names.append(name)
    return names


def lab_values_at(data: bytes, offset: int, names: list[str]) -> dict[str, str]:
    """Zero stands for a value that the lab has not supplied."""
    values = np.frombuffer(data, "<f4", len(names), offset)
    return {
        name: str(value) if np.isfinite(value) and value else ""
        for name, value in zip(names, values, strict=True)
    }
