"""Linear discriminant analysis on the PLS scores of the class indicators."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from nird_models.arrays import Floats, Mask
from nird_models.parts.guards import class_count, lowered, require_positive
from nird_models.parts.pls_discriminants import Discriminants, fit_discriminants
from nird_models.parts.principal_axes import RANK_TOLERANCE
from nird_models.parts.probability import (
    CalibratedClassifier,
    class_shares,
    fit_sharpness,
    inner_folds,
)
from nird_models.score_space import ScoreSpace
from nird_models.step import TrainingSet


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
        mean, every_row = data.spectra.mean(axis=0), np.ones((1, len(data.y)), dtype=bool)
        (fit,) = _fit(grid, data, data.spectra - mean, every_row)
        sizes, rank = fit.decisions()[1], int(fit.rotations.any(axis=1).sum())
        whitened = fit.whitening @ fit.rotations
        for step in grid:
            count = min(step.components, rank)
            centres, size = fit.centres[:count], sizes[max(count - 1, 0)]
            offsets = np.log(fit.sizes) - np.sum(centres**2, axis=0) / 2
            step.rotations_ = fit.rotations[:count].T.copy()
            step.coef_ = whitened[:count].T @ centres / size
            step.intercept_ = offsets / size - mean @ step.coef_

    @classmethod
    def predict_held_out(
        cls, grid: Sequence[Self], data: TrainingSet, held_out: Mask
    ) -> list[Floats]:
        """A fold, its inner folds and every count of components from one pass."""
        classes = class_count(cls.kind(), data)
        centred = data.spectra - data.spectra.mean(axis=0)
        if len(centred) < centred.shape[1]:
            # PLS is blind to a rotation, and this one leaves no more columns than rows.
            centred = np.ascontiguousarray(np.transpose(np.linalg.qr(centred.T, mode="r")))
        counts = np.array([step.components for step in grid])
        predictions = []
        for done, held in enumerate(held_out):
            data.progress(done / len(held_out))
            rest = data.rows(~held)
            inner = inner_folds(rest)
            fitted = np.tile(~held, (1 + len(inner), 1))
            fitted[1:, ~held] = ~inner
            fits = _fit(grid, data, centred, fitted)
            decisions = np.full((len(fits[0].centres), classes, len(held)), -np.inf)
            for fit, rows in zip(fits, [held, *(~held & ~fitted[1:])], strict=True):
                decisions[:, :, rows] = fit.decisions()[0][:, :, rows]
            decisions = decisions[counts.clip(max=len(decisions)) - 1].mT
            sharpness = fit_sharpness(decisions[:, ~held], rest)[:, None]
            present, samples = fits[0].sizes > 0, len(np.unique(rest.group))
            found = np.zeros((held.sum(), len(grid), classes))
            on_held = decisions[:, held][:, :, present].swapaxes(0, 1)
            found[:, :, present] = class_shares(sharpness * on_held, samples)
            predictions.append(found)
        return predictions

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


def _fit(
    grid: Sequence[PlsLda], data: TrainingSet, centred: Floats, fitted: Mask
) -> list[Discriminants]:
    members = (data.y[:, None] == np.arange(len(data.classes))).astype(np.float64)
    noise_floor = RANK_TOLERANCE * float(np.linalg.norm(data.spectra))
    most = max(step.components for step in grid)
    return fit_discriminants(centred, members, fitted, most, noise_floor)
