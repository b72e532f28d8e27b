"""Removal of each spectrum's least-squares polynomial in wavelength."""

from dataclasses import dataclass, field

import numpy as np

from nird_models.arrays import Floats
from nird_models.step import TrainingSet, Transformer


@dataclass(eq=False, repr=False)
class Detrend(Transformer):
    order: int = 2
    basis_: Floats = field(init=False)

    learns_axis_only = True

    def check_settings(self) -> None:
        if not 0 <= self.order <= 10:
            raise ValueError("order must be from 0 to 10")

    def learn(self, data: TrainingSet) -> None:
        axis = data.wavelength_nm
        scaled = (axis - axis.mean()) / (np.ptp(axis) or 1.0)
        self.basis_ = np.linalg.qr(np.vander(scaled, self.order + 1, increasing=True)).Q

    def apply(self, spectra: Floats) -> Floats:
        trend: Floats = (spectra @ self.basis_) @ self.basis_.T
        return spectra - trend
