"""Partial least squares regression on one response, centred and not scaled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from nird_models.arrays import Floats, Mask
from nird_models.score_space import ScoreSpace
from nird_models.step import Regressor, TrainingSet

# A direction whose scores are this small beside the spectra themselves is rounding error.
RANK_TOLERANCE = 1e-11


@dataclass(eq=False, repr=False)
class PartialLeastSquares(Regressor):
    components: int = 2
    coef_: Floats = field(init=False)
    intercept_: float = field(init=False)
    rotations_: Floats = field(init=False)

    def check_settings(self) -> None:
        if self.components < 1:
            raise ValueError("components must be at least 1")

    def settings_used(self) -> dict[str, Any]:
        return {"components": self.rotations_.shape[1]}

    def learn(self, data: TrainingSet) -> None:
        every_row = np.ones((1, len(data.y)), dtype=bool)
        found = list(_components(data, every_row, self.components))
        rotations = np.array([each.rotation[0] for each in found])
        self.rotations_ = rotations.reshape(len(found), self.n_features_in_).T
        self.coef_ = self.rotations_ @ np.array([each.y_loading[0] for each in found])
        self.intercept_ = float(data.y.mean() - data.spectra.mean(axis=0) @ self.coef_)

    def prepare(self) -> None:
        if self.rotations_.shape[:-1] != self.coef_.shape:
            raise ValueError("the PLS rotations do not match its coefficients")

    def apply(self, spectra: Floats) -> Floats:
        values: Floats = spectra @ self.coef_ + self.intercept_
        return values

    def score_space(self, data: TrainingSet) -> ScoreSpace:
        return ScoreSpace.from_rotations(data.spectra, self.rotations_)

    @classmethod
    def predict_held_out(
        cls, grid: Sequence[Self], data: TrainingSet, held_out: Mask
    ) -> list[Floats]:
        """Every fold and every component count from one pass."""
        counts = np.array([step.components for step in grid])
        fitted_on = ~held_out
        fold, row = np.nonzero(held_out)
        by_count = [(fitted_on @ data.y / fitted_on.sum(axis=1))[fold]]
        for each in _components(data, fitted_on, int(counts.max())):
            by_count.append(by_count[-1] + each.scores[fold, row] * each.y_loading[fold])
        predictions = np.array(by_count)[counts.clip(max=len(by_count) - 1)].T
        return np.split(predictions, np.cumsum(held_out.sum(axis=1))[:-1])


class _Component(NamedTuple):
    """One component in each fold: (folds, points), (folds, rows) and (folds,)."""

    rotation: Floats
    scores: Floats
    y_loading: Floats


def _components(data: TrainingSet, fitted_on: Mask, count: int) -> Iterator[_Component]:
    """Dayal and MacGregor's kernel algorithm, for all folds side by side.

    The spectra are never deflated or copied: a fold is a row of 0/1 weights, so two matrix
    products per component serve every fold and score its held-out rows too. A fold that has run
    out of rank gets zero components from there on.
    """
    # Any shift cancels in each fold's own centring; this one only preserves precision.
    spectra = data.spectra - data.spectra.mean(axis=0)
    weight = fitted_on.astype(np.float64)
    share = weight / weight.sum(axis=1, keepdims=True)
    y = weight * (data.y - (share @ data.y)[:, None])
    covariance = y @ spectra
    noise_floor = RANK_TOLERANCE**2 * (weight @ np.vecdot(data.spectra, data.spectra))
    count = min(count, *spectra.shape)
    rotations = np.zeros((len(weight), count, spectra.shape[1]))
    loadings = np.zeros_like(rotations)
    alive = np.ones(len(weight), dtype=bool)

    for index in range(count):
        overlap = loadings[:, :index] @ covariance[:, :, None]
        rotation = covariance - (overlap.mT @ rotations[:, :index])[:, 0]
        scores = rotation @ spectra.T
        scores -= np.vecdot(scores, share)[:, None]
        fitted_scores = scores * weight
        energy = np.vecdot(fitted_scores, fitted_scores)
        size = np.maximum(np.vecdot(rotation, rotation), np.vecdot(covariance, covariance))
        alive &= energy > noise_floor * size
        if not alive.any():
            return
        # Scores of unit length keep each component well scaled however little of y is left.
        scale = (alive / np.sqrt(np.where(alive, energy, 1.0)))[:, None]
        fitted_scores *= scale
        rotations[:, index] = rotation * scale
        loadings[:, index] = fitted_scores @ spectra
        y_loading = np.vecdot(fitted_scores, y)
        covariance -= loadings[:, index] * y_loading[:, None]
        yield _Component(rotations[:, index], scores * scale, y_loading)
