"""Averages neighbouring points, in runs of equal length, until at most `points` are left."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from nird_models.arrays import Floats
from nird_models.parts.guards import require_positive
from nird_models.step import TrainingSet, Transformer


@dataclass(eq=False, repr=False)
class Bin(Transformer):
    learns_axis_only = True

    points: int = 360

    def check_settings(self) -> None:
        require_positive(points=self.points)

    def learn(self, data: TrainingSet) -> None:
        """The runs follow from the number of points."""

    def prepare(self) -> None:
        self._starts = np.arange(0, self.n_features_in_, ceil(self.n_features_in_ / self.points))
        self._lengths = np.diff(self._starts, append=self.n_features_in_)

    def apply(self, spectra: Floats) -> Floats:
        means: Floats = np.add.reduceat(spectra, self._starts, axis=1) / self._lengths
        return means

    def output_axis(self, wavelength_nm: Floats) -> Floats:
        axis_nm: Floats = self.apply(wavelength_nm[None])[0]
        return axis_nm
