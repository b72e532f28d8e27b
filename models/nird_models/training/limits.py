"""Learning the limits of the checks from the training rows."""

import numpy as np

from nird_models.arrays import Floats
from nird_models.errors import TrainingError
from nird_models.raw_check import RawCheck, outline
from nird_models.results import INVALID_FACTOR
from nird_models.target import Limits
from nird_models.training.recipe import Checks

CLASSIC_GH = 3.0
CLASSIC_NH = 1.0
# The check of untreated spectra looks for blunders, so it leaves room beyond the training spectra.
SCALE_MARGIN = 1.5
CORRELATION_MARGIN = 0.3
HIGHEST_CORRELATION_LIMIT = 0.5
# Spectra that were normalised before training all have the same level and contrast.
SMALLEST_SCALE_TOLERANCE = 0.05
# Data without noise leave a residual of pure rounding error, which is no basis for a limit.
SMALLEST_RESIDUAL_SHARE = 1e-12


def largest_ordinary(values: Floats, floor: float) -> float:
    """The largest value, leaving out any that the values below it would call invalid."""
    ordered = np.sort(values).clip(min=floor)
    upper_quarter = ordered[(len(ordered) - 1) * 3 // 4 :]
    jumps = np.flatnonzero(upper_quarter[1:] > INVALID_FACTOR * upper_quarter[:-1])
    return float(upper_quarter[jumps[0] if jumps.size else -1])


def learn_limits(
    checks: Checks, gh: Floats, nh: Floats, residual: Floats, explained: float
) -> Limits:
    """`gh`, `nh` and `residual` are cross-validated; `explained` is the Q that factors remove."""
    classic = checks.limits == "classic"
    return Limits(
        gh=CLASSIC_GH if classic else largest_ordinary(gh, floor=1.0),
        nh=CLASSIC_NH if classic else largest_ordinary(nh, floor=0.1),
        nh_warns=classic,
        residual=largest_ordinary(residual, floor=SMALLEST_RESIDUAL_SHARE * explained),
    )


def learn_raw_check(spectra: Floats) -> RawCheck:
    level, contrast, centred = outline(spectra)
    usual_level, usual_contrast = float(np.median(level)), float(np.median(contrast))
    if usual_contrast <= 1e-12 * abs(usual_level):
        raise TrainingError("Most training spectra are flat. Check the table's spectral columns.")
    level_floor = SMALLEST_SCALE_TOLERANCE * usual_contrast
    contrast = contrast.clip(min=1e-12 * usual_contrast)
    log_ratio = np.log(contrast / usual_contrast)
    shapes = centred / contrast[:, None]
    shape = shapes.mean(axis=0)
    shape /= shape.std() or 1.0
    # Spectra with no common shape, such as centred ones, put this limit out of reach.
    low_correlation = float(np.quantile(shapes @ shape / shape.size, 0.01, method="higher"))
    return RawCheck(
        usual_level,
        SCALE_MARGIN * largest_ordinary(abs(level - usual_level), level_floor),
        usual_contrast,
        SCALE_MARGIN * largest_ordinary(abs(log_ratio), SMALLEST_SCALE_TOLERANCE),
        shape,
        min(low_correlation - CORRELATION_MARGIN, HIGHEST_CORRELATION_LIMIT),
    )
