"""A classifier's figures, confusion matrices and ROC curves."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from nird_models.figures import roc_curve
from nird_models.html_report.blocks import Block, Cell, Picture, Table
from nird_models.html_report.chart import BLUE, GREY, ORANGE, Chart
from nird_models.html_report.colouring import class_colours
from nird_models.html_report.figure_table import figure_table
from nird_models.html_report.wording import percent, score
from nird_models.training.run import Predictions, Run, TargetRun

MAX_NARROW_CLASSES = 3
FIGURES: dict[str, tuple[str, Callable[[Any], str]]] = {
    "accuracy": ("Accuracy", percent),
    "sensitivity": ("Sensitivity", percent),
    "specificity": ("Specificity", percent),
    "auc": ("AUC", score),
}


def blocks(run: Run, target: TargetRun) -> Iterator[Block]:
    if not target.classes:
        return
    meaning = "Sensitivity, specificity and AUC are means over the classes, each against the rest."
    if target.positive is not None:
        meaning = (
            f"The positive class is “{target.positive}”: sensitivity is the share of it that was "
            "found, and specificity the share of the others that was cleared."
        )
    yield figure_table(target, FIGURES, f"{meaning} “None of these” counts as a mistake.")
    yield _roc(target)
    yield _confusion("validation", target.classes, target.validation)
    if target.test:
        yield _confusion("test", target.classes, target.test)


def _confusion(name: str, classes: tuple[str, ...], predictions: Predictions) -> Table:
    figures = predictions.figures
    rows: list[list[str | Cell]] = []
    for actual, counts in enumerate(figures["confusion"]):
        cells = [
            Cell(f"{count:,}", "faint" if not count else "right" if answer == actual else "wrong")
            for answer, count in enumerate(counts)
        ]
        rows.append([classes[actual], *cells, percent(figures["by_class"][actual]["sensitivity"])])
    return Table(
        f"Confusion matrix: {name}",
        ["True class", *classes, "None of these", "Right"],
        rows,
        f"Columns are the model's answers, counted by spectrum and repeat. {predictions.how}",
        wide=len(classes) > MAX_NARROW_CLASSES,
    )


def _roc(target: TargetRun) -> Picture:
    title = "ROC in validation, each class against the rest"
    if target.positive is not None:
        title = f"ROC for “{target.positive}”"
    chart = Chart(title, "False positives: 100 less specificity (%)", "Sensitivity (%)")

    def curve(label: str, each: Predictions, index: int, colour: str, width: float) -> None:
        if (area := each.figures["by_class"][index]["auc"]) is not None:
            known = each.y >= 0
            rates = roc_curve(each.y[known] == index, np.nan_to_num(each.predicted[known, index]))
            label = f"{label}, AUC {score(area)}"
            chart.draw(100 * rates[0], 100 * rates[1], colour, "line", label, linewidth=width)

    if target.positive is None:
        for index, colour in enumerate(class_colours(len(target.classes))):
            curve(target.classes[index], target.validation, index, colour, 1.4)
    else:
        index = target.classes.index(target.positive)
        # Unequal widths keep both in sight where they coincide.
        curve("Validation", target.validation, index, BLUE, 3)
        if target.test:
            curve("Test", target.test, index, ORANGE, 1.3)
    chart.draw((0, 100), (0, 100), GREY, "dash", "Chance")
    return chart.picture()
