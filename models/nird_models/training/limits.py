"""Learning the limits of GH, NH, Q and the range from the training rows."""

import numpy as np

from nird_models.arrays import Floats
from nird_models.results import INVALID_FACTOR
from nird_models.target import Limits
from nird_models.training.recipe import Checks

CLASSIC_GH = 3.0
CLASSIC_NH = 1.0
FEWEST_TO_TRIM = 10
# Data without noise leave a residual of pure rounding error, which is no basis for a limit.
SMALLEST_RESIDUAL_SHARE = 1e-12


def largest_ordinary(values: Floats, floor: float) -> float:
    """The largest value, leaving out any that the values below it would call invalid."""
    ordered = np.sort(values).clip(min=floor)
    upper_quarter = ordered[(len(ordered) - 1) * 3 // 4 :]
    jumps = np.flatnonzero(upper_quarter[1:] > INVALID_FACTOR * upper_quarter[:-1])
    return float(upper_quarter[jumps[0] if jumps.size else -1])


def calibrated_range(y: Floats) -> tuple[float, float]:
    """Without a lone value that is far from all the rest, as a slip of the decimal point is."""
    ordered = np.unique(y)
    if len(ordered) < FEWEST_TO_TRIM:
        return float(ordered[0]), float(ordered[-1])
    inner_span = ordered[-2] - ordered[1]
    low = ordered[1] if ordered[1] - ordered[0] > inner_span else ordered[0]
    high = ordered[-2] if ordered[-1] - ordered[-2] > inner_span else ordered[-1]
    return float(low), float(high)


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
