"""Keeping the temporary arrays of a long batch small."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nird_models.arrays import Floats

BLOCK_VALUES = 2**19


def in_blocks(
    compute: Callable[[NDArray[Any]], Floats], rows: NDArray[Any], values_per_row: int
) -> Floats:
    """`compute(rows)`, for a function that treats each row by itself."""
    size = max(BLOCK_VALUES // max(values_per_row, 1), 1)
    if len(rows) <= size:
        return compute(rows)
    return np.concatenate([compute(rows[at : at + size]) for at in range(0, len(rows), size)])
