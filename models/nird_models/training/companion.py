"""Fitting the linear companion of a model that flattens, and learning its limits."""

from dataclasses import replace

import numpy as np

from nird_models.arrays import Floats
from nird_models.linear_companion import LinearCompanion
from nird_models.pipeline import Pipeline, pretreat
from nird_models.step import TrainingSet
from nird_models.steps.pls import PartialLeastSquares
from nird_models.training.limits import largest_ordinary

MOST_COMPONENTS = 25
# A linear fit to a curved or crowded end overshoots it for ordinary samples too. So the range is
# widened until no more than this share of them falls beyond each end.
SHARE_BEYOND_END = 0.02
SMALLEST_DIFFERENCE_SHARE = 0.01  # of the calibrated range


def needs_companion(pipeline: Pipeline) -> bool:
    steps = *pipeline.pretreatment, *pipeline.reduction, pipeline.predictor
    return any(step.flattens for step in steps)


def linear_answers(pipeline: Pipeline, data: TrainingSet, spectra: Floats) -> Floats:
    """(rows of `spectra`, components): PLS fitted on `data`, after the pipeline's pretreatment."""
    both = pretreat(pipeline.pretreatment, np.vstack([data.spectra, spectra]))
    held = np.arange(len(both)) >= len(data.y)
    padded = replace(data, spectra=both, y=np.resize(data.y, len(both)))
    grid = [PartialLeastSquares(count) for count in range(1, MOST_COMPONENTS + 1)]
    return PartialLeastSquares.predict_held_out(grid, padded, held[None])[0]


def learn_companion(
    pipeline: Pipeline, data: TrainingSet, y: Floats, predicted: Floats, linear: Floats
) -> LinearCompanion:
    """`predicted` and `linear` are the model's and `linear_answers`' held-out values for `y`."""
    best = int(np.argmin(np.sum((linear - y[:, None]) ** 2, axis=0)))
    whole = replace(data, spectra=pretreat(pipeline.pretreatment, data.spectra))
    pls = PartialLeastSquares(best + 1).fitted(whole)
    low, high = np.quantile(linear[:, best], [SHARE_BEYOND_END, 1 - SHARE_BEYOND_END])
    floor = SMALLEST_DIFFERENCE_SHARE * float(np.ptp(data.y))
    return LinearCompanion(
        pls.coef_,
        pls.intercept_,
        float(min(low, data.y.min())),
        float(max(high, data.y.max())),
        largest_ordinary(abs(linear[:, best] - predicted), floor),
    )
