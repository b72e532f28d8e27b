"""Linear discriminant analysis on the PLS scores of the class indicators."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from nird_models.arrays import Floats
from nird_models.parts.guards import lowered, require_positive
from nird_models.parts.principal_axes import RANK_TOLERANCE
from nird_models.parts.probability import CalibratedClassifier
from nird_models.score_space import ScoreSpace
from nird_models.step import TrainingSet
from nird_models.steps.pls import PartialLeastSquares

# Of the scores' whole scatter. It keeps classes with no spread of their own solvable.
SCATTER_FLOOR = 1e-12


@dataclass(eq=False, repr=False)
class PlsLda(CalibratedClassifier):
    components: int = 2
    rotations_: Floats = field(init=False)
    coef_: Floats = field(init=False)  # (points, classes)
    intercept_: Floats = field(init=False)

    def check_settings(self) -> None:
        require_positive(components=self.components)

    def settings_used(self) -> dict[str, Any]:
        return {"components": self.rotations_.shape[1]}

    def details(self) -> dict[str, Any]:
        return lowered(self, "components", "the rows and their spectra allow no more")

    @classmethod
    def learn_rules(cls, grid: Sequence[Self], data: TrainingSet) -> None:
        members = (data.y[:, None] == np.arange(len(data.classes))).astype(np.float64)
        sizes, freedom = members.sum(axis=0), max(len(data.y) - len(data.classes), 1)
        most = min(max(step.components for step in grid), freedom)
        if len(data.classes) > 2:
            rotations = _pls2_rotations(data.spectra, members, most)
        else:
            rotations = PartialLeastSquares(most).fitted(data).rotations_
        mean = data.spectra.mean(axis=0)
        scores = (data.spectra - mean) @ rotations
        centres = members.T @ scores / sizes[:, None]
        spread = scores - members @ centres
        scatter = spread.T @ spread + np.diag(SCATTER_FLOOR * np.sum(scores**2, axis=0))

        for step in grid:
            kept = slice(step.components)
            slopes = np.linalg.solve(scatter[kept, kept] / freedom, centres.T[kept])
            offsets = np.log(sizes) - np.vecdot(centres[:, kept], slopes.T) / 2
            # The more a fit overfits, the larger its decisions. On a common scale, the sharpness
            # found in the inner folds holds for the fit on all rows.
            size = np.sqrt((scores[:, kept] @ slopes + offsets).var(axis=1).mean()) or 1.0
            step.rotations_ = rotations[:, kept]
            step.coef_ = step.rotations_ @ slopes / size
            step.intercept_ = offsets / size - mean @ step.coef_

    def prepare(self) -> None:
        super().prepare()
        points, classes = self.n_features_in_, len(self.present_)
        shapes = (self.rotations_.shape[:-1], self.coef_.shape, self.intercept_.shape)
        if shapes != ((points,), (points, classes), (classes,)):
            raise ValueError("the PLS-LDA coefficients do not match its classes")

    def decide(self, spectra: Floats) -> Floats:
        return spectra @ self.coef_ + self.intercept_

    def score_space(self, data: TrainingSet) -> ScoreSpace:
        return ScoreSpace.from_rotations(data.spectra, self.rotations_)


def _pls2_rotations(spectra: Floats, responses: Floats, count: int) -> Floats:
    """PLS on several responses, as (points, components), with scores of unit length."""
    centred = spectra - spectra.mean(axis=0)
    covariance = centred.T @ responses
    noise_floor = RANK_TOLERANCE * np.linalg.norm(spectra)
    rotations = loadings = np.zeros((0, spectra.shape[1]))
    for _ in range(count):
        directions, strength, _ = np.linalg.svd(covariance, full_matrices=False)
        rotation = directions[:, 0] - (loadings @ directions[:, 0]) @ rotations
        scores = centred @ rotation
        length = np.linalg.norm(scores)
        if min(length, strength[0]) <= noise_floor:
            break
        scores /= length
        rotations = np.vstack([rotations, rotation / length])
        loadings = np.vstack([loadings, scores @ centred])
        covariance -= np.outer(loadings[-1], scores @ responses)
    return rotations.T
