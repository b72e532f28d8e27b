"""What a check finds, and what that means for the instrument's standing."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field

CheckOutcome = Literal["not_applicable", "pass", "learning", "warn", "fail"]
Failure = Literal["with_limits", "while_learning"]
_BY_SEVERITY: tuple[CheckOutcome, ...] = ("not_applicable", "pass", "learning", "warn", "fail")


class Finding(BaseModel):
    name: str
    outcome: CheckOutcome
    value: float | None = None
    unit: str | None = None
    low: float | None = Field(default=None, description="Below this it fails.")
    high: float | None = None
    target: float | None = None
    sd: float | None = None
    score: float | None = Field(default=None, description="Distance from the target, in SDs.")
    flags: list[str] = []


class Judgement(BaseModel):
    findings: list[Finding] = []
    flags: list[str] = Field(default=[], description="Faults of the scans, which fail the check.")
    learning: bool = Field(default=False, description="Some limits were not yet known.")
    absorbances: list[list[float | None]] | None = Field(
        default=None, description="Of each grey standard at each wavelength."
    )


def near(name: str, value: float, target: float, tolerance: float, unit: str | None) -> Finding:
    low, high = target - tolerance, target + tolerance
    outcome: CheckOutcome = "pass" if low <= value <= high else "fail"
    return Finding(
        name=name, outcome=outcome, value=value, unit=unit, low=low, high=high, target=target
    )


def outcome_of(judgement: Judgement, doubts: Sequence[str]) -> CheckOutcome:
    if judgement.flags:
        return "fail"
    worst = max((each.outcome for each in judgement.findings), key=_BY_SEVERITY.index)
    return "warn" if doubts and worst in ("pass", "learning") else worst


def failure_after(
    before: Failure | None, outcome: CheckOutcome, judgement: Judgement
) -> Failure | None:
    """Only a pass ends a failure, unless there were no limits to fail, and so none to pass."""
    if outcome == "fail":
        beyond = any(each.outcome == "fail" for each in judgement.findings)
        excusable = judgement.learning and not beyond and before != "with_limits"
        return "while_learning" if excusable else "with_limits"
    if outcome == "pass" or (outcome == "learning" and before == "while_learning"):
        return None
    return before
