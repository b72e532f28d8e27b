"""Multiplicative scatter correction against the mean training spectrum."""

from dataclasses import dataclass, field

import numpy as np

from nird_models.arrays import Floats
from nird_models.step import TrainingSet, Transformer

SMALLEST_SLOPE = 1e-12


@dataclass(eq=False, repr=False)
class MultiplicativeScatterCorrection(Transformer):
    reference_: Floats = field(init=False)

    def learn(self, data: TrainingSet) -> None:
        self.reference_ = data.spectra.mean(axis=0)

    def prepare(self) -> None:
        design = np.column_stack([np.ones_like(self.reference_), self.reference_])
        self._to_offset_and_slope = np.linalg.pinv(design).T

    def apply(self, spectra: Floats) -> Floats:
        line = spectra @ self._to_offset_and_slope
        offset, slope = line[:, :1], line[:, 1:]
        corrected: Floats = (spectra - offset) / np.where(abs(slope) > SMALLEST_SLOPE, slope, 1.0)
        return corrected
