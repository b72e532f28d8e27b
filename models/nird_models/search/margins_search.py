"""Margin influence analysis from start to end, with the searches for its settings."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.stats import rankdata

from nird_models.arrays import Floats, Indices, Mask
from nird_models.errors import TrainingError
from nird_models.sampling import stratified_folds
from nird_models.search.margins import Influence, draw_subsets, fit_svms, margins_of
from nird_models.search.varying import varies, varying_columns
from nird_models.step import TrainingSet

FOLDS = 5
TUNED_VARIABLES = (10, 20, 30, 40, 50)
TUNED_COSTS = np.arange(1.0, 13.0)
EVERY_COUNT_UP_TO = 50  # beyond it, the counts that are ranked grow by a twentieth
SHOWN_COLUMNS = 2  # at each end of the ranking
SHOWN_MARGINS = 500


@dataclass
class MarginSearch:
    """One run. `variables` and `cost` end as those used, and `details` is for the report."""

    subsets: int
    variables: int
    cost: float
    alpha: float
    rank: bool
    tune: bool
    details: dict[str, Any] = field(default_factory=lambda: {"notes": [], "history": []})

    def run(self, data: TrainingSet) -> Indices:
        _require_two_classes(data)
        varying = varying_columns(data.spectra)
        if constant := data.spectra.shape[1] - len(varying):
            self._note(f"MIA left out {constant} wavelengths that never vary.")
        if len(varying) == 1:
            self.variables = 1
            return varying
        tuning = 0.98 if self.tune else 0.0
        ranking = 1 - 0.1 * (1 - tuning) if self.rank else 1.0
        data = replace(data, spectra=data.spectra[:, varying])
        if self.tune:
            self._tune(_stage(data, 0, tuning))
        if self.variables >= len(varying):
            self._note(
                f"MIA drew {len(varying) // 2} wavelengths at a time, as "
                f"{self.variables} would leave out none of the {len(varying)}."
            )
            self.variables = len(varying) // 2
        kept = self._analyse(_stage(data, tuning, ranking), varying)
        if not len(kept):
            self._note(
                "No wavelength widened the margin significantly, so MIA kept them all. "
                "More subsets make its test more sensitive."
            )
            return varying
        return varying[self._best_count(_stage(data, ranking, 1), kept) if self.rank else kept]

    def _note(self, sentence: str) -> None:
        self.details["notes"].append(sentence)

    def _fit_population(
        self, data: TrainingSet, variables: int, costs: Floats
    ) -> tuple[Indices, Floats, Floats]:
        subsets = draw_subsets(data.spectra.shape[1], variables, self.subsets, data.seed)
        scaled = _autoscale(data.spectra, data.spectra)
        fits, losses = fit_svms(scaled, 2 * data.y - 1, subsets, costs, data.jobs, data.progress)
        return subsets, margins_of(fits).T, losses.T

    def _analyse(self, data: TrainingSet, varying: Indices) -> Indices:
        costs = np.array([self.cost], dtype=float)
        subsets, (margins,), (losses,) = self._fit_population(data, self.variables, costs)
        influence = Influence.of(margins, subsets, len(varying))
        if flat := np.count_nonzero(margins == 0):
            self._note(
                f"{flat} of MIA's {self.subsets} SVMs put every row in one class. "
                "Their margins count as 0."
            )
        if np.dot(rankdata(margins) - (len(margins) + 1) / 2, losses.round(6)) > 0:
            self._note(
                "The classes overlap so much that MIA's wider margins came from worse fits. "
                "It may have dropped informative wavelengths: compare with the full spectrum."
            )
        order = np.argsort(-influence.z, kind="stable")
        shown = dict.fromkeys([*order[:SHOWN_COLUMNS], *order[-SHOWN_COLUMNS:]])
        self.details["margins"] = [
            {
                "column": int(varying[column]),
                "with": _thin(margins[inside]),
                "without": _thin(margins[~inside]),
            }
            for column in shown
            if (inside := (subsets == column).any(axis=1)).any() and not inside.all()
        ]
        return influence.significant(self.alpha)

    def _best_count(self, data: TrainingSet, ranked: Indices) -> Indices:
        counts = [1]
        while counts[-1] < len(ranked):
            growth = 1 if counts[-1] < EVERY_COUNT_UP_TO else counts[-1] // 20
            counts.append(min(counts[-1] + growth, len(ranked)))
        scores = np.zeros((len(counts), 2))
        for held, progress in _folds(data):
            for index, count in enumerate(counts):
                scores[index] += _held_out_score(data, held, ranked[:count], self.cost)
                progress((index + 1) / len(counts))
        self.details["history"] = [
            {"wavelengths": count, "error": float(wrong / len(data.y))}
            for count, (wrong, _) in zip(counts, scores, strict=True)
        ]
        return ranked[: counts[_best(scores)]]

    def _tune(self, data: TrainingSet) -> None:
        """Each fold runs the whole analysis without its rows, for every point of the grid."""
        columns = data.spectra.shape[1]
        sizes = [size for size in TUNED_VARIABLES if size < columns] or [columns // 2]
        if len(sizes) < len(TUNED_VARIABLES):
            self._note(f"With {columns} wavelengths, MIA tried drawing at most {sizes[-1]}.")
        scores = np.zeros((len(sizes), len(TUNED_COSTS), 2))
        ends = np.cumsum([0, *sizes]) / sum(sizes)
        for held, progress in _folds(data):
            rest = replace(data.rows(~held), progress=progress)
            for index, size in enumerate(sizes):
                stage = _stage(rest, ends[index], ends[index + 1])
                subsets, margins, _ = self._fit_population(stage, size, TUNED_COSTS)
                for level, cost in enumerate(TUNED_COSTS):
                    kept = Influence.of(margins[level], subsets, columns).significant(self.alpha)
                    kept = kept if len(kept) else np.arange(columns)
                    scores[index, level] += _held_out_score(data, held, kept, cost)
                    stage.progress(1.0)
        grid = [(size, float(cost)) for size in sizes for cost in TUNED_COSTS]
        by_point = scores.reshape(-1, 2)
        self.variables, self.cost = grid[_best(by_point)]
        self.details["tuning"] = [
            {"variables": size, "cost": cost, "error": float(wrong / len(data.y))}
            for (size, cost), (wrong, _) in zip(grid, by_point, strict=True)
        ]


def _require_two_classes(data: TrainingSet) -> None:
    if not data.classes:
        raise TrainingError("MIA needs two classes, not numbers. Use a column of text, or SPA.")
    if len(data.classes) > 2:
        raise TrainingError(
            f"MIA needs two classes, but there are {len(data.classes)}. Keep two, or use SPA."
        )
    if not np.ptp(data.y):
        raise TrainingError("MIA needs two classes, but has one class. Add samples of another.")


def _stage(data: TrainingSet, start: float, stop: float) -> TrainingSet:
    return replace(data, progress=lambda share: data.progress(start + share * (stop - start)))


def _folds(data: TrainingSet) -> Iterator[tuple[Mask, Callable[[float], None]]]:
    count = min(FOLDS, len(np.unique(data.group)))
    folds = stratified_folds(data.group, data.y, max(count, 2), 1, data.seed)
    if any(np.ptp(data.y[~held]) == 0 for held in folds):
        raise TrainingError(
            "MIA's cross-validation needs two samples of each class. "
            "Add samples, or turn off `rank` and `tune`."
        )
    for index, held in enumerate(folds):
        yield held, _stage(data, index / count, (index + 1) / count).progress


def _autoscale(spectra: Floats, training: Floats) -> Floats:
    spread = np.where(varies(training), training.std(axis=0, ddof=1), np.inf)
    return np.asarray((spectra - training.mean(axis=0)) / spread)


def _held_out_score(data: TrainingSet, held: Mask, columns: Indices, cost: float) -> Floats:
    """The mistakes and the hinge loss, on the held rows, of an SVM fitted on the others."""
    spectra, sign = data.spectra[:, columns], 2 * data.y - 1
    scaled = _autoscale(spectra, spectra[~held])
    if len(columns) > np.count_nonzero(~held):
        # The weights lie in the span of the rows, and a rotation into it changes no answer.
        scaled = scaled @ np.linalg.qr(scaled[~held].T)[0]
    everything, costs = np.arange(scaled.shape[1])[None], np.array([cost], dtype=float)
    ((fit,),), _ = fit_svms(scaled[~held], sign[~held], everything, costs, 1, lambda _: None)
    side = sign[held] * (scaled[held] @ fit[:-1] + fit[-1])
    return np.array([np.sum(side <= 0), np.maximum(1 - side, 0).sum()])


def _best(scores: Floats) -> int:
    """The fewest mistakes. Counts often tie, so then the least hinge loss, and then the first."""
    return int(np.lexsort((scores[:, 1].round(4), scores[:, 0]))[0])


def _thin(margins: Floats) -> list[float]:
    """Evenly spaced order statistics, which keep the shape of the distribution."""
    count = min(len(margins), SHOWN_MARGINS)
    places = (np.arange(count) + 0.5) * len(margins) / count
    return [float(each) for each in np.sort(margins)[places.astype(int)]]
