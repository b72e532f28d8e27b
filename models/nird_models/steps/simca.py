"""SIMCA: a principal component model of each class, with limits on T-squared and Q.

A spectrum's distance to a class is the larger of the two over its limit. It takes the nearest
class, and belongs to none if even that is beyond 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from nird_models.arrays import Floats, Mask
from nird_models.parts.guards import require_positive
from nird_models.parts.principal_axes import RANK_TOLERANCE, principal_axes
from nird_models.parts.probability import CalibratedClassifier, inner_folds
from nird_models.step import TrainingSet

# A class with fewer samples cannot tell the shape of its own residuals' distribution.
FEW_SAMPLES = 5


@dataclass(eq=False)
class ClassModel:
    mean: Floats
    directions: Floats
    variances: Floats  # of the scores
    t_squared_limit: float
    q_limit: float

    def __post_init__(self) -> None:
        points, components = self.directions.shape
        if (self.mean.shape, self.variances.shape) != ((points,), (components,)) or (
            self.variances.min(initial=min(self.t_squared_limit, self.q_limit)) <= 0
        ):
            raise ValueError("the arrays or limits of a SIMCA class are impossible")

    def distances(self, spectra: Floats) -> Floats:
        scores, q = _project(spectra, self.mean, self.directions)
        t_squared = scores**2 @ (1 / self.variances)
        return np.maximum(t_squared / self.t_squared_limit, q / self.q_limit)


@dataclass(eq=False, repr=False)
class Simca(CalibratedClassifier):
    components: int = 1
    confidence: float = 0.95  # the share of a class's new samples that pass both limits
    models_: tuple[ClassModel, ...] = field(init=False)

    def __post_init__(self) -> None:
        self._notes: list[str] = []

    def check_settings(self) -> None:
        require_positive(components=self.components)
        if not 0.5 <= self.confidence < 1:
            raise ValueError("confidence must be at least 0.5 and below 1")

    def details(self) -> dict[str, Any]:
        return {"notes": self._notes} if self._notes else {}

    @classmethod
    def learn_rules(cls, grid: Sequence[Self], data: TrainingSet) -> None:
        classes = [_Class(data.rows(data.y == index)) for index in range(len(data.classes))]
        q_floor = float(RANK_TOLERANCE * (np.linalg.norm(data.spectra) or 1.0)) ** 2
        for step in grid:
            # For a class's own samples, the two statistics are nearly independent.
            level = step.confidence**0.5
            counts = [each.components(step.components) for each in classes]
            limits = [
                each.q_limit(count, level) for each, count in zip(classes, counts, strict=True)
            ]
            usual = float(np.median([limit for limit in limits if limit is not None] or 0))
            models, notes = [], []
            for name, each, count, limit in zip(data.classes, classes, counts, limits, strict=True):
                q_limit = max(usual if limit is None else limit, q_floor)
                models.append(each.model(count, level, q_limit))
                if count < step.components:
                    notes.append(
                        f"simca uses components = {count} for {name}, not {step.components}: "
                        "its samples allow no more."
                    )
                if limit is None:
                    notes.append(f"{name} has one sample, so simca lends it the others' Q limit.")
            step.models_, step._notes = tuple(models), notes

    def prepare(self) -> None:
        super().prepare()
        if [len(each.mean) for each in self.models_] != [self.n_features_in_] * len(self.present_):
            raise ValueError("the SIMCA models do not match its classes")

    def distances(self, spectra: Floats) -> Floats:
        """(rows, classes present), where 1 is a class's boundary."""
        return np.column_stack([model.distances(spectra) for model in self.models_])

    def decide(self, spectra: Floats) -> Floats:
        return -np.log1p(self.distances(spectra))

    def belongs(self, spectra: Floats) -> Mask:
        inside: Mask = self.distances(spectra).min(axis=1) <= 1
        return inside


class _Class:
    """One class's decompositions, which serve every setting."""

    def __init__(self, data: TrainingSet) -> None:
        self._rows, self._samples = len(data.y), len(np.unique(data.group))
        self._axes = principal_axes(data.spectra)
        # A model fits its own rows too well to set a limit for new ones.
        self._folds = [
            (principal_axes(data.spectra[~held]), data.spectra[held]) for held in inner_folds(data)
        ]

    def components(self, wanted: int) -> int:
        # T-squared has a useful limit only with several samples to spare.
        return min(wanted, (self._samples - 1) // 2, len(self._axes.energy))

    def q_limit(self, components: int, level: float) -> float | None:
        """From a scaled chi-squared with the held-out residuals' mean and variance."""
        from scipy.special import fdtri

        if not self._folds:
            return None
        q = np.concatenate(
            [_project(x, fit.mean, fit.directions[:, :components])[1] for fit, x in self._folds]
        )
        shape_known = self._samples >= FEW_SAMPLES and q.var() > 0
        freedom = max(2 * q.mean() ** 2 / q.var(ddof=1), 1) if shape_known else 1
        # F in place of chi-squared, because the mean is itself an estimate.
        return float(q.mean() * fdtri(freedom, freedom * (self._samples - 1), level))

    def model(self, components: int, level: float, q_limit: float) -> ClassModel:
        from scipy.special import fdtri

        n, k, axes = self._samples, components, self._axes
        limit = k * (n**2 - 1) / (n * (n - k)) * fdtri(k, n - k, level) if k else 1.0
        variances = axes.energy[:k] / (self._rows - 1)
        return ClassModel(axes.mean, axes.directions[:, :k], variances, float(limit), q_limit)


def _project(spectra: Floats, mean: Floats, directions: Floats) -> tuple[Floats, Floats]:
    """The scores, and the residual sum of squares Q."""
    residual = spectra - mean
    scores = residual @ directions
    residual -= scores @ directions.T
    return scores, np.vecdot(residual, residual)
