"""A support vector classifier with a Gaussian kernel."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import comb
from typing import Self

import numpy as np

from nird_models.arrays import Floats
from nird_models.parts.duels import fit_duels, worst_margins
from nird_models.parts.guards import require_kernel_fits, require_positive, require_solvable_cost
from nird_models.parts.kernels import KernelSum, scale_rate, squared_distances
from nird_models.parts.probability import CalibratedClassifier
from nird_models.parts.shared_fit import sharing
from nird_models.step import TrainingSet


@dataclass(eq=False, repr=False)
class RbfSvm(CalibratedClassifier):
    cost: float = 1.0
    gamma: float = 1.0  # a factor on scikit-learn's "scale"
    margins_: KernelSum = field(init=False)

    def check_settings(self) -> None:
        require_solvable_cost(self.cost)
        require_positive(gamma=self.gamma)

    @classmethod
    def learn_rules(cls, grid: Sequence[Self], data: TrainingSet) -> None:
        require_kernel_fits(cls.kind(), len(data.y))
        distances = squared_distances(data.spectra)
        for steps in sharing(grid, "gamma"):
            rate = steps[0].gamma * scale_rate(data.spectra)
            kernel = np.exp(-rate * distances)
            for step in steps:
                weights, bias = fit_duels(kernel, data.y, step.cost)
                step.margins_ = KernelSum.over(data.spectra, weights, bias, rate)

    def prepare(self) -> None:
        super().prepare()
        self.margins_.require_shape(self.n_features_in_, comb(len(self.present_), 2))

    def decide(self, spectra: Floats) -> Floats:
        return worst_margins(self.margins_(spectra), len(self.present_))
