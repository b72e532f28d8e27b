"""The successive projections algorithm: a few wavelengths that repeat each other least."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nird_models.arrays import Floats, Indices
from nird_models.errors import TrainingError, UnsuitableSetting
from nird_models.search.varying import varying_columns
from nird_models.step import Selector, TrainingSet

# The search holds the product of every pair of columns: 800 MB at this size.
MAX_COLUMNS = 10_000
# Errors this close, beside the spread of the target, are equal, and the shorter chain wins.
TIE_TOLERANCE = 1e-9


@dataclass(eq=False, repr=False)
class SuccessiveProjections(Selector):
    max_wavelengths: int = 20

    def check_settings(self) -> None:
        if self.max_wavelengths < 1:
            raise ValueError("max_wavelengths must be at least 1")

    def details(self) -> dict[str, Any]:
        return getattr(self, "_details", {})

    def select(self, data: TrainingSet) -> Indices:
        from nird_models.search.projections import score_chains

        samples = len(np.unique(data.group))
        if samples < 3:
            raise TrainingError(f"SPA needs 3 samples, but n_samples={samples}. Add more.")
        targets, varying = _targets(data), varying_columns(data.spectra)
        if len(varying) > MAX_COLUMNS:
            raise UnsuitableSetting(f"SPA takes {MAX_COLUMNS} wavelengths at most. Crop first.")
        longest = min(self.max_wavelengths, len(varying), samples - 2)
        chains, errors = score_chains(
            replace(data, spectra=data.spectra[:, varying]), targets, longest
        )
        by_length = errors.min(axis=0)
        by_length = by_length[np.isfinite(by_length)]
        if not len(by_length):
            raise TrainingError("Each wavelength varies in one sample only. Add varied samples.")
        last = int(np.argmax(by_length <= by_length.min() + TIE_TOLERANCE * targets.std()))
        self._details = {
            "search_rmse": float(by_length[last]),
            "history": [
                {"wavelengths": length, "error": float(error)}
                for length, error in enumerate(by_length, 1)
            ],
            "notes": [],
        }
        if len(by_length) < self.max_wavelengths:
            self._details["notes"] = [
                f"SPA tried at most {len(by_length)} wavelengths, not {self.max_wavelengths}: "
                f"{samples} samples of {len(varying)} varying wavelengths support no more."
            ]
        columns: Indices = varying[chains[errors[:, last].argmin(), : last + 1]]
        return columns


def _targets(data: TrainingSet) -> Floats:
    """A row for each response: the numbers, or 0 and 1 for each of three or more classes."""
    if not np.ptp(data.y):
        raise TrainingError(
            "The rows that SPA was given, which may be only one split of the table, have the same "
            "target value. Add samples that differ in it."
        )
    if len(data.classes) > 2:
        return np.asarray(data.y == np.unique(data.y)[:, None], dtype=np.float64)
    return np.asarray(data.y[None] - data.y.mean(), dtype=np.float64)
