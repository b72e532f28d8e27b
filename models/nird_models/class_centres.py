"""How far a pretreated spectrum lies from the nearest class.

A blend of two distinct classes sits in the middle of the training set, so GH and Q pass it, and a
classifier gives it to one side with near certainty. Only its distance from both shows it up.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nird_models.arrays import Floats
from nird_models.score_space import ScoreSpace

# Of the total variance, added so that a direction in which no class varies stays finite.
SMALLEST_WITHIN_SHARE = 1e-4


@dataclass(eq=False)
class ClassCentres:
    """Scores scaled to unit covariance within the classes."""

    projection: Floats
    centres: Floats

    def __post_init__(self) -> None:
        if self.projection.ndim != 2 or self.centres.shape[1:] != self.projection.shape[1:]:
            raise ValueError("the class centres do not match their projection")

    @classmethod
    def fit(cls, space: ScoreSpace, y: Floats) -> Self:
        """`y` is the class of each row that the space was fitted on."""
        scores = space.training_scores
        present, member = np.unique(y, return_inverse=True)
        centres = np.array([scores[y == each].mean(axis=0) for each in present])
        spread = scores - centres[member]
        variance, directions = np.linalg.eigh(spread.T @ spread / max(len(y) - len(present), 1))
        whitening = directions / np.sqrt(variance + SMALLEST_WITHIN_SHARE)
        projection = space.rotations @ whitening
        return cls(projection, centres @ whitening + space.mean @ projection)

    def distance(self, spectra: Floats) -> Floats:
        """The squared Mahalanobis distance per factor, as in GH."""
        offsets = (spectra @ self.projection)[:, None] - self.centres
        nearest: Floats = np.vecdot(offsets, offsets).min(axis=1) / max(offsets.shape[2], 1)
        return nearest


@dataclass(eq=False)
class Separation:
    """A further class distance, on the whole pretreated spectrum or on what the classifier gets."""

    reduced: bool
    centres: ClassCentres
    limit: float

    def __post_init__(self) -> None:
        if self.limit <= 0:
            raise ValueError("the limit of a class distance is not positive")

    def excess(self, whole: Floats, reduced: Floats) -> Floats:
        return self.centres.distance(reduced if self.reduced else whole) / self.limit
