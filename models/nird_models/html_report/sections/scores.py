"""The training rows in two dimensions: by PCA, and by any reduction that the model holds."""

from collections.abc import Iterator

import numpy as np

from nird_models.arrays import Floats
from nird_models.html_report.blocks import Block, Picture
from nird_models.html_report.chart import (
    INK,
    MAX_VECTOR_POINTS,
    PINK,
    Chart,
    thinned,
)
from nird_models.html_report.colouring import colouring
from nird_models.html_report.stages import is_reduction, pretreated
from nird_models.html_report.wording import WAVELENGTH, percent, titled
from nird_models.training.run import Run, TargetRun

MAX_FITTED_ROWS = 600
MAX_DRAWN_ROWS = 1500
NEGLIGIBLE_SHARE = 1e-12


def blocks(run: Run, target: TargetRun) -> Iterator[Block]:
    yield from _principal_components(target)
    for stage in filter(is_reduction, target.stages):
        if (count := stage.spectra.shape[1]) >= 2:
            chart = Chart(f"Embedding by {stage.step.kind()}", "Coordinate 1", "Coordinate 2")
            caption = f"The first two of the {count} coordinates that the step gives."
            yield _map(chart, target, stage.spectra, caption)


def _principal_components(target: TargetRun) -> Iterator[Picture]:
    treated = pretreated(target)
    fitted = treated.spectra[thinned(len(treated.spectra), MAX_FITTED_ROWS)]
    mean = fitted.mean(axis=0)
    centred = fitted - mean
    variance, vectors = np.linalg.eigh(centred @ centred.T)
    if variance[-2] <= NEGLIGIBLE_SHARE * variance[-1]:
        return
    loadings = vectors[:, :-3:-1].T @ centred / np.sqrt(variance[:-3:-1, None])
    # The sign is arbitrary, and must not depend on the linear algebra library.
    loadings *= np.sign(loadings[[0, 1], np.abs(loadings).argmax(axis=1)])[:, None]
    first, second = (titled(f"PC {k}", percent(variance[-k] / variance.sum())) for k in (1, 2))

    caption = "Of the pretreated spectra, with each component's share of the variance."
    if len(fitted) < len(treated.spectra):
        caption += f" The components were found from {len(fitted)} spectra."
    scores = treated.spectra @ loadings.T - mean @ loadings.T
    yield _map(Chart("PCA scores", first, second), target, scores, caption)

    chart = Chart("PCA loadings", WAVELENGTH, "Loading")
    chart.draw(treated.wavelength_nm, loadings[0], INK, "line", first, linewidth=1.1)
    chart.draw(treated.wavelength_nm, loadings[1], PINK, "line", second, linewidth=1.1)
    chart.axes.margins(x=0)
    yield chart.picture("Where the spectra vary most, whether or not that concerns the target.")


def _map(chart: Chart, target: TargetRun, points: Floats, caption: str) -> Picture:
    colours = colouring(target)
    extremes = np.append(points[:, :2].argmin(axis=0), points[:, :2].argmax(axis=0))
    rows = np.union1d(thinned(len(points), MAX_DRAWN_ROWS), extremes)
    rows = np.random.default_rng(0).permutation(rows)
    many = len(rows) > MAX_VECTOR_POINTS
    x, y = points[rows, :2].T
    size = 9 if many else 18
    chart.axes.scatter(x, y, size, colours.of(rows), alpha=0.75, linewidths=0, rasterized=many)
    chart.keys += colours.keys("dot")
    if len(rows) < len(points):
        caption += f" {len(rows):,} of {len(points):,} are drawn, the outermost among them."
    return chart.picture(caption)
