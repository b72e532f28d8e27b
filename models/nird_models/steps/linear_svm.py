"""A linear support vector classifier: hinge loss, and an unpenalised intercept."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import comb
from typing import Self

import numpy as np

from nird_models.arrays import Floats
from nird_models.parts.duels import fit_duels, worst_margins
from nird_models.parts.guards import require_kernel_fits, require_solvable_cost
from nird_models.parts.principal_axes import RANK_TOLERANCE
from nird_models.parts.probability import CalibratedClassifier
from nird_models.parts.shared_fit import sharing
from nird_models.step import TrainingSet


@dataclass(eq=False, repr=False)
class LinearSvm(CalibratedClassifier):
    cost: float = 1.0
    # Spectra differ so little that without it, an ordinary cost leaves every row in the margin.
    autoscale: bool = True
    coef_: Floats = field(init=False)  # (points, pairs of classes)
    intercept_: Floats = field(init=False)

    def check_settings(self) -> None:
        require_solvable_cost(self.cost)

    @classmethod
    def learn_rules(cls, grid: Sequence[Self], data: TrainingSet) -> None:
        require_kernel_fits(cls.kind(), len(data.y))
        mean, sd = data.spectra.mean(axis=0), data.spectra.std(axis=0)
        # A constant column's rounding error must not be blown up.
        sd[sd <= RANK_TOLERANCE * abs(data.spectra).max()] = np.inf
        for steps in sharing(grid, "autoscale"):
            scale = sd if steps[0].autoscale else np.ones_like(sd)
            scaled = (data.spectra - mean) / scale
            kernel = scaled @ scaled.T
            for step in steps:
                weights, bias = fit_duels(kernel, data.y, step.cost)
                step.coef_ = scaled.T @ weights / scale[:, None]
                step.intercept_ = bias - mean @ step.coef_

    def prepare(self) -> None:
        super().prepare()
        pairs = comb(len(self.present_), 2)
        if (self.coef_.shape, self.intercept_.shape) != ((self.n_features_in_, pairs), (pairs,)):
            raise ValueError("the SVM's coefficients do not match its classes")

    def decide(self, spectra: Floats) -> Floats:
        return worst_margins(spectra @ self.coef_ + self.intercept_, len(self.present_))
