"""Choosing the correction by cross-validation over the pairs.

A correction is judged by how closely the model's answers for the new instrument's single scans
follow its answers on the primary one, so no laboratory values are needed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nird_models.arrays import Floats, Indices
from nird_models.calibration import Calibration
from nird_models.classification import Classification
from nird_models.errors import TrainingError
from nird_models.pipeline import pretreat
from nird_models.sampling import sample_means
from nird_models.training.folds import assign_folds
from nird_models.transfer.corrections import Correction, Direct, Offset, Piecewise
from nird_models.transfer.pairs import Pairs

METHODS = ("auto", "slope-bias", "ds", "pds")
FOLDS = 10
DS_FACTORS = (1, 2, 3, 5, 8, 12)
PDS_WINDOWS = ((0, 1), (2, 1), (2, 2), (5, 1), (5, 2), (5, 3), (12, 1), (12, 2), (12, 3))


@dataclass(frozen=True)
class Candidate:
    method: str
    settings: dict[str, Any]

    def fit(self, secondary: Floats, primary: Floats) -> Correction:
        if self.method == "slope-bias":
            return Offset.fit(secondary, primary)
        if self.method == "ds":
            return Direct.fit(secondary, primary, **self.settings)
        return Piecewise.fit(secondary, primary, **self.settings)

    def line(self, found: Floats, wanted: Floats) -> tuple[float, float]:
        """The slope and bias that take a numeric target's values from `found` to `wanted`."""
        if self.method != "slope-bias":
            return 1.0, 0.0
        spread = found - found.mean()
        covariance = np.vdot(spread, wanted)
        fits_slope = self.settings["slope"] and covariance > 0
        slope = float(covariance / np.vdot(spread, spread)) if fits_slope else 1.0
        return slope, float(np.mean(wanted - slope * found))


@dataclass(frozen=True)
class Choice:
    candidate: Candidate
    held_out: Floats  # each single scan, corrected without its sample
    errors: Floats  # for each target, the root mean square departure from the primary's answer
    tried: list[dict[str, Any]]


def candidates(method: str, pairs: int, has_classes: bool) -> list[Candidate]:
    if method not in METHODS:
        raise TrainingError(f"Unknown method {method!r}. Use one of: {', '.join(METHODS)}.")
    if method == "slope-bias" and has_classes:
        raise TrainingError("A class has no slope or bias. Use the method auto, ds or pds.")
    every = [
        *(Candidate("slope-bias", {"slope": each}) for each in (False, True) if not has_classes),
        *(Candidate("ds", {"factors": each}) for each in DS_FACTORS if each <= pairs // 2),
        *(Candidate("pds", {"half_width": half, "factors": each}) for half, each in PDS_WINDOWS),
    ]
    return [each for each in every if method in ("auto", each.method)]


def answers(target: Calibration | Classification, spectra: Floats) -> Floats:
    """A row of numbers for each spectrum: its value, or its place among the classes."""
    if isinstance(target, Calibration):
        return target.pipeline.measure(spectra)[0][:, None]
    # Probabilities are mostly 0 or 1, and would not tell a fair correction from a good one.
    return pretreat(target.pipeline.pretreatment, spectra) @ target.centres.projection


def search(
    targets: Sequence[Calibration | Classification], pairs: Pairs, grid: Sequence[Candidate]
) -> Choice:
    fold = assign_folds(np.arange(len(pairs.ids)), min(FOLDS, len(pairs.ids)), seed=0)
    wanted = [answers(target, pairs.primary) for target in targets]
    trials = [_trial(each, targets, pairs, fold, wanted) for each in grid]
    squares = np.array(trials)  # candidates x samples x targets
    squares[~np.isfinite(squares).all(axis=(1, 2))] = np.inf
    best = _best(squares)
    # The best score is partly luck, so each sample is also judged by the choice of the others.
    nested = [squares[_best(np.delete(squares, at, axis=1)), at] for at in range(len(fold))]
    errors = np.sqrt(np.maximum(np.mean(nested, axis=0), squares[best].mean(axis=0)))
    spreads = np.sqrt([each.var(axis=0, ddof=1).mean() for each in wanted])
    if not (np.isfinite(errors).all() and (errors < spreads).any()):
        raise TrainingError(
            "No correction follows the primary instrument's results better than their mean does. "
            "Check that each ID is the same sample in both files, and that the samples span the "
            "model's range. If so, train a model on the new instrument instead."
        )
    names = [target.name for target in targets]
    tried = [
        {"method": each.method, **each.settings, "errors": dict(zip(names, found, strict=True))}
        for each, found in zip(grid, np.sqrt(squares.mean(axis=1)).tolist(), strict=True)
        if np.isfinite(found).all()
    ]
    return Choice(grid[best], _held_out(grid[best], pairs, fold), errors, tried)


def _best(squares: Floats) -> int:
    """By the geometric mean over the targets, whose units differ."""
    return int(np.log(squares.mean(axis=1) + np.finfo(float).tiny).sum(axis=1).argmin())


def _held_out(candidate: Candidate, pairs: Pairs, fold: Indices) -> Floats:
    corrected = np.empty_like(pairs.scans)
    for each in np.unique(fold):
        correction = candidate.fit(pairs.secondary[fold != each], pairs.primary[fold != each])
        held = fold[pairs.sample_of_scan] == each
        corrected[held] = correction.apply(pairs.scans[held])
    return corrected


def _trial(
    candidate: Candidate,
    targets: Sequence[Calibration | Classification],
    pairs: Pairs,
    fold: Indices,
    wanted: Sequence[Floats],
) -> Floats:
    """The mean squared error of each held-out sample's scans, for each target."""
    squares = np.empty((len(pairs.scans), len(targets)))
    for each in np.unique(fold):
        rest, held = fold != each, fold[pairs.sample_of_scan] == each
        correction = candidate.fit(pairs.secondary[rest], pairs.primary[rest])
        for at, target in enumerate(targets):
            found = answers(target, correction.apply(pairs.scans[held]))
            if candidate.method == "slope-bias":
                fitted = answers(target, correction.apply(pairs.secondary[rest]))
                slope, bias = candidate.line(fitted, wanted[at][rest])
                found = slope * found + bias
            squares[held, at] = np.mean((found - wanted[at][pairs.sample_of_scan[held]]) ** 2, 1)
    return sample_means(squares, pairs.sample_of_scan)
