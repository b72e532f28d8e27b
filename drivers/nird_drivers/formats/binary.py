"""Steps through a binary file, and never past its end."""

import struct
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nird_drivers.errors import FormatError


class Cursor:
    def __init__(self, path: Path, data: bytes, byte_order: str = "<") -> None:
        self._path, self._data, self._byte_order = path, data, byte_order
        self.offset = 0

    @property
    def left(self) -> int:
        return len(self._data) - self.offset

    def take(self, size: int, what: str) -> bytes:
        if size > self.left:
            raise FormatError(
                f"{self._path} is cut short or damaged: {what} would end at byte "
                f"{self.offset + size}, but the file has {len(self._data)}. Copy it again."
            )
        self.offset += size
        return self._data[self.offset - size : self.offset]

    def unpack(self, layout: str, what: str) -> tuple[Any, ...]:
        layout = self._byte_order + layout
        return struct.unpack(layout, self.take(struct.calcsize(layout), what))

    def array(self, kind: str, count: int, what: str) -> NDArray[np.float64]:
        dtype = np.dtype(self._byte_order + kind)
        stored = np.frombuffer(self.take(count * dtype.itemsize, what), dtype)
        with np.errstate(invalid="ignore"):  # a signalling NaN
            return stored.astype(np.float64)
