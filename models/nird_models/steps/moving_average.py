"""The mean of each point and its neighbours. At an end, the window is cut short."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nird_models.arrays import Floats
from nird_models.parts.guards import lowered
from nird_models.step import TrainingSet, Transformer


@dataclass(eq=False, repr=False)
class MovingAverage(Transformer):
    window: int = 5

    learns_axis_only = True

    def check_settings(self) -> None:
        if self.window < 1 or self.window % 2 == 0:
            raise ValueError("window must be odd and at least 1")

    def settings_used(self) -> dict[str, Any]:
        return {"window": min(self.window, (self.n_features_in_ - 1) // 2 * 2 + 1)}

    def details(self) -> dict[str, Any]:
        return lowered(self, "window", "the spectra have too few points")

    def learn(self, data: TrainingSet) -> None:
        """The number of points is all that it needs."""

    def prepare(self) -> None:
        point, reach = np.arange(self.n_features_in_), self.settings_used()["window"] // 2
        self._start = (point - reach).clip(min=0)
        self._stop = (point + reach + 1).clip(max=self.n_features_in_)

    def apply(self, spectra: Floats) -> Floats:
        sums = np.zeros((len(spectra), spectra.shape[1] + 1))
        np.cumsum(spectra, axis=1, out=sums[:, 1:])
        in_window = sums.take(self._stop, axis=1) - sums.take(self._start, axis=1)
        means: Floats = in_window / (self._stop - self._start)
        return means
