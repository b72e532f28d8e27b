"""What a prediction returns, and what each flag does to its status."""

from dataclasses import dataclass
from functools import cache
from typing import Literal, TypeAlias

Status: TypeAlias = Literal["ok", "warning", "invalid"]

FLAG_STATUS: dict[str, Status] = {
    "resampled": "ok",
    "interval_unvalidated": "warning",
    "no_outlier_check": "warning",
    "gh_high": "warning",
    "nh_high": "warning",
    "residual_high": "warning",
    "level_unusual": "warning",
    "contrast_unusual": "warning",
    "axis_shifted": "warning",
    "models_disagree": "warning",
    "jagged": "warning",
    "below_range": "warning",
    "above_range": "warning",
    "linear_out_of_range": "warning",
    "linear_disagrees": "warning",
    "model_unproven": "warning",
    "class_distance_high": "warning",
    "low_probability": "warning",
    "none_of_these": "warning",
    "gh_extreme": "invalid",
    "residual_extreme": "invalid",
    "level_extreme": "invalid",
    "contrast_extreme": "invalid",
    "shape_foreign": "invalid",
    "non_finite": "invalid",
    "non_positive": "invalid",
}

# A statistic above its limit warns; above this many times its limit, the value is withheld.
INVALID_FACTOR = 3.0
# A classifier's value for a spectrum that is unlike any of its classes.
NO_CLASS = "none of these"


@dataclass(slots=True)
class Result:
    """One target's answer for one spectrum. None means withheld or not applicable."""

    name: str
    value: float | str | None
    unit: str | None
    low: float | None
    high: float | None
    probability: float | None
    status: Status
    flags: tuple[str, ...]
    gh: float | None
    nh: float | None
    residual: float | None


@dataclass(slots=True)
class Prediction:
    """All answers for one spectrum, with their worst status and all their flags."""

    status: Status
    flags: tuple[str, ...]
    results: tuple[Result, ...]


def range_flags(value: float, lowest: float, highest: float) -> tuple[str, ...]:
    return ("below_range",) if value < lowest else ("above_range",) if value > highest else ()


@cache
def status_of(flags: tuple[str, ...]) -> Status:
    statuses = {FLAG_STATUS[flag] for flag in flags}
    return "invalid" if "invalid" in statuses else "warning" if "warning" in statuses else "ok"


def combine(results: tuple[Result, ...]) -> Prediction:
    flags = results[0].flags
    for result in results[1:]:
        if result.flags != flags:
            flags = tuple(dict.fromkeys(flags + result.flags))
    status = status_of(flags)
    if status == "invalid":
        # A spectrum that is foreign to one target's calibration is no safer for the others.
        for result in results:
            if result.status != "invalid":
                result.value = result.low = result.high = result.probability = None
                result.status, result.flags = status, flags
    return Prediction(status, flags, results)
