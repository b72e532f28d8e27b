"""What the selectors that search with PLS share: their checks, folds and repeated runs."""

from abc import abstractmethod
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nird_models.arrays import Floats, Indices, Mask
from nird_models.errors import TrainingError
from nird_models.parts.guards import require_positive
from nird_models.parts.principal_axes import RANK_TOLERANCE
from nird_models.step import Selector, TrainingSet

MIN_SAMPLES = 3
# Leave-one-out costs in proportion to the samples, and gains little over many folds.
MAX_LEFT_OUT_SAMPLES = 160
FOLDS_OF_LARGE_TABLE = 32


class Run(NamedTuple):
    """One search: its answer, and the size and RMSECV of the set after each of its stages."""

    columns: Indices
    rmse: float
    history: list[tuple[int, float]]
    notes: tuple[str, ...] = ()

    @classmethod
    def best_of(cls, subsets: Mask, errors: Floats, notes: tuple[str, ...] = ()) -> "Run":
        """The lowest error among masks in the order found. The later one wins a tie."""
        best = len(errors) - 1 - int(np.argmin(errors[::-1]))
        sizes = np.count_nonzero(subsets, axis=1)
        history = list(zip(sizes.tolist(), errors.tolist(), strict=True))
        return cls(np.flatnonzero(subsets[best]), float(errors[best]), history, notes)


class PlsSelector(Selector):
    """Runs `search` with derived seeds, and keeps the set with the lowest RMSECV."""

    components: int
    runs: int

    @abstractmethod
    def search(self, data: TrainingSet, fold: Indices, rng: np.random.Generator) -> Run:
        """One run, on columns that vary and groups that are numbered from 0."""

    def wanted_folds(self) -> int | None:
        """None leaves out one sample at a time."""
        return None

    def check_settings(self) -> None:
        require_positive(**self.get_params())

    def details(self) -> dict[str, Any]:
        return dict(getattr(self, "_details", {}))

    def select(self, data: TrainingSet) -> Indices:
        group = np.unique(data.group, return_inverse=True)[1]
        spread = np.ptp(data.spectra, axis=0)
        varying = np.flatnonzero(spread > RANK_TOLERANCE * np.abs(data.spectra).max())
        self._require_searchable(data, int(group.max()) + 1, len(varying))
        # All runs share the folds, so that their errors can be compared.
        fold, notes = self._folds(group, data.seed)
        if constant := len(spread) - len(varying):
            notes.append(f"{self.kind()} left out constant wavelengths: {constant} of them.")
        searched = replace(
            data,
            spectra=data.spectra[:, varying],
            wavelength_nm=data.wavelength_nm[varying],
            group=group,
        )

        def report(run: int, share_done: float) -> None:
            data.progress((run + share_done) / self.runs)

        runs = [
            self.search(replace(searched, progress=partial(report, run)), fold, rng)
            for run, rng in enumerate(np.random.default_rng(data.seed).spawn(self.runs))
        ]
        best = min(runs, key=lambda run: run.rmse)
        rank = min(len(best.columns), len(fold) - int(np.bincount(fold).max()) - 1)
        if rank < self.components:
            notes.append(
                f"The chosen wavelengths and the rows allow at most {rank} "
                f"of the {self.components} components."
            )
        self._details: dict[str, Any] = {
            "search_rmse": best.rmse,
            "history": [{"wavelengths": size, "error": error} for size, error in best.history],
            "runs": [{"wavelengths": len(run.columns), "error": run.rmse} for run in runs],
            "notes": [*notes, *best.notes],
        }
        if self.runs > 1:
            chosen = varying[np.concatenate([run.columns for run in runs])]
            frequency = np.bincount(chosen, minlength=len(spread)) / self.runs
            self._details["frequency"] = frequency.tolist()
        return varying[best.columns]

    def _require_searchable(self, data: TrainingSet, samples: int, varying: int) -> None:
        if len(data.classes) > 2:
            raise TrainingError(
                f"{self.kind()} takes a number or two classes, and the target has "
                f"{len(data.classes)} classes. Keep two of them, or leave this step out."
            )
        if samples < MIN_SAMPLES:
            raise TrainingError(
                f"{self.kind()} needs {MIN_SAMPLES} independent samples to cross-validate, "
                f"and has {samples} sample{'s' * (samples > 1)}. Add samples."
            )
        if not varying or not np.ptp(data.y):
            raise TrainingError(
                f"{self.kind()} has nothing to choose by: the {samples} samples that it was "
                f"given, which may be only one split of the table, have the same "
                f"{'target' if varying else 'spectrum'}. Add samples that differ."
            )

    def _folds(self, group: Indices, seed: int) -> tuple[Indices, list[str]]:
        scans = np.bincount(group)
        samples, wanted = len(scans), self.wanted_folds()
        usual = samples if samples <= MAX_LEFT_OUT_SAMPLES else FOLDS_OF_LARGE_TABLE
        # Folds are padded to the largest, so one sample with very many scans needs fewer folds.
        folds = min(wanted or usual, samples, 8 * len(group) // int(scans.max()))
        notes = []
        if folds != (wanted or samples):
            notes.append(
                f"With {samples} samples in {len(group)} rows, {self.kind()} used {folds} folds "
                f"in place of {wanted or 'leave-one-out'}."
            )
        return (np.random.default_rng(seed).permutation(samples) % folds)[group], notes
