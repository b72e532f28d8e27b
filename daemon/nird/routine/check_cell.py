"""The check cell: one constituent's prediction against its control chart."""

from collections.abc import Sequence
from datetime import date
from statistics import fmean, stdev

from nird.routine.check_findings import Finding
from nird.routine.check_plan import CellLimits
from nird.routine.control_chart import ACTION_SD, RUN_POINTS, WARNING_SD, alarms


def centre_and_sd(
    limits: CellLimits, values: Sequence[tuple[date, float]], learn_days: int
) -> tuple[float, float] | None:
    """`values` are oldest first. One a day counts, as repeats understate the scatter."""
    by_day: dict[date, float] = {}
    for day, value in values:
        by_day.setdefault(day, value)
    baseline = list(by_day.values())[:learn_days]
    learnt = len(baseline) == learn_days
    target = limits.target
    if target is None:
        if not learnt:
            return None
        target = fmean(baseline)
    sd = limits.sd or abs(target) * (limits.sd_percent or 0) / 100
    if not sd and learnt:
        sd = stdev(baseline)
    return (target, sd) if sd else None


def judge_cell(
    name: str,
    value: float,
    unit: str | None,
    chart: tuple[float, float] | None,
    earlier: Sequence[Finding],
) -> Finding:
    """`earlier` are this constituent's findings, oldest first."""
    if chart is None:
        return Finding(name=name, outcome="learning", value=value, unit=unit)
    target, sd = chart
    # Against today's limits, so that a small edit of the plan does not break a run.
    charted = [each.value for each in earlier if each.score is not None and each.value is not None]
    scores = [(each - target) / sd for each in (*charted[-RUN_POINTS:], value)]
    broken = alarms(scores)[-1]
    return Finding(
        name=name,
        outcome="fail" if broken else "warn" if abs(scores[-1]) > WARNING_SD else "pass",
        value=value,
        unit=unit,
        low=target - ACTION_SD * sd,
        high=target + ACTION_SD * sd,
        target=target,
        sd=sd,
        score=scores[-1],
        flags=broken,
    )
