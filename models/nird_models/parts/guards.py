"""Refusals and notes that several steps word alike."""

from math import inf
from typing import Any

from nird_models.errors import TrainingError
from nird_models.step import Step, TrainingSet

# One rows x rows matrix then takes 200 MB, and a fit holds about five.
MAX_KERNEL_ROWS = 5000


def require_positive(**settings: float) -> None:
    for name, value in settings.items():
        if not 0 < value < inf:
            raise ValueError(f"{name} must be above 0")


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
