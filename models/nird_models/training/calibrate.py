"""Building one numeric target: search, final fit, stated error and limits."""

from collections.abc import Callable

import numpy as np
from scipy.special import stdtrit

from nird_models.calibration import Calibration
from nird_models.errors import TrainingError
from nird_models.figures import agreement
from nird_models.pipeline import Pipeline
from nird_models.results import INVALID_FACTOR
from nird_models.step import TrainingSet
from nird_models.training.folds import assign_folds, group_rows
from nird_models.training.limits import learn_limits
from nird_models.training.recipe import Recipe
from nird_models.training.search import search
from nird_models.training.table import Table

MIN_SAMPLES = 10


def training_set(table: Table, name: str, seed: int) -> TrainingSet:
    """The data for one target, from rows that all have a value for it."""
    y = table.labels[name]
    group = group_rows(table.sample_ids, table.spectra) if y.size else np.arange(0)
    if (samples := len(np.unique(group))) < MIN_SAMPLES:
        raise TrainingError(
            f"The target {name} has {samples} independent training samples with a value, and "
            f"{MIN_SAMPLES} are needed. Rows that share a sample ID or a spectrum count as one. "
            "Add samples."
        )
    if np.ptp(y) == 0:
        raise TrainingError(
            f"Every training sample has {name} = {y[0]:g}. "
            "Add samples that span the range to be measured."
        )
    return TrainingSet(table.spectra, y, table.wavelength_nm, group, seed)


def calibrate(
    table: Table,
    name: str,
    unit: str | None,
    recipe: Recipe,
    seed: int,
    jobs: int,
    advance: Callable[[], None],
) -> Calibration:
    data = training_set(table, name, seed)
    samples = int(data.group.max()) + 1
    folds = min(recipe.validation.folds, samples)
    fold = assign_folds(data.group, folds, seed)
    choice = search(recipe, data, fold, jobs, advance)
    pipeline = Pipeline.fit(choice.pretreatment, choice.regressor, data)

    held_out = np.empty((4, len(fold)))
    for index in range(folds):
        held = fold == index
        rest = Pipeline.fit(choice.pretreatment, choice.regressor, data.rows(~held))
        held_out[:, held] = rest.measure(data.spectra[held])
    predicted, gh, nh, residual = held_out
    explained = float(np.sum(pipeline.space.loadings**2))
    limits = learn_limits(recipe.checks, data.y, gh, nh, residual, explained)
    gross = (gh > INVALID_FACTOR * limits.gh) | (residual > INVALID_FACTOR * limits.residual)

    search_rmse = float(np.sqrt(np.mean((predicted - data.y) ** 2)))
    nested_rmse = float(np.sqrt(np.mean((choice.nested_predictions - data.y) ** 2)))
    # The search's own score errs low, so a nested error below even that is luck.
    stated_error = max(nested_rmse, search_rmse)
    freedom = max(samples - pipeline.space.factors - 1, MIN_SAMPLES // 2)
    figures = {
        "samples": samples,
        "spectra": len(fold),
        "folds": folds,
        "stated_error": stated_error,
        "search_rmse": search_rmse,
        "cross_validation": agreement(data.y, choice.nested_predictions),
        "outliers": sorted(set(table.sample_ids[gross].tolist())),
        "test": None,
    }
    half_width = float(stdtrit(freedom, 0.975)) * stated_error
    return Calibration(name, unit, pipeline, limits, half_width, figures)
