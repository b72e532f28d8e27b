"""Support vector regression with a Gaussian kernel.

The target is standardised for the fit, so `cost` and `epsilon` mean the same in any unit.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from nird_models.arrays import Floats
from nird_models.parts.guards import require_kernel_fits, require_positive, require_solvable_cost
from nird_models.parts.kernels import KernelSum, scale_rate, squared_distances
from nird_models.parts.shared_fit import SharedFit, sharing
from nird_models.step import Regressor, TrainingSet


@dataclass(eq=False, repr=False)
class SupportVectorRegression(SharedFit, Regressor):
    flattens = True

    cost: float = 1.0
    gamma: float = 1.0  # a factor on scikit-learn's "scale"
    epsilon: float = 0.1
    sum_: KernelSum = field(init=False)

    def check_settings(self) -> None:
        require_solvable_cost(self.cost)
        require_positive(gamma=self.gamma)
        if not self.epsilon >= 0:
            raise ValueError("epsilon must be at least 0")

    @classmethod
    def learn_together(cls, grid: Sequence[Self], data: TrainingSet) -> None:
        from sklearn import config_context
        from sklearn.svm import SVR

        require_kernel_fits(cls.kind(), len(data.y))
        distances, mean, sd = squared_distances(data.spectra), data.y.mean(), data.y.std() or 1.0
        for steps in sharing(grid, "gamma"):
            rate = steps[0].gamma * scale_rate(data.spectra)
            kernel = np.exp(-rate * distances)
            for step in steps:
                svm = SVR(kernel="precomputed", C=step.cost, epsilon=step.epsilon)
                with config_context(assume_finite=True, skip_parameter_validation=True):
                    svm.fit(kernel, (data.y - mean) / sd)
                weights = np.zeros((len(data.y), 1))
                weights[svm.support_] = sd * svm.dual_coef_.T
                step.sum_ = KernelSum.over(data.spectra, weights, mean + sd * svm.intercept_, rate)

    def prepare(self) -> None:
        self.sum_.require_shape(self.n_features_in_, 1)

    def apply(self, spectra: Floats) -> Floats:
        return self.sum_(spectra)[:, 0]
