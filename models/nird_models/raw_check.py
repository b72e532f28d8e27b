"""A check of the untreated spectrum's level, contrast and overall shape.

Scatter correction and derivatives exist to hide offset, gain and slope. So they can also hide an
empty cup, per cent, or reflectance passed off as absorbance from every check that follows them.
"""

from dataclasses import dataclass
from math import inf, isfinite, log

import numpy as np

from nird_models.arrays import Floats
from nird_models.results import INVALID_FACTOR


def outline(spectra: Floats) -> tuple[Floats, Floats, Floats]:
    """Each spectrum's mean, its standard deviation, and itself less its mean."""
    points = spectra.shape[1]
    level = np.add.reduce(spectra, axis=1) / points
    centred = spectra - level[:, None]
    return level, np.sqrt(np.vecdot(centred, centred) / points), centred


@dataclass(eq=False)
class RawCheck:
    level: float
    level_tolerance: float
    contrast: float
    log_contrast_tolerance: float
    # The usual spectrum, with mean 0 and standard deviation 1.
    shape: Floats
    lowest_correlation: float

    def __post_init__(self) -> None:
        if min(self.level_tolerance, self.contrast, self.log_contrast_tolerance) <= 0:
            raise ValueError("the limits on level and contrast must be positive")
        self._covariance_weights = self.shape / len(self.shape)

    def flags(self, spectra: Floats) -> list[tuple[str, ...]]:
        level, contrast, centred = outline(spectra)
        covariance = centred.dot(self._covariance_weights)
        return list(map(self._row_flags, level.tolist(), contrast.tolist(), covariance.tolist()))

    def summary(self) -> dict[str, float]:
        return {name: value for name, value in vars(self).items() if isinstance(value, float)}

    def _row_flags(self, level: float, contrast: float, covariance: float) -> tuple[str, ...]:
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
        if covariance < self.lowest_correlation * contrast:
            flags += ("shape_foreign",)
        return flags
