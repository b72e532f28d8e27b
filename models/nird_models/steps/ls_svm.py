"""Least-squares support vector regression with the kernel exp(-|x - x'|^2 / (2 sigma^2)).

The solution of [[0, 1'], [1, K + I / gamma]] [b; alpha] = [0; y] is alpha = C y, where
C = V diag(1 / (eigenvalues + 1 / gamma)) V' for the centred kernel's eigenvectors V. So one
decomposition serves every gamma. It serves every fold too: a fit without the rows S misses them by
inverse(C[S, S]) alpha[S].
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from nird_models.arrays import Floats, Indices, Mask
from nird_models.parts.blocks import in_blocks
from nird_models.parts.guards import require_kernel_fits, require_positive
from nird_models.parts.kernels import KernelSum, squared_distances
from nird_models.step import Regressor, TrainingSet

# Beyond this, I / gamma is lost in the rounding of the kernel's eigenvalues.
MAX_GAMMA = 1e10
# An eigendecomposition takes about as long as this many products of matrices of its size.
EIGH_PRODUCTS = 15


@dataclass(eq=False, repr=False)
class LeastSquaresSvm(Regressor):
    flattens = True

    gamma: float = 100.0
    sigma: float = 10.0
    sum_: KernelSum = field(init=False)

    def check_settings(self) -> None:
        require_positive(gamma=self.gamma, sigma=self.sigma)
        if self.gamma > MAX_GAMMA:
            raise ValueError(f"gamma must be at most {MAX_GAMMA:g}")

    def learn(self, data: TrainingSet) -> None:
        require_kernel_fits(self.kind(), len(data.y))
        rate = 0.5 / self.sigma**2
        kernel = np.expm1(-rate * squared_distances(data.spectra))
        fits = _Fits(kernel, data.y, np.array([self.gamma]))
        self.sum_ = KernelSum.over(data.spectra, fits.alpha, fits.bias(), rate)

    def prepare(self) -> None:
        self.sum_.require_shape(self.n_features_in_, 1)

    def apply(self, spectra: Floats) -> Floats:
        return self.sum_(spectra)[:, 0]

    @classmethod
    def predict_held_out(
        cls, grid: Sequence[Self], data: TrainingSet, held_out: Mask
    ) -> list[Floats]:
        require_kernel_fits(cls.kind(), len(data.y))
        for step in grid:
            step.check_settings()
        gamma = np.array([step.gamma for step in grid], dtype=np.float64)
        sigmas, which = np.unique([step.sigma for step in grid], return_inverse=True)
        distances = squared_distances(data.spectra)
        sizes, rows = held_out.sum(axis=1), len(data.y)
        row = np.nonzero(held_out)[1]
        # A few large folds are quicker to fit afresh.
        shared_cost = EIGH_PRODUCTS * rows**3 + gamma.size / sigmas.size * rows * np.sum(sizes**2.0)
        afresh = EIGH_PRODUCTS * np.sum((rows - sizes) ** 3.0) < shared_cost

        predictions = np.empty((len(row), len(grid)))
        for index, sigma in enumerate(sigmas):
            data.progress(index / len(sigmas))
            kernel, points = np.expm1(distances * (-0.5 / sigma**2)), which == index
            if afresh:
                found = np.vstack(
                    [_refit(kernel, data.y, gamma[points], held) for held in held_out]
                )
            else:
                fits = _Fits(kernel, data.y, gamma[points])
                if (sizes == 1).all():
                    misses = fits.leave_one_out_misses()[row]
                else:
                    misses = np.vstack([fits.misses(held) for held in held_out])
                found = data.y[row, None] - misses
            predictions[:, points] = found
        return np.split(predictions, np.cumsum(sizes)[:-1])


class _Fits:
    """The fits for one kernel and several gammas, a column each.

    The weights sum to zero, so the kernel may be given less 1, which keeps a wide one's digits.
    """

    def __init__(self, kernel: Floats, y: Floats, gamma: Floats) -> None:
        self._y, self._means = y, kernel.mean(axis=0)
        centred = kernel - self._means
        # The last term gives the constant vector the eigenvalue -1, so that it comes first.
        centred -= (self._means - self._means.mean() + 1 / len(y))[:, None]
        eigenvalues, vectors = np.linalg.eigh(centred)
        self._vectors = vectors[:, 1:]
        self._gain = 1 / (np.maximum(eigenvalues[1:, None], 0) + 1 / gamma)
        self.alpha: Floats = self._vectors @ (self._gain * (y @ self._vectors)[:, None])

    def bias(self) -> Floats:
        bias: Floats = self._y.mean() - self._means @ self.alpha
        return bias

    def leave_one_out_misses(self) -> Floats:
        misses: Floats = self.alpha / (self._vectors**2 @ self._gain)
        return misses

    def misses(self, held: Mask) -> Floats:
        vectors, alpha = self._vectors[held], self.alpha[held]

        def solve(gammas: Indices) -> Floats:
            blocks = (vectors * self._gain.T[gammas, None]) @ vectors.T
            return np.linalg.solve(blocks, alpha.T[gammas, :, None])[:, :, 0]

        return in_blocks(solve, np.arange(alpha.shape[1]), vectors.size).T


def _refit(kernel: Floats, y: Floats, gamma: Floats, held: Mask) -> Floats:
    fits = _Fits(kernel[np.ix_(~held, ~held)], y[~held], gamma)
    return kernel[np.ix_(held, ~held)] @ fits.alpha + fits.bias()
