"""The Gaussian kernel exp(-rate |x - x'|^2), and the weighted sums of it that are served."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nird_models.arrays import Floats
from nird_models.parts.blocks import in_blocks


def squared_distances(spectra: Floats) -> Floats:
    """Between every pair of rows."""
    # Spectra lie far from the origin and close together, so centring saves several digits.
    centred = spectra - spectra.mean(axis=0)
    distances: Floats = centred @ centred.T
    norms = distances.diagonal().copy()
    distances *= -2
    distances += np.add.outer(norms, norms)
    return distances.clip(min=0, out=distances)


def scale_rate(spectra: Floats) -> float:
    """scikit-learn's gamma="scale"."""
    return 1 / (float(spectra.shape[1] * spectra.var()) or 1.0)


@dataclass(eq=False)
class KernelSum:
    centre: Floats
    points: Floats  # the rows that carry weight, less the centre
    weights: Floats  # (those rows, outputs)
    bias: Floats
    rate: float

    def __post_init__(self) -> None:
        rows, outputs = self.weights.shape
        fitting = self.points.shape == (rows, *self.centre.shape) and self.bias.shape == (outputs,)
        if not fitting or self.rate <= 0:
            raise ValueError("the arrays of the kernel model do not fit together")
        self._norms = np.vecdot(self.points, self.points)

    @classmethod
    def over(cls, spectra: Floats, weights: Floats, bias: Floats, rate: float) -> Self:
        centre, used = spectra.mean(axis=0), weights.any(axis=1)
        return cls(centre, spectra[used] - centre, weights[used], bias, rate)

    def require_shape(self, inputs: int, outputs: int) -> None:
        if (self.centre.shape, self.bias.shape) != ((inputs,), (outputs,)):
            raise ValueError("the kernel model does not fit its step")

    def __call__(self, spectra: Floats) -> Floats:
        return in_blocks(self._sum, spectra, len(self.points))

    def _sum(self, spectra: Floats) -> Floats:
        centred = spectra - self.centre
        closeness = 2 * (centred @ self.points.T) - self._norms
        closeness -= np.vecdot(centred, centred)[:, None]
        values: Floats = np.exp(self.rate * np.minimum(closeness, 0)) @ self.weights + self.bias
        return values
