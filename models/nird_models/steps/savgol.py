"""Savitzky-Golay smoothing and derivatives (per nm), on an even or uneven axis."""

from dataclasses import dataclass, field
from math import factorial
from typing import Any

import numpy as np

from nird_models.arrays import Floats, Indices
from nird_models.step import TrainingSet, Transformer

# The filter is a band matrix. Dense blocks of it let BLAS do the work at a cost linear in points.
BLOCK_POINTS = 128


@dataclass(eq=False, repr=False)
class SavitzkyGolay(Transformer):
    window: int = 11
    order: int = 2
    derivative: int = 0
    weights_: Floats = field(init=False)

    learns_axis_only = True

    def check_settings(self) -> None:
        if self.window % 2 == 0 or not 0 <= self.derivative <= self.order < self.window:
            raise ValueError("window must be odd, and 0 <= derivative <= order < window")

    def settings_used(self) -> dict[str, Any]:
        return self.get_params() | {"window": self.weights_.shape[1]}

    def learn(self, data: TrainingSet) -> None:
        axis = data.wavelength_nm
        windows = _windows(axis.size, min(self.window, axis.size))
        offset_nm = axis[windows] - axis[:, None]
        reach_nm = np.abs(offset_nm).max(axis=1, keepdims=True).clip(min=1e-9)
        powers = (offset_nm / reach_nm)[..., None] ** np.arange(self.order + 1)
        coefficient = np.linalg.pinv(powers)[:, self.derivative]
        self.weights_ = coefficient * factorial(self.derivative) / reach_nm**self.derivative

    def prepare(self) -> None:
        windows = _windows(self.n_features_in_, self.weights_.shape[1])
        self._blocks = []
        for start in range(0, self.n_features_in_, BLOCK_POINTS):
            outputs = slice(start, start + BLOCK_POINTS)
            inputs = windows[outputs]
            first, stop = int(inputs[0, 0]), int(inputs[-1, -1]) + 1
            block = np.zeros((len(inputs), stop - first))
            np.put_along_axis(block, inputs - first, self.weights_[outputs], axis=1)
            self._blocks.append((slice(first, stop), block.T))

    def apply(self, spectra: Floats) -> Floats:
        parts = [spectra[:, inputs] @ block for inputs, block in self._blocks]
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)


def _windows(points: int, window: int) -> Indices:
    """The columns behind each point. Near an end, the window stops sliding."""
    starts: Indices = (np.arange(points) - window // 2).clip(0, points - window)
    return np.add.outer(starts, np.arange(window))
