"""Loops for compiled kernels, where NumPy's forms would allocate or call into BLAS."""

from nird_models.arrays import Floats
from nird_models.compiled import compiled


@compiled
def dot(one: Floats, other: Floats) -> float:
    total = 0.0
    for index in range(len(one)):
        total += one[index] * other[index]
    return total


@compiled
def add_scaled(total: Floats, factor: float, values: Floats) -> None:
    for index in range(len(total)):
        total[index] += factor * values[index]
