"""Choosing a chain and a predictor for each split, from that split's fitting rows alone.

The lowest of several hundred errors is partly luck, so the choice is judged on rows that it never
saw. Tuning reuses the wavelengths that the split chose: that can flatter a tuning score, but not
the verdict. Splits that leave out the same rows share the fit, which halves a nested CV.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nird_models.arrays import Floats, Indices, Mask
from nird_models.errors import TrainingError, UnsuitableSetting
from nird_models.pipeline import fit_pretreatment, pretreat
from nird_models.step import Predictor, TrainingSet
from nird_models.training.chains import Chain, Prefixes, choose_wavelengths, key_of, row_free_length
from nird_models.training.recipe import Method
from nird_models.training.run import GridPoint
from nird_models.training.splits import Split
from nird_models.training.workers import Workers


@dataclass(frozen=True)
class Choice:
    chain: Chain  # its selectors have chosen their wavelengths
    predictor: Predictor
    # Mean loss by chain and predictor, infinite where skipped; empty if there was no choice.
    losses: Floats
    at: tuple[int, int]
    skipped: tuple[str, ...]  # the reasons

    def grid(self, method: Method) -> tuple[GridPoint, ...]:
        """RMSE for numbers, and the Brier score for classes."""
        scores = self.losses if method.classifies else np.sqrt(self.losses)
        return tuple(
            GridPoint(
                tuple(
                    {"step": step.kind(), **step.get_params()}
                    for step in (*method.chains[chain], method.predictors[predictor])
                ),
                float(score) if np.isfinite(score) else None,
                (chain, predictor) == self.at,
            )
            for (chain, predictor), score in np.ndenumerate(scores)
        )


class _Tuned(NamedTuple):
    losses: Floats
    setting: int
    errors: tuple[TrainingError, ...]


@dataclass(eq=False)
class _Trial:
    """One chain with one grid of predictors, and the splits that need them tuned."""

    chain: Chain
    grid: list[Predictor]
    splits: set[int] = field(default_factory=set)


@dataclass
class _Fits:
    """A trial's work in hand, which never leaves the part that tunes it."""

    chain: Chain
    grid: list[Predictor]
    # The rows that each fit leaves out, and what it makes of them, by the bytes of that mask.
    masks: dict[bytes, Mask]
    predictions: dict[bytes, Floats] = field(default_factory=dict)
    errors: dict[bytes, list[TrainingError]] = field(default_factory=lambda: defaultdict(list))


def search(
    methods: Sequence[Method],
    data: TrainingSet,
    splits: Sequence[Split],
    parsimony: float,
    workers: Workers,
) -> list[list[Choice | TrainingError]]:
    """For each split and method, the choice or the reason why none can be made."""
    chains = [chain for method in methods for chain in method.chains]
    selected = workers.map(
        "choosing wavelengths",
        lambda split, data: choose_wavelengths(chains, data.rows(split.fitted)),
        splits,
        data,
    )
    trials: dict[Hashable, _Trial] = {}
    grid_keys = [key_of(method.predictors) for method in methods]

    def enter(split: int, method: int, chain: Chain | TrainingError) -> _Trial | TrainingError:
        if isinstance(chain, TrainingError):
            return chain
        grid = methods[method].predictors
        trial = trials.setdefault((key_of(chain), grid_keys[method]), _Trial(chain, grid))
        if len(grid) * len(methods[method].chains) > 1:
            trial.splits.add(split)
        return trial

    bounds = np.cumsum([0, *(len(method.chains) for method in methods)])
    offered = [[found[start:stop] for start, stop in pairwise(bounds)] for found in selected]
    entered = [
        [[enter(split, method, chain) for chain in own] for method, own in enumerate(by_method)]
        for split, by_method in enumerate(offered)
    ]
    families: dict[Hashable, list[_Trial]] = defaultdict(list)
    for trial in trials.values():
        if trial.splits:
            families[key_of(trial.chain[: row_free_length(trial.chain) + 1])].append(trial)
    tune = partial(_tune, splits=splits, parsimony=parsimony, shared=Prefixes(data))
    by_family = workers.map("searching the grid", tune, list(families.values()), data)
    tuned = {
        trial: by_split
        for family, found in zip(families.values(), by_family, strict=True)
        for trial, by_split in zip(family, found, strict=True)
    }
    return [
        [
            _choose(split, tuned, *each)
            for each in zip(methods, offered[split], entered[split], strict=True)
        ]
        for split in range(len(splits))
    ]


def _choose(
    split: int,
    tuned: dict[_Trial, dict[int, _Tuned]],
    method: Method,
    chains: list[Chain | TrainingError],
    trials: list[_Trial | TrainingError],
) -> Choice | TrainingError:
    losses = np.full((len(chains), len(method.predictors)), np.inf)
    settings, errors = [0] * len(chains), []
    for index, trial in enumerate(trials):
        if isinstance(trial, TrainingError):
            errors.append(trial)
        elif losses.size > 1:
            losses[index], settings[index], met = tuned[trial][split]
            errors += met
    for error in errors:
        if not isinstance(error, UnsuitableSetting):
            return error
    best = int(losses.min(axis=1).argmin())
    chain = chains[best]
    if isinstance(chain, TrainingError):
        return chain
    if losses.size == 1:
        losses = losses[:0]
    elif np.isinf(losses).all():
        cause = errors[0] if errors else "None gives finite predictions. Check the spectra."
        return TrainingError(f"No point of the recipe's grid suits this table. {cause}")
    reasons = tuple(dict.fromkeys(map(str, errors)))
    return Choice(chain, method.predictors[settings[best]], losses, (best, settings[best]), reasons)


def _tune(
    family: list[_Trial],
    data: TrainingSet,
    splits: Sequence[Split],
    parsimony: float,
    shared: Prefixes,
) -> list[dict[int, _Tuned]]:
    """Tune trials whose chains agree up to the first step that learns from the rows.

    Gives each trial's result by split. `shared` only saves time: an empty one gives the same.
    """

    def left_out(index: int) -> Mask:
        return splits[index].tuning | ~splits[index].fitted

    def masks(trial: _Trial) -> dict[bytes, Mask]:
        return {held.tobytes(): held for index in sorted(trial.splits) for held in left_out(index)}

    def score(fits: _Fits, index: int) -> _Tuned:
        rows, predicted, errors = [], [], []
        for scored, held in zip(splits[index].tuning, left_out(index), strict=True):
            rows.append(np.flatnonzero(scored))
            predicted.append(fits.predictions[held.tobytes()][scored[held]])
            errors += fits.errors[held.tobytes()]
        losses, setting = _simplest_near_best(
            data, np.concatenate(rows), np.concatenate(predicted), parsimony
        )
        return _Tuned(losses, setting, tuple(errors))

    in_hand = [_Fits(trial.chain, trial.grid, masks(trial)) for trial in family]
    _predict_family(in_hand, data, shared)
    return [
        {index: score(fits, index) for index in trial.splits}
        for trial, fits in zip(family, in_hand, strict=True)
    ]


def _predict_family(family: list[_Fits], data: TrainingSet, shared: Prefixes) -> None:
    chain = family[0].chain
    length = row_free_length(chain)
    try:
        # A whole chain serves this family alone, so it is not worth its memory.
        kept = min(length, max(len(chain) - 1, 0))
        treated = fit_pretreatment(chain[kept:length], shared.fit(chain[:kept])[1])[1]
    except TrainingError as error:
        for trial in family:
            _fail(trial, list(trial.masks.values()), data, error)
        return
    data = replace(treated, jobs=data.jobs, progress=data.progress)
    if length == len(chain):
        for done, trial in enumerate(family):
            _predict(trial, data.portion(done, len(family)), np.array([*trial.masks.values()]))
        return
    masks = {key: held for trial in family for key, held in trial.masks.items()}
    for done, (key, held) in enumerate(masks.items()):
        part = data.portion(done, len(masks))
        prefixes = Prefixes(part.rows(~held))
        for trial in (each for each in family if key in each.masks):
            try:
                steps, rest = prefixes.fit(trial.chain[length:])
            except TrainingError as error:
                _fail(trial, [held], data, error)
                continue
            spectra = np.empty((len(held), rest.spectra.shape[1]))
            spectra[~held], spectra[held] = rest.spectra, pretreat(steps, data.spectra[held])
            _predict(
                trial, replace(part, spectra=spectra, wavelength_nm=rest.wavelength_nm), held[None]
            )


def _predict(trial: _Fits, data: TrainingSet, held_out: Mask) -> None:
    keys = [held.tobytes() for held in held_out]
    try:
        found = trial.grid[0].predict_held_out(trial.grid, data, held_out)
        trial.predictions |= zip(keys, found, strict=True)
    except UnsuitableSetting:
        # Find the points at fault, and keep the others.
        _fail(trial, list(held_out), data, None)
        for key, held in zip(keys, held_out, strict=True):
            for index, step in enumerate(trial.grid):
                try:
                    (single,) = step.predict_held_out([step], data, held[None])
                    trial.predictions[key][:, index] = single[:, 0]
                except TrainingError as error:
                    trial.errors[key].append(error)
    except TrainingError as error:
        _fail(trial, list(held_out), data, error)


def _fail(trial: _Fits, masks: list[Mask], data: TrainingSet, error: TrainingError | None) -> None:
    classes = (len(data.classes),) if data.classes else ()
    for held in masks:
        trial.predictions[held.tobytes()] = np.full((held.sum(), len(trial.grid), *classes), np.nan)
        trial.errors[held.tobytes()] += [error] if error else []


def _simplest_near_best(
    data: TrainingSet, rows: Indices, predicted: Floats, parsimony: float
) -> tuple[Floats, int]:
    """Each setting's loss, and the first within `parsimony` standard errors of the best."""
    if data.classes:
        truth = data.y[rows, None, None] == np.arange(len(data.classes))
        squares = np.sum((predicted - truth) ** 2, axis=2)
    else:
        squares = (predicted - data.y[rows, None]) ** 2
    usable = np.isfinite(squares).all(axis=0)
    _, sample, scans = np.unique(data.group[rows], return_inverse=True, return_counts=True)
    loss = np.zeros((len(scans), len(usable)))
    np.add.at(loss, sample, np.where(usable, squares, 0))
    loss /= scans[:, None]
    mean_loss = np.where(usable, loss.mean(axis=0), np.inf)
    # Paired by sample, so that what is hard for every setting cancels.
    excess = loss - loss[:, [mean_loss.argmin()]]
    standard_error = excess.std(axis=0) / np.sqrt(max(len(loss) - 1, 1))
    near = usable & (excess.mean(axis=0) <= parsimony * standard_error)
    return mean_loss, int(np.argmax(near))
