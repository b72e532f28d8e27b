"""Principal component scores: a count of them, or enough for a share of the variance."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nird_models.arrays import Floats
from nird_models.parts.guards import lowered, require_positive
from nird_models.parts.principal_axes import varying_axes
from nird_models.step import TrainingSet, Transformer

DEFAULT_VARIANCE = 0.99


@dataclass(eq=False, repr=False)
class PrincipalComponents(Transformer):
    components: int | None = None
    variance: float | None = None
    mean_: Floats = field(init=False)
    directions_: Floats = field(init=False)

    reduces = True

    def check_settings(self) -> None:
        if self.components is not None:
            require_positive(components=self.components)
            if self.variance is not None:
                raise ValueError("give components or variance, not both")
        elif self.variance is not None and not 0 < self.variance <= 1:
            raise ValueError("variance must be a share above 0 and up to 1")

    def settings_used(self) -> dict[str, Any]:
        asked = {} if self.variance is None else {"variance": self.variance}
        return {"components": self.directions_.shape[1]} | asked

    def details(self) -> dict[str, Any]:
        return lowered(self, "components", "the spectra vary in no more directions")

    def learn(self, data: TrainingSet) -> None:
        axes = varying_axes(data.spectra)
        wanted = (self.variance or DEFAULT_VARIANCE) * axes.energy.sum()
        count = self.components or np.searchsorted(np.cumsum(axes.energy), wanted, "right") + 1
        self.mean_, self.directions_ = axes.mean, axes.directions[:, :count].copy()

    def prepare(self) -> None:
        points, count = self.directions_.shape
        if self.mean_.shape != (points,) or points != self.n_features_in_ or not count:
            raise ValueError("the principal components do not match their mean")

    def apply(self, spectra: Floats) -> Floats:
        return (spectra - self.mean_) @ self.directions_

    def output_axis(self, wavelength_nm: Floats) -> Floats:
        return np.arange(1.0, self.directions_.shape[1] + 1)
