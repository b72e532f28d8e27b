"""What is added to a new instrument's spectrum to give the primary instrument's.

DS and PDS regress the difference between the instruments, not the primary spectrum. What their few
factors do not describe, such as a spike or a contaminant, then reaches the outlier checks intact.
"""

from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nird_models.arrays import Floats

# A factor this much weaker than the first is rounding error.
SINGULAR_CUTOFF = 1e-8


@dataclass(eq=False)
class Offset:
    """The mean difference. Slope and bias need it too, or every distance would stay inflated."""

    offset: Floats
    kind: Literal["offset"] = "offset"

    @classmethod
    def fit(cls, secondary: Floats, primary: Floats) -> Self:
        return cls((primary - secondary).mean(axis=0))

    def apply(self, spectra: Floats) -> Floats:
        return spectra + self.offset


@dataclass(eq=False)
class Direct:
    """Direct standardisation: the difference, from principal components of the whole spectrum."""

    offset: Floats
    directions: Floats  # points x factors
    effects: Floats  # factors x points
    kind: Literal["ds"] = "ds"

    @classmethod
    def fit(cls, secondary: Floats, primary: Floats, factors: int) -> Self:
        mean, difference = secondary.mean(axis=0), primary - secondary
        scores, inverse, directions = _leading_factors(secondary - mean, factors)
        effects = (scores * inverse).T @ difference
        offset = difference.mean(axis=0) - directions @ mean @ effects
        return cls(offset, np.ascontiguousarray(directions.T), effects)

    def apply(self, spectra: Floats) -> Floats:
        return spectra + self.offset + spectra @ self.directions @ self.effects


@dataclass(eq=False)
class Piecewise:
    """Piecewise direct standardisation: the difference at each point, from a window around it."""

    offset: Floats
    weights: Floats  # points x window
    kind: Literal["pds"] = "pds"

    @classmethod
    def fit(cls, secondary: Floats, primary: Floats, half_width: int, factors: int) -> Self:
        difference = primary - secondary
        windows = _windows(secondary, half_width).swapaxes(0, 1)
        mean = windows.mean(axis=1)
        scores, inverse, directions = _leading_factors(windows - mean[:, None], factors)
        effects = np.einsum("prf,rp->pf", scores, difference) * inverse
        weights = np.einsum("pf,pfw->pw", effects, directions)
        return cls(difference.mean(axis=0) - np.vecdot(mean, weights), weights)

    def apply(self, spectra: Floats) -> Floats:
        windows = _windows(spectra, self.weights.shape[1] // 2)
        corrected: Floats = spectra + self.offset + np.vecdot(windows, self.weights)
        return corrected


Correction: TypeAlias = Offset | Direct | Piecewise


def _windows(spectra: Floats, half_width: int) -> Floats:
    """Rows x points x window. The zeros beyond each end never vary, so they get no weight."""
    padded = np.pad(spectra, ((0, 0), (half_width, half_width)))
    return sliding_window_view(padded, 2 * half_width + 1, axis=1)


def _leading_factors(centred: Floats, factors: int) -> tuple[Floats, Floats, Floats]:
    """A truncated SVD of each matrix, with its singular values inverted."""
    scores, singular, directions = np.linalg.svd(centred, full_matrices=False)
    singular = singular[..., :factors]
    real = singular > SINGULAR_CUTOFF * singular[..., :1]
    inverse = np.divide(1, singular, out=np.zeros_like(singular), where=real)
    return scores[..., :factors], inverse, directions[..., :factors, :]
