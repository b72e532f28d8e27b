"""The training spectra: raw, averaged and pretreated."""

from collections.abc import Iterator

import numpy as np
from matplotlib.collections import LineCollection

from nird_models.arrays import Floats
from nird_models.html_report.blocks import Block, Picture
from nird_models.html_report.chart import Chart, thinned
from nird_models.html_report.colouring import Colouring, colouring
from nird_models.html_report.stages import pretreatments
from nird_models.html_report.wording import WAVELENGTH
from nird_models.training.run import Run, Stage, TargetRun

MAX_LINES = 120
MAX_VECTOR_VERTICES = 7000


def blocks(run: Run, target: TargetRun) -> Iterator[Block]:
    colours = colouring(target)
    quantity = run.model.quantity.capitalize()
    chart = Chart("Raw spectra", WAVELENGTH, quantity)
    yield _coloured_lines(chart, target.wavelength_nm, target.spectra, colours)

    chart = Chart("Mean spectra", WAVELENGTH, quantity)
    _draw_groups(chart, target.wavelength_nm, _group_means(target.spectra, colours), colours)
    grouping = "class" if target.classes else "third of the laboratory values"
    yield chart.picture(f"The mean raw spectrum of each {grouping}.")

    if stages := pretreatments(target):
        wavelength_nm, treated = stages[-1].wavelength_nm, stages[-1].spectra
        chart = Chart("Pretreated spectra", WAVELENGTH, after(stages))
        yield _coloured_lines(chart, wavelength_nm, treated, colours)

        chart = Chart("Where the groups differ", WAVELENGTH, after(stages))
        differences = _group_means(treated, colours) - treated.mean(axis=0)
        _draw_groups(chart, wavelength_nm, differences, colours)
        yield chart.picture(f"The mean pretreated spectrum of each {grouping}, less that of all.")


def after(stages: list[Stage]) -> str:
    return "After " + ", ".join(stage.step.kind() for stage in stages)


def draw_lines(
    chart: Chart, wavelength_nm: Floats, spectra: Floats, colours: list[str], width: float = 0.5
) -> None:
    points = np.stack(np.broadcast_arrays(wavelength_nm, spectra), axis=-1)
    lines = LineCollection(
        list(points), colors=colours, linewidths=width, alpha=0.7, rasterized=True
    )
    chart.axes.add_collection(lines)
    chart.axes.margins(x=0)
    chart.axes.autoscale_view()


def _coloured_lines(
    chart: Chart, wavelength_nm: Floats, spectra: Floats, colours: Colouring
) -> Picture:
    rows = thinned(len(spectra), MAX_LINES)
    # The extremes are what a reader looks for, and thinning would lose them.
    rows = np.union1d(rows, [spectra.max(axis=1).argmax(), spectra.min(axis=1).argmin()])
    # Tables are often sorted, and then the last colour would cover the others.
    rows = np.random.default_rng(0).permutation(rows)
    draw_lines(chart, wavelength_nm, spectra[rows], colours.of(rows))
    chart.keys += colours.keys("line")
    caption = f"{len(rows)} of {len(spectra):,} spectra, the highest and lowest among them."
    return chart.picture(caption if len(rows) < len(spectra) else "")


def _group_means(spectra: Floats, colours: Colouring) -> Floats:
    member = colours.group == np.arange(len(colours.labels))[:, None]
    means: Floats = member / member.sum(axis=1, keepdims=True).clip(min=1) @ spectra
    return means


def _draw_groups(chart: Chart, wavelength_nm: Floats, lines: Floats, colours: Colouring) -> None:
    many = lines.size > MAX_VECTOR_VERTICES
    for line, label, colour in zip(lines, colours.labels, colours.colours, strict=True):
        chart.draw(wavelength_nm, line, colour, "line", label, linewidth=1.1, rasterized=many)
    chart.axes.margins(x=0)
