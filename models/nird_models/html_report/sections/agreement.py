"""A numeric target's predictions beside the laboratory's values."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from nird_models.html_report.blocks import Block, Paragraph, Picture, Table
from nird_models.html_report.chart import BLUE, GREY, ORANGE, Chart
from nird_models.html_report.figure_table import figure_table
from nird_models.html_report.wording import number, score, spectra_count, titled
from nird_models.training.run import Predictions, Run, TargetRun

LARGEST_ERRORS = 6
FIGURES: dict[str, tuple[str, Callable[[Any], str]]] = {
    "rmse": ("RMSE", number),
    "mse": ("MSE", number),
    "mae": ("MAE", number),
    "bias": ("Bias", number),
    "sep": ("SEP", number),
    "rsd": ("RSD (%)", number),
    "slope": ("Slope", lambda slope: number(slope, like=0.1)),
    "r": ("R", score),
    "r_squared": ("R²", score),
    "rpd": ("RPD", number),
}


def blocks(run: Run, target: TargetRun) -> Iterator[Block]:
    if target.classes:
        return
    if test := target.test:
        yield Paragraph(
            f"Of {spectra_count(len(test.y))} in the test, {test.figures['inside_interval']:,} had "
            f"the laboratory value inside the 95 % interval, {test.figures['warning']:,} drew a "
            f"warning, and {test.figures['invalid']:,} had the result withheld."
        )
    yield _predicted_against_measured(target)
    yield _errors(target)
    yield figure_table(
        target,
        FIGURES,
        "Its RMSE is RMSEC; that of cross-validation is RMSECV, and that of a hold-out or test, "
        "RMSEP. SEP is the error without its bias, RSD the RMSE over the mean value, and RPD the "
        "standard deviation of the laboratory values over SEP.",
    )
    yield _largest_errors(target)


def _scatter(chart: Chart, target: TargetRun, height: Callable[[Predictions], Any]) -> None:
    chart.draw(target.validation.y, height(target.validation), BLUE, "dot", "Validation", alpha=0.6)
    if target.test:
        chart.draw(target.test.y, height(target.test), ORANGE, "diamond", "Test", alpha=0.75)


def _measured(target: TargetRun) -> str:
    return titled(f"Laboratory {target.name}", target.unit)


def _predicted_against_measured(target: TargetRun) -> Picture:
    chart = Chart("Predicted against measured", _measured(target), titled("Predicted", target.unit))
    _scatter(chart, target, lambda each: each.predicted)
    limits = (*chart.axes.get_xlim(), *chart.axes.get_ylim())
    span = min(limits), max(limits)
    chart.draw(span, span, GREY, "dash", "Perfect agreement", zorder=1)
    chart.axes.set(xlim=span, ylim=span)
    return chart.picture("Each point was predicted by a model that had not seen its sample.")


def _errors(target: TargetRun) -> Picture:
    chart = Chart("Errors", _measured(target), titled("Predicted less laboratory", target.unit))
    _scatter(chart, target, lambda each: each.predicted - each.y)
    chart.axes.axhline(0, color=GREY, linewidth=0.9, zorder=1)
    reach = max(map(abs, chart.axes.get_ylim()))
    chart.axes.set_ylim(-reach, reach)
    return chart.picture("A curve or a funnel means that the error depends on the value.")


def _largest_errors(target: TargetRun) -> Table:
    rows, scale = [], target.figures["stated_error"]
    for name, each in (("validation", target.validation), ("test", target.test)):
        if each is None:
            continue
        error = each.predicted - each.y
        worst_by_sample: dict[str, int] = {}
        for row in np.argsort(-np.abs(error), kind="stable")[: np.isfinite(error).sum()]:
            worst_by_sample.setdefault(each.sample_ids[row], row)
            if len(worst_by_sample) == LARGEST_ERRORS:
                break
        rows += [
            [sample, name, number(each.y[row], like=scale), number(error[row], like=scale)]
            for sample, row in worst_by_sample.items()
        ]
    return Table(
        "Largest errors",
        ["Sample", "Set", "Laboratory", "Error"],
        rows,
        "The worst scan of each. One that stands out may have a wrong laboratory value or ID.",
        text_columns=[1],
    )
