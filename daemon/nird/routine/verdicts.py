"""Whether a value meets its specification, and whether repacks agree."""

from collections.abc import Iterable, Sequence
from math import inf

from nird.routine.product import Limits, Verdict

_BY_SEVERITY: tuple[Verdict, ...] = ("pass", "warn", "fail", "undecided")
# The 95 % point of the range of 2, 3, 4... normal values, in standard deviations.
_CRITICAL_RANGE = (2.8, 3.3, 3.6, 3.9, 4.0, 4.2, 4.3, 4.4, 4.5)


def judge(value: float | str | None, status: str, limits: Limits | None) -> Verdict | None:
    """A doubtful measurement never passes, and an invalid one decides nothing."""
    if limits is None:
        return None
    if value is None or status == "invalid":
        return "undecided"
    if isinstance(value, str):
        if value not in (limits.accept or ()):
            return "fail"
    elif _outside(value, limits.fail_below, limits.fail_above):
        return "fail"
    elif _outside(value, limits.warn_below, limits.warn_above):
        return "warn"
    return "pass" if status == "ok" else "warn"


def overall(verdicts: Iterable[Verdict | None], status: str) -> Verdict | None:
    worst = max(filter(None, verdicts), key=_BY_SEVERITY.index, default=None)
    return "warn" if worst == "pass" and status != "ok" else worst


def repacks_agree(
    values: Sequence[float | str | None],
    interval_width: float | None,
    repeatability_sd: float | None,
) -> bool:
    """With no known repeatability, they should lie closer than the result's interval is wide."""
    numbers = [value for value in values if isinstance(value, float)]
    if len(numbers) < max(len(values), 2):
        return len(set(values)) < 2 and None not in values
    allowed = inf if interval_width is None else interval_width
    if repeatability_sd:
        allowed = (
            repeatability_sd * _CRITICAL_RANGE[min(len(numbers) - 2, len(_CRITICAL_RANGE) - 1)]
        )
    return max(numbers) - min(numbers) <= allowed


def _outside(value: float, low: float | None, high: float | None) -> bool:
    return (low is not None and value < low) or (high is not None and value > high)
