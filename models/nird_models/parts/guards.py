"""Refusals and notes that several steps word alike."""

from typing import Any

from nird_models.errors import TrainingError
from nird_models.step import Step, TrainingSet

# One rows x rows matrix then takes 200 MB, and a fit holds about five.
MAX_KERNEL_ROWS = 5000
# Squares and products of settings within these stay well inside the range of a float.
SMALLEST_SETTING, LARGEST_SETTING = 1e-30, 1e30
# Where no margin exists, libsvm's time grows with the cost, and it cannot be interrupted.
MAX_COST = 1e6


def require_positive(**settings: float) -> None:
    for name, value in settings.items():
        if not SMALLEST_SETTING <= value <= LARGEST_SETTING:
            span = f": from {SMALLEST_SETTING:g} to {LARGEST_SETTING:g}" if value > 0 else ""
            raise ValueError(f"{name} must be above 0{span}")


def require_solvable_cost(cost: float) -> None:
    require_positive(cost=cost)
    if cost > MAX_COST:
        raise ValueError(f"cost must be at most {MAX_COST:g}")


def require_kernel_fits(kind: str, rows: int) -> None:
    if rows > MAX_KERNEL_ROWS:
        raise TrainingError(
            f"The step {kind} compares every pair of rows, and {rows:,} rows would need about "
            f"{5 * 8 * rows**2 / 1e9:.1f} GB. Keep it to {MAX_KERNEL_ROWS:,} by averaging "
            "replicates or choosing representative samples, or use a PLS model."
        )


def class_count(kind: str, data: TrainingSet) -> int:
    if not data.classes:
        raise TrainingError(
            f"The step {kind} tells classes apart, and this target is a number. "
            "Give a column of class names, or use a recipe for numbers."
        )
    return len(data.classes)


def lowered(step: Step, setting: str, reason: str) -> dict[str, Any]:
    """The `notes` of a step that may have lowered one setting to suit the table."""
    asked, used = getattr(step, setting), step.settings_used()[setting]
    if asked in (None, used):
        return {}
    return {"notes": [f"{step.kind()} uses {setting} = {used}, not {asked}: {reason}."]}
