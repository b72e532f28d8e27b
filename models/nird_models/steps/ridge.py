"""Ridge regression, centred and not scaled. One decomposition serves every alpha."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from nird_models.arrays import Floats
from nird_models.parts.guards import require_positive
from nird_models.parts.principal_axes import principal_axes
from nird_models.parts.shared_fit import SharedFit
from nird_models.step import Regressor, TrainingSet


@dataclass(eq=False, repr=False)
class Ridge(SharedFit, Regressor):
    alpha: float = 1.0
    coef_: Floats = field(init=False)
    intercept_: float = field(init=False)

    def check_settings(self) -> None:
        require_positive(alpha=self.alpha)

    @classmethod
    def learn_together(cls, grid: Sequence[Self], data: TrainingSet) -> None:
        axes = principal_axes(data.spectra)
        covariance = (data.y - data.y.mean()) @ axes.scores
        for step in grid:
            step.coef_ = axes.directions @ (covariance / (axes.energy + step.alpha))
            step.intercept_ = float(data.y.mean() - axes.mean @ step.coef_)

    def prepare(self) -> None:
        if self.coef_.shape != (self.n_features_in_,):
            raise ValueError("the ridge coefficients do not match the input")

    def apply(self, spectra: Floats) -> Floats:
        return spectra @ self.coef_ + self.intercept_
