"""Seeded splits that never separate the scans of one sample. True marks a held-out row."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nird_models.arrays import Indices, Mask
from nird_models.errors import TrainingError, UnsuitableSetting


def random_splits(
    group: Indices, held_share: float, repeats: int, seed: int, strata: NDArray[Any] | None = None
) -> Mask:
    """(repeats, rows). Each stratum gives its share of the samples, but never its last one."""
    if not 0 < held_share < 1 or repeats < 1:
        raise ValueError("the held-out share must lie between 0 and 1, with at least one repeat")
    sample, stratum = _samples(group, strata)
    sizes = np.bincount(stratum)
    if sizes.max() < 2:
        raise TrainingError("No sample can be held out, as none would stand in for it. Add more.")
    total = np.clip(round(held_share * len(stratum)), 1, len(stratum) - len(sizes))
    quota = np.minimum((held_share * sizes).astype(np.intp), sizes - 1)
    while quota.sum() < total:
        shortfall = np.where(quota < sizes - 1, held_share * sizes - quota, -np.inf)
        quota[shortfall.argmax()] += 1
    stop = np.cumsum(sizes) - sizes + quota
    return np.array(_places(stratum, repeats, seed) < stop[stratum])[:, sample]


def stratified_folds(
    group: Indices, strata: NDArray[Any] | None, folds: int, repeats: int, seed: int
) -> Mask:
    """(repeats * folds, rows), a repeat's folds together. Each stratum is dealt out evenly."""
    if folds < 2 or repeats < 1:
        raise ValueError("cross-validation needs at least two folds and one repeat")
    sample, stratum = _samples(group, strata)
    if len(stratum) < folds:
        raise UnsuitableSetting(
            f"{folds} folds need as many samples, but n_samples={len(stratum)}. "
            "Add samples or use fewer folds."
        )
    fold = _places(stratum, repeats, seed)[:, None, sample] % folds
    held_out: Mask = fold == np.arange(folds)[:, None]
    return held_out.reshape(repeats * folds, len(sample))


def _samples(group: Indices, strata: NDArray[Any] | None) -> tuple[Indices, Indices]:
    """Each row's sample, and each sample's stratum, which is that of its first row."""
    _, first_row, sample = np.unique(group, return_index=True, return_inverse=True)
    if strata is None:
        return sample, np.zeros(len(first_row), dtype=np.intp)
    return sample, np.unique(np.asarray(strata)[first_row], return_inverse=True)[1]


def _places(stratum: Indices, repeats: int, seed: int) -> Indices:
    """Each sample's place in a queue that is sorted by stratum and shuffled within it."""
    lots = np.random.default_rng(seed).random((repeats, len(stratum)))
    return np.argsort(np.argsort(stratum + lots / 2, axis=1), axis=1)
