"""Choosing a pretreatment and settings by cross-validation, and validating that choice.

The lowest of several hundred cross-validated errors is partly luck. So the whole choice is made
again without each fold, on the other folds alone, and judged on the fold that it never saw. The
fit that leaves out folds i and j serves both of their inner validations, which halves the work.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement, takewhile
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from nird_models.arrays import Floats, Indices, Mask
from nird_models.pipeline import fit_pretreatment, pretreat
from nird_models.step import Regressor, TrainingSet, Transformer
from nird_models.training.recipe import Recipe


@dataclass(frozen=True)
class Choice:
    pretreatment: tuple[Transformer, ...]
    regressor: Regressor
    # Each row's prediction by a model whose settings and fit both came from other folds.
    nested_predictions: Floats


class _Pick(NamedTuple):
    lowest_mse: float
    setting: int


class _Trial(NamedTuple):
    """One pretreatment's picks, with all rows and without each fold."""

    overall: _Pick
    inner_mse: Floats
    nested_predictions: Floats


def search(
    recipe: Recipe, data: TrainingSet, fold: Indices, jobs: int, advance: Callable[[], None]
) -> Choice:
    tasks = (delayed(_try)(recipe, chain, data, fold) for chain in recipe.pretreatments)
    trials: list[_Trial] = []
    for trial in Parallel(n_jobs=jobs, prefer="threads", return_as="generator")(tasks):
        trials.append(trial)
        advance()
    best = int(np.argmin([trial.overall.lowest_mse for trial in trials]))
    best_without_fold = np.argmin([trial.inner_mse for trial in trials], axis=0)
    predictions = np.array([trial.nested_predictions for trial in trials])
    return Choice(
        recipe.pretreatments[best],
        recipe.regressors[trials[best].overall.setting],
        predictions[best_without_fold[fold], np.arange(len(fold))],
    )


def _try(recipe: Recipe, chain: Sequence[Transformer], data: TrainingSet, fold: Indices) -> _Trial:
    folds = int(fold.max()) + 1
    pairs = list(combinations_with_replacement(range(folds), 2))
    held_out = np.array([np.isin(fold, pair) for pair in pairs])
    predictions = _predict_held_out(chain, recipe.regressors, data, held_out)

    # without[i, row] is the prediction of a fit that saw neither fold i nor the row's own fold.
    without = np.empty((folds, len(fold), len(recipe.regressors)))
    for (first, second), held, predicted in zip(pairs, held_out, predictions, strict=True):
        without[first, fold == second] = predicted[fold[held] == second]
        without[second, fold == first] = predicted[fold[held] == first]
    outer = without[fold, np.arange(len(fold))]

    def pick(predicted: Floats, rows: Mask) -> _Pick:
        errors = predicted[rows] - data.y[rows, None]
        return _simplest_near_best(errors, data.group[rows], recipe.validation.parsimony)

    inner = [pick(without[index], fold != index) for index in range(folds)]
    setting = np.array([each.setting for each in inner])
    return _Trial(
        pick(outer, fold >= 0),
        np.array([each.lowest_mse for each in inner]),
        outer[np.arange(len(fold)), setting[fold]],
    )


def _predict_held_out(
    chain: Sequence[Transformer], grid: Sequence[Regressor], data: TrainingSet, held_out: Mask
) -> list[Floats]:
    shared = list(takewhile(lambda step: step.learns_axis_only, chain))
    _, data = fit_pretreatment(shared, data)
    if len(shared) == len(chain):
        return grid[0].predict_held_out(grid, data, held_out)
    predictions = []
    for held in held_out:
        steps, rest = fit_pretreatment(chain[len(shared) :], data.rows(~held))
        spectra = np.empty((len(held), rest.spectra.shape[1]))
        spectra[~held], spectra[held] = rest.spectra, pretreat(steps, data.spectra[held])
        treated = TrainingSet(spectra, data.y, rest.wavelength_nm, data.group, data.seed)
        predictions += grid[0].predict_held_out(grid, treated, held[None])
    return predictions


def _simplest_near_best(errors: Floats, group: Indices, parsimony: float) -> _Pick:
    """The first setting within `parsimony` standard errors of the best, paired by sample."""
    _, sample, scans = np.unique(group, return_inverse=True, return_counts=True)
    loss = np.zeros((len(scans), errors.shape[1]))
    np.add.at(loss, sample, errors**2)
    loss /= scans[:, None]
    mse = loss.mean(axis=0)
    best = int(np.argmin(mse))
    excess = loss - loss[:, [best]]
    standard_error = excess.std(axis=0, ddof=1) / np.sqrt(len(loss))
    near = excess.mean(axis=0) <= parsimony * standard_error
    return _Pick(float(mse[best]), int(np.argmax(near)))
