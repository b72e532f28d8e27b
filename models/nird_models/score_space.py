"""How far a pretreated spectrum lies from the training set: GH, NH and the residual Q."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nird_models.arrays import Floats
from nird_models.parts.principal_axes import RANK_TOLERANCE

MAX_PRINCIPAL_COMPONENTS = 20
EXPLAINED_VARIANCE = 0.999


@dataclass(eq=False)
class ScoreSpace:
    """Scores scaled to unit covariance, so that Mahalanobis distances are Euclidean."""

    mean: Floats
    rotations: Floats
    loadings: Floats
    training_scores: Floats

    def __post_init__(self) -> None:
        points, self.factors = self.rotations.shape
        rows = len(self.training_scores)
        shapes = (self.mean.shape, self.loadings.shape, self.training_scores.shape)
        if shapes != ((points,), (self.factors, points), (rows, self.factors)) or rows < 2:
            raise ValueError("the arrays of the score space do not fit together")
        # |t - u|^2 = |t|^2 - 2 t.u + |u|^2, so one product finds the nearest neighbour.
        self._cross_term = np.ascontiguousarray(-2 * self.training_scores.T)
        self._training_norms = np.vecdot(self.training_scores, self.training_scores)

    @classmethod
    def from_rotations(cls, spectra: Floats, rotations: Floats) -> Self:
        mean = spectra.mean(axis=0)
        centred = spectra - mean
        basis, triangle = np.linalg.qr(centred @ rotations)
        root = np.sqrt(len(spectra) - 1)
        whitened = np.linalg.solve(triangle.T, rotations.T).T * root
        return cls(mean, np.ascontiguousarray(whitened), basis.T @ centred / root, basis * root)

    def distances(self, spectra: Floats) -> tuple[Floats, Floats, Floats]:
        """GH, NH and Q of each row."""
        residual = spectra - self.mean
        scores = residual.dot(self.rotations)
        residual -= scores.dot(self.loadings)
        to_centre = np.vecdot(scores, scores)
        to_rows = scores.dot(self._cross_term)
        to_rows += self._training_norms
        # Rounding can leave the distance of a training spectrum to itself just below zero.
        to_nearest = abs(np.minimum.reduce(to_rows, axis=1) + to_centre)
        return to_centre / self.factors, to_nearest / self.factors, np.vecdot(residual, residual)


def principal_components(spectra: Floats, factors: int | None = None) -> ScoreSpace:
    """The space for a regressor that has no scores of its own."""
    _, singular, directions = np.linalg.svd(spectra - spectra.mean(axis=0), full_matrices=False)
    variance = np.cumsum(singular**2)
    enough = int(np.searchsorted(variance, EXPLAINED_VARIANCE * variance[-1])) + 1
    rank = int(np.sum(singular > RANK_TOLERANCE * np.linalg.norm(spectra)))
    if factors is not None:
        return ScoreSpace.from_rotations(spectra, directions[: max(min(factors, rank), 1)].T)
    factors = min(enough, MAX_PRINCIPAL_COMPONENTS, max(len(spectra) // 3, 1))
    return ScoreSpace.from_rotations(spectra, directions[:factors].T)
