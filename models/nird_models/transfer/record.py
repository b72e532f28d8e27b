"""The part of a transferred model that turns its input into the primary instrument's spectra."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from nird_models.arrays import Floats
from nird_models.axis import map_axis
from nird_models.transfer.corrections import Correction

# More than a model allows by itself, because the pairs show what a coarser instrument costs.
MAX_BRIDGED_STEPS = 25.0


@dataclass(eq=False)
class Transfer:
    secondary_nm: Floats
    primary_nm: Floats
    correction: Correction
    figures: dict[str, Any]

    def __post_init__(self) -> None:
        if self.correction.offset.shape != self.primary_nm.shape:
            raise ValueError("the transfer's correction does not fit its axis")
        self._map = map_axis(self.secondary_nm, self.primary_nm, MAX_BRIDGED_STEPS)

    def apply(self, spectra: Floats) -> Floats:
        return self.correction.apply(self._map.apply(spectra))

    def summary(self) -> dict[str, Any]:
        return deepcopy(self.figures)
