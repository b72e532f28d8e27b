"""A check of the untreated spectrum's level and contrast.

Scatter correction and derivatives exist to hide offset and gain, so they would also hide a
spectrum in per cent or an empty cup from every check that comes after them.
"""

from dataclasses import dataclass
from math import inf, isfinite, log

import numpy as np

from nird_models.arrays import Floats
from nird_models.results import INVALID_FACTOR


def level_and_contrast(spectra: Floats) -> tuple[Floats, Floats]:
    """Each spectrum's mean and standard deviation."""
    points = spectra.shape[1]
    level = np.add.reduce(spectra, axis=1) / points
    centred = spectra - level[:, None]
    return level, np.sqrt(np.vecdot(centred, centred) / points)


@dataclass(frozen=True)
class ScaleCheck:
    level: float
    level_tolerance: float
    contrast: float
    log_contrast_tolerance: float

    def __post_init__(self) -> None:
        if min(self.level_tolerance, self.contrast, self.log_contrast_tolerance) <= 0:
            raise ValueError("the limits of the scale check must be positive")

    def flags(self, level: float, contrast: float) -> tuple[str, ...]:
        if not isfinite(level + contrast):
            return ("non_finite",)
        flags: tuple[str, ...] = ()
        excess = abs(level - self.level) / self.level_tolerance
        if excess > 1:
            flags += ("level_extreme" if excess > INVALID_FACTOR else "level_unusual",)
        ratio = contrast / self.contrast
        excess = abs(log(ratio)) / self.log_contrast_tolerance if ratio else inf
        if excess > 1:
            flags += ("contrast_extreme" if excess > INVALID_FACTOR else "contrast_unusual",)
        return flags
