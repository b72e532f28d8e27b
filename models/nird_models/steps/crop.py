"""Keeps the wavelengths from `low_nm` to `high_nm`, both included."""

from dataclasses import dataclass, field
from math import inf
from typing import Any

import numpy as np

from nird_models.arrays import Floats
from nird_models.errors import UnsuitableSetting
from nird_models.step import TrainingSet, Transformer


@dataclass(eq=False, repr=False)
class Crop(Transformer):
    low_nm: float | None = None
    high_nm: float | None = None
    start_: int = field(init=False)
    stop_: int = field(init=False)

    learns_axis_only = True

    def check_settings(self) -> None:
        low_nm, high_nm = self._range_nm()
        if not low_nm < high_nm:
            raise ValueError("low_nm must be below high_nm")

    def _range_nm(self) -> tuple[float, float]:
        low_nm, high_nm = self.low_nm, self.high_nm
        return -inf if low_nm is None else low_nm, inf if high_nm is None else high_nm

    def learn(self, data: TrainingSet) -> None:
        axis, (low_nm, high_nm) = data.wavelength_nm, self._range_nm()
        asked = f"{max(low_nm, 0):g} to {high_nm:g} nm"
        covered = f"the spectra cover {axis.min():g} to {axis.max():g} nm"
        inside = np.flatnonzero((low_nm <= axis) & (axis <= high_nm))
        if not inside.size:
            raise UnsuitableSetting(
                f"No wavelength lies in the crop of {asked}: {covered}. "
                "Change low_nm and high_nm in the recipe."
            )
        self.start_, self.stop_ = int(inside[0]), int(inside[-1]) + 1
        if -inf < low_nm < axis.min() or axis.max() < high_nm < inf:
            kept = f"{axis[inside].min():g} to {axis[inside].max():g} nm"
            self._details = {"notes": [f"crop keeps {kept}, not {asked}: {covered}."]}
        else:
            self._details = {}

    def details(self) -> dict[str, Any]:
        return getattr(self, "_details", {})

    def prepare(self) -> None:
        if not 0 <= self.start_ < self.stop_ <= self.n_features_in_:
            raise ValueError("the crop lies outside the axis")

    def apply(self, spectra: Floats) -> Floats:
        return spectra[:, self.start_ : self.stop_]

    def output_axis(self, wavelength_nm: Floats) -> Floats:
        return wavelength_nm[self.start_ : self.stop_]
