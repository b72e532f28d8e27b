"""Probabilities for methods that give only a decision value for each class.

They follow softmax(sharpness x decisions). One positive number cannot reorder the classes, so the
likeliest class is always the method's own choice. It is fitted to decisions on samples that the
deciding model had not seen, because those on its own training rows are far too sure.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from nird_models.arrays import Floats, Indices, Mask
from nird_models.parts.guards import class_count
from nird_models.parts.shared_fit import SharedFit, blank_copies
from nird_models.step import Classifier, TrainingSet

INNER_FOLDS = 5
SHARPNESS_RANGE = (1e-4, 1e6)
BISECTIONS = 24
LOWEST_LOG_ODDS = -100.0  # as good as nothing, and an underflow is slow


@dataclass(eq=False, repr=False)
class CalibratedClassifier(SharedFit, Classifier):
    class_count_: int = field(init=False)
    present_: Indices = field(init=False)  # the classes that had training rows
    sharpness_: float = field(init=False)
    samples_: int = field(init=False)

    @classmethod
    @abstractmethod
    def learn_rules(cls, grid: Sequence[Self], data: TrainingSet) -> None:
        """Set what `decide` needs in each step. Every one of `data.classes` has rows."""

    @abstractmethod
    def decide(self, spectra: Floats) -> Floats:
        """(rows, classes present), highest for the class chosen."""

    @classmethod
    def learn_together(cls, grid: Sequence[Self], data: TrainingSet) -> None:
        cls._learn_present(grid, data)
        decisions = np.full((len(grid), len(data.y), len(data.classes)), -np.inf)
        for held in inner_folds(data):
            copies, spectra = blank_copies(grid, data), data.spectra[held]
            cls._learn_present(copies, data.rows(~held))
            for found, step in zip(decisions, copies, strict=True):
                found[np.ix_(held, step.present_)] = step.decide(spectra)
        for step, sharpness in zip(grid, fit_sharpness(decisions, data), strict=True):
            step.sharpness_, step.samples_ = float(sharpness), len(np.unique(data.group))

    @classmethod
    def _learn_present(cls, grid: Sequence[Self], data: TrainingSet) -> None:
        count = class_count(cls.kind(), data)
        present, y = np.unique(data.y.astype(np.intp), return_inverse=True)
        for step in grid:
            step.class_count_, step.present_ = count, present
        names = tuple(data.classes[index] for index in present)
        cls.learn_rules(grid, replace(data, y=y.astype(np.float64), classes=names))

    def prepare(self) -> None:
        edges = np.concatenate([[-1], self.present_, [self.class_count_]])
        if min(len(self.present_), *np.diff(edges), self.sharpness_, self.samples_) <= 0:
            raise ValueError("the classes or the sharpness of the classifier are impossible")

    def apply(self, spectra: Floats) -> Floats:
        probabilities = np.zeros((len(spectra), self.class_count_))
        decisions = self.sharpness_ * self.decide(spectra)
        probabilities[:, self.present_] = class_shares(decisions, self.samples_)
        return probabilities


def class_shares(decisions: Floats, samples: int) -> Floats:
    """From sharpened decisions, whose last axis is the classes that had training rows."""
    shares: Floats = np.exp(decisions - decisions.max(axis=-1, keepdims=True))
    shares /= shares.sum(axis=-1, keepdims=True)
    # So many samples cannot prove an error rarer than about one in that many.
    shares += (1 / shares.shape[-1] - shares) / (samples + 1)
    return shares


def inner_folds(data: TrainingSet) -> Mask:
    """Stratified, with a sample's scans together. A lone sample gives none."""
    from nird_models.sampling import stratified_folds

    folds = min(INNER_FOLDS, len(np.unique(data.group)))
    if folds < 2:
        return np.zeros((0, len(data.y)), dtype=bool)
    return stratified_folds(data.group, data.y, folds, 1, data.seed)


def fit_sharpness(decisions: Floats, data: TrainingSet) -> Floats:
    """For each of (settings, rows, classes), the sharpness of least cross-entropy.

    Minus infinity marks a class that the row's fold had no model for. As in Platt's method, each of
    a class's n samples counts as mistaken with weight 1 / (n + 2), so that a perfect score has a
    finite sharpness. That makes about two mistakes in all, and n is scaled to keep it so for more
    classes, since they share one sharpness. The margin is cut to the lower quartile for this: else
    one class that lies far from the rest would blunt every decision.
    """
    y = data.y.astype(np.intp)
    _, first, sample, scans = np.unique(
        data.group, return_index=True, return_inverse=True, return_counts=True
    )
    sizes = np.bincount(y[first], minlength=len(data.classes))
    doubt = 1 / (sizes[y] * np.count_nonzero(sizes) / 2 + 2)
    own = y[:, None] == np.arange(len(data.classes))
    known = np.isfinite(decisions[0])
    rows = known[own] & (known.sum(axis=1) > 1)
    if not rows.any():
        return np.full(len(decisions), SHARPNESS_RANGE[0])
    decisions, own, weight = decisions[:, rows], own[rows], 1 / scans[sample[rows]]
    finite = np.where(known[rows], decisions, 0)
    margin = decisions[:, own] - np.where(own, -np.inf, decisions).max(axis=2)
    narrow = np.quantile(abs(margin), 0.25, axis=1, keepdims=True)
    wanted = (decisions[:, own] - doubt[rows] * margin.clip(-narrow, narrow)) @ weight
    # Classes come before rows from here, because NumPy sums a short last axis slowly.
    behind = np.ascontiguousarray((decisions - decisions.max(axis=2, keepdims=True)).mT)
    finite = np.ascontiguousarray(finite.mT)
    # The loss is convex, and its slope is the expected decision less the wanted one.
    low, high = (np.full(len(decisions), end) for end in SHARPNESS_RANGE)
    for _ in range(BISECTIONS):
        middle = np.sqrt(low * high)
        odds = np.exp(np.maximum(middle[:, None, None] * behind, LOWEST_LOG_ODDS))
        expected = (np.einsum("scr,scr->sr", finite, odds) / odds.sum(axis=1)) @ weight
        low, high = np.where(expected < wanted, (middle, high), (low, middle))
    return low
