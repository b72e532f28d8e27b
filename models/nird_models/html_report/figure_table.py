"""The table of figures for calibration, validation and test."""

from collections.abc import Callable
from typing import Any

from nird_models.html_report.blocks import Cell, Table
from nird_models.training.run import TargetRun


def figure_table(
    target: TargetRun, figures: dict[str, tuple[str, Callable[[Any], str]]], caption: str
) -> Table:
    """`figures` gives each figure's label and format by its key."""
    sets = [target.calibration, target.validation, *filter(None, [target.test])]
    texts = {"Sample IDs": [f"{len(set(each.sample_ids)):,}" for each in sets]}
    texts["Predictions"] = [f"{len(each.y):,}" for each in sets]
    for key, (label, write) in figures.items():
        texts[label] = [write(_figure(each.figures, key)) for each in sets]
    rows: list[list[str | Cell]] = [
        [label, Cell(fit, "faint"), *unseen] for label, (fit, *unseen) in texts.items()
    ]
    head = ["", "Calibration", "Validation", "Test"][: len(sets) + 1]
    caption = f"Calibration is the fit to the training rows, and flatters the model. {caption}"
    return Table("Figures", head, rows, caption)


def _figure(figures: dict[str, Any], key: str) -> Any:
    """A least-squares fit has no bias, bar rounding."""
    if key == "bias" and figures[key] and abs(figures[key]) < 1e-8 * figures["rmse"]:
        return 0.0
    return figures[key]
