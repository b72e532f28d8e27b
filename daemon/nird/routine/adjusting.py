"""When a bias or slope adjustment is called for, and which."""

from dataclasses import dataclass
from math import sqrt
from typing import Literal

import numpy as np

from nird_models.arrays import Floats, Indices
from nird_models.validation import t_limit, validate

RECENT_SAMPLES = 60
SAMPLES_FOR_BIAS, SAMPLES_FOR_SLOPE = 10, 20
# The question is asked again after every laboratory value, so 5 % would soon say yes by chance.
SIGNIFICANCE = 0.001
TOLERATED_SHARE_OF_ERROR = 0.5
SPAN_FOR_SLOPE_SDS = 4
CREDIBLE_SLOPES = (0.5, 2.0)
_SHORTEST_RUN, _STEP_T, _GROSS_SDS, _SDS_PER_MAD = 3, 4.5, 5, 1.4826


@dataclass(frozen=True)
class Remedy:
    kind: Literal["bias", "slope"]
    intercept: float
    slope: float


def recent_pairs(errors: Floats) -> Indices:
    """Those since the errors last took a step, without gross ones such as mixed-up samples.

    A fit across a step would suit the instrument neither as it was nor as it is.
    """
    start = max(len(errors) - RECENT_SAMPLES, 0)
    while step := _step(errors[start:]):
        start += step
    distance = np.abs(errors[start:] - np.median(errors[start:]))
    return start + np.flatnonzero(
        distance <= _GROSS_SDS * _SDS_PER_MAD * np.median(distance) + 1e-9
    )


def remedy(
    laboratory: Floats,
    unadjusted: Floats,
    in_force: tuple[float, float],
    expected_sd: float | None,
) -> Remedy | None:
    """`in_force` is an intercept and a slope. The remedy replaces it, so nothing stacks.

    An error must exceed what is tolerated by more than its own uncertainty.
    """
    intercept, slope = in_force
    adjusted = intercept + slope * unadjusted
    now = validate(laboratory, adjusted)
    if now.n < SAMPLES_FOR_BIAS or now.bias is None or now.sep is None:
        return None
    tolerated = TOLERATED_SHARE_OF_ERROR * (expected_sd or now.sep)
    if now.n >= SAMPLES_FOR_SLOPE and now.slope is not None and now.residual_sd is not None:
        tilt = abs(now.slope - 1) * adjusted.std(ddof=1)
        doubt = t_limit(now.n - 2, SIGNIFICANCE) * now.residual_sd / sqrt(now.n - 1)
        fitted = validate(laboratory, unadjusted)
        assert fitted.slope is not None and fitted.intercept is not None
        if (
            tilt - doubt > tolerated
            and laboratory.std(ddof=1) >= SPAN_FOR_SLOPE_SDS * now.residual_sd
            and CREDIBLE_SLOPES[0] <= fitted.slope <= CREDIBLE_SLOPES[1]
        ):
            return Remedy("slope", fitted.intercept, fitted.slope)
    if abs(now.bias) - t_limit(now.n - 1, SIGNIFICANCE) * now.sep / sqrt(now.n) > tolerated:
        return Remedy("bias", float(np.mean(laboratory - slope * unadjusted)), slope)
    return None


def _step(errors: Floats) -> int | None:
    """Where the mean most clearly changes, if it clearly does."""
    n = len(errors)
    before = np.arange(_SHORTEST_RUN, n - _SHORTEST_RUN + 1)
    if not before.size:
        return None
    centred = errors - errors.mean()
    explained = np.cumsum(centred)[before - 1] ** 2 * n / (before * (n - before))
    best = int(explained.argmax())
    variance = (centred @ centred - explained[best]) / (n - 2)
    return int(before[best]) if explained[best] > _STEP_T**2 * variance + 1e-18 else None
