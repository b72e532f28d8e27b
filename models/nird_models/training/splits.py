"""Which rows each part of a validation may fit on, tune on and be judged on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nird_models import sampling
from nird_models.arrays import Floats, Mask
from nird_models.pipeline import fit_pretreatment
from nird_models.score_space import principal_components
from nird_models.step import TrainingSet
from nird_models.training.chains import Chain
from nird_models.training.folds import assign_folds
from nird_models.training.recipe import Recipe, Scheme

# With so many samples, a quarter less hardly changes a model, and each fold is costly.
MANY_SAMPLES, FOLDS_FOR_MANY = 2000, 4


@dataclass(frozen=True)
class Split:
    held: Mask  # judged on, and seen by nothing else
    fitted: Mask  # the other rows, less their outliers
    tuning: Mask  # (parts, rows): each part of the fitted rows is predicted from the rest


@dataclass(frozen=True)
class Plan:
    judged: list[Split]
    # Makes the saved model's choices: the hold-out if there is just one, or else all rows.
    deciding: Split
    kept: Mask  # the saved model's rows
    check_folds: Mask  # of those rows, for the limits

    @property
    def splits(self) -> list[Split]:
        """The deciding one is the last."""
        return self.judged if self.deciding is self.judged[-1] else [*self.judged, self.deciding]


def make_plan(recipe: Recipe, data: TrainingSet) -> Plan:
    validation = recipe.validation
    if "folds" not in validation.model_fields_set and data.group.max() >= MANY_SAMPLES:
        validation = validation.model_copy(update={"folds": FOLDS_FOR_MANY})
    held_out = _held_out(validation, data, np.ones(len(data.y), dtype=bool))
    plain_folds = validation.scheme == "folds" and validation.repeats == 1

    def folds_of(rows: Mask) -> Mask:
        if not plain_folds:
            return _held_out(Scheme(), data, rows)
        # The same folds inside as outside, so that two splits can share each fit.
        parts: Mask = held_out & rows
        return parts[parts.any(axis=1)]

    def split(held: Mask) -> Split:
        # Outliers are sought among the fitting rows alone: to drop hard rows from those that
        # judge would flatter the stated error.
        fitted = _without_outliers(recipe.outlier_chains, data, ~held)
        tuning = _held_out(recipe.tuning, data, fitted) if recipe.tuning else folds_of(fitted)
        return Split(held, fitted, tuning)

    judged, whole = list(map(split, held_out)), split(np.zeros(len(data.y), dtype=bool))
    deciding = judged[0] if len(judged) == 1 else whole
    return Plan(judged, deciding, whole.fitted, folds_of(whole.fitted))


def describe(scheme: Scheme, held_out: Sequence[Mask], data: TrainingSet) -> str:
    if scheme.scheme == "folds":
        repeats = f"{scheme.repeats} x " if scheme.repeats > 1 else ""
        stratified = "stratified " if data.classes else ""
        return f"{repeats}{len(held_out) // scheme.repeats}-fold {stratified}cross-validation"
    held, samples = len(np.unique(data.group[held_out[0]])), len(np.unique(data.group))
    how = {"random": "at random", "kennard_stone": "by Kennard-Stone", "spxy": "by SPXY"}
    repeats = f", {scheme.repeats} times" if scheme.repeats > 1 else ""
    return f"{held} of {samples} samples held out {how[scheme.scheme]}{repeats}"


def _held_out(scheme: Scheme, data: TrainingSet, rows: Mask) -> Mask:
    """(parts, all rows): the scheme's held-out parts of `rows`."""
    group = np.unique(data.group[rows], return_inverse=True)[1]
    strata = data.y[rows] if data.classes else None
    folds = min(scheme.folds, int(group.max()) + 1)
    if scheme.scheme == "random":
        parts = sampling.random_splits(group, scheme.held_share, scheme.repeats, data.seed, strata)
    elif scheme.scheme != "folds":
        spectra, y = (sampling.sample_means(each[rows], group) for each in (data.spectra, data.y))
        parts = _inner_samples(scheme, spectra, y, bool(data.classes))[None, group]
    elif data.classes or scheme.repeats > 1:
        parts = sampling.stratified_folds(group, strata, folds, scheme.repeats, data.seed)
    else:
        parts = assign_folds(group, folds, data.seed) == np.arange(folds)[:, None]
    held_out = np.zeros((len(parts), len(rows)), dtype=bool)
    held_out[:, rows] = parts
    return held_out


def _inner_samples(scheme: Scheme, spectra: Floats, y: Floats, by_class: bool) -> Mask:
    """True for the samples that are left once those which span the rest are taken for fitting."""
    held = np.ones(len(y), dtype=bool)
    if scheme.scheme == "kennard_stone":
        space = principal_components(spectra)
        # The space's scores have unit variance; the loadings' lengths give each its own again.
        spectra = space.training_scores * np.linalg.norm(space.loadings, axis=1)
    for members in _strata(y.round(), by_class):
        rows = np.flatnonzero(members)
        count = max(len(rows) - max(round(scheme.held_share * len(rows)), 1), 1)
        if scheme.scheme == "spxy":
            held[rows[sampling.spxy(spectra[rows], y[rows], count)]] = False
        else:
            held[rows[sampling.kennard_stone(spectra[rows], count)]] = False
    return held


def _without_outliers(chains: Sequence[Chain], data: TrainingSet, rows: Mask) -> Mask:
    kept = rows.copy()
    for chain in chains:
        treated = fit_pretreatment(chain, data.rows(rows))[1]
        # Within each class, or a small and distinct class would be removed whole.
        for members in _strata(treated.y, bool(data.classes)):
            far = sampling.mahalanobis_outliers(treated.spectra[members])
            kept[np.flatnonzero(rows)[members][far]] = False
    return kept


def _strata(y: Floats, by_class: bool) -> list[Mask]:
    return [y == each for each in np.unique(y)] if by_class else [np.ones(len(y), dtype=bool)]
