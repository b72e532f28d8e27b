"""Pickles for a cluster, with their large arrays set apart so that each need travel only once."""

import io
import pickle
from collections.abc import Callable, Mapping
from typing import Any

import cloudpickle
import numpy as np

LARGE_BYTES = 16_384


def pack(value: object, set_apart: Callable[[bytes], str]) -> bytes:
    """`set_apart` takes the pickle of each large array, and gives a name to stand for it."""
    # Each array is held, so that no other can take its id.
    named: dict[int, tuple[str, object]] = {}

    class Packer(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, item: object) -> str | None:
            if not isinstance(item, np.ndarray) or item.nbytes < LARGE_BYTES:
                return None
            if id(item) not in named:
                named[id(item)] = set_apart(pickle.dumps(item, pickle.HIGHEST_PROTOCOL)), item
            return named[id(item)][0]

    packed = io.BytesIO()
    Packer(packed).dump(value)
    return packed.getvalue()


def unpack(packed: bytes, apart: Mapping[str, bytes]) -> Any:
    arrays: dict[str, Any] = {}

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, name: str) -> Any:
            if name not in arrays:
                arrays[name] = pickle.loads(apart[name])
            return arrays[name]

    return Unpacker(io.BytesIO(packed)).load()
