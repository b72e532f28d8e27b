"""Partial least squares regression on one response, centred and not scaled."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Self

import numpy as np

from nird_models.arrays import Floats, Mask
from nird_models.parts.pls_components import fit_on_rows
from nird_models.parts.pls_gram import predict_from_gram
from nird_models.parts.pls_row_products import predict_from_row_products
from nird_models.score_space import ScoreSpace
from nird_models.step import Regressor, TrainingSet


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
        no_row = np.zeros((1, len(data.y)), dtype=bool)
        found, _ = fit_on_rows(data.spectra, data.y, no_row, self.components)
        self.rotations_ = found.rotations[:, 0].copy().T
        self.coef_ = self.rotations_ @ found.y_loadings[:, 0]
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
        counts = np.array([step.components for step in grid]).clip(max=min(data.spectra.shape))
        task = data.spectra, data.y, held_out, int(counts.max())
        by_count = predict_from_gram(*task)
        if by_count is None:
            by_count = predict_from_row_products(*task)
        if by_count is None:
            by_count = fit_on_rows(*task)[1]
        predictions, stops = by_count[:, counts], held_out.sum(axis=1).cumsum().tolist()
        return [predictions[start:stop] for start, stop in pairwise([0, *stops])]
