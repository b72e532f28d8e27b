"""How a wavelength search went, from whatever its step's details hold."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from nird_models.arrays import Floats
from nird_models.html_report.blocks import Block, Key, Paragraph, Picture
from nird_models.html_report.chart import BLUE, GREY, ORANGE, Chart
from nird_models.html_report.stages import spectral_stages
from nird_models.html_report.wording import OPTIMISTIC, number, titled
from nird_models.training.run import Run, Stage, TargetRun


def blocks(run: Run, target: TargetRun) -> Iterator[Block]:
    found = [(given_nm, stage, stage.step.details()) for given_nm, stage in spectral_stages(target)]
    scores = [
        f"{number(details['search_rmse'])} for {stage.step.kind()}"
        for _, stage, details in found
        if details.get("search_rmse") is not None
    ]
    if scores:
        yield Paragraph(
            f"The search's own score (RMSE) is {' and '.join(scores)}. It is optimistic, because "
            "the search picked whatever made it lowest. Use the stated error instead."
        )
    for given_nm, stage, details in found:
        if details.get("margins"):
            yield _margins(stage, given_nm, details["margins"])
        if len(details.get("history", ())) > 1:
            yield _history(stage, details["history"])


def _history(stage: Stage, history: list[dict[str, Any]]) -> Picture:
    counts, errors = np.array([(each["wavelengths"], each["error"]) for each in history], float).T
    title, y_title = f"Course of the search: {stage.step.kind()}", titled("Error", OPTIMISTIC)
    moves = np.diff(counts)
    # A search that only adds or only drops wavelengths is told by their number.
    if moves.any() and ((moves >= 0).all() or (moves <= 0).all()) and np.mean(moves == 0) < 0.5:
        chart, x = Chart(title, "Number of wavelengths", y_title), counts
    else:
        chart, x = Chart(title, "Round", y_title), np.arange(1.0, len(counts) + 1)
    chart.draw(x, errors, BLUE, "line")
    kept = np.flatnonzero((counts == stage.wavelength_nm.size) & np.isfinite(errors))
    if kept.size:
        best = kept[[errors[kept].argmin()]]
        chart.draw(x[best], errors[best], ORANGE, "ring", f"Kept: {stage.wavelength_nm.size}")
    chart.axes.locator_params(axis="x", integer=True)
    return chart.picture()


def _margins(stage: Stage, given_nm: Floats, margins: list[dict[str, Any]]) -> Picture:
    chart = Chart(f"Margin distributions: {stage.step.kind()}", "Wavelength (nm)", "SVM margin")
    for place, each in enumerate(margins):
        for name, colour, side in (("without", GREY, -1), ("with", BLUE, 1)):
            values = np.array(each[name], dtype=float)
            if not (values := values[np.isfinite(values)]).size:
                continue
            counts, edges = np.histogram(values, 14, range=tuple(np.quantile(values, [0, 0.995])))
            outline = place + side * 0.44 * np.pad(counts, 1) / max(counts.max(), 1)
            heights = np.concatenate([edges[:1], (edges[1:] + edges[:-1]) / 2, edges[-1:]])
            chart.axes.fill_betweenx(heights, place, outline, color=colour, alpha=0.45, linewidth=0)
            chart.draw([place, place + side * 0.44], [values.mean()] * 2, colour, "line")
    at_nm = given_nm[[each["column"] for each in margins]]
    kept = np.isin(at_nm, stage.wavelength_nm)
    labels = [f"{nm:.0f}{'*' * int(star)}" for nm, star in zip(at_nm, kept, strict=True)]
    chart.axes.set_xticks(range(len(margins)), labels)
    chart.axes.grid(False, axis="x")
    chart.keys += [Key("Models without it", GREY, "bar"), Key("Models with it", BLUE, "bar")]
    return chart.picture(
        "The best and the worst wavelengths; * marks those kept, and lines mark means. "
        "A useful wavelength widens the margin between the classes."
    )
