"""Kennard-Stone and SPXY: rows that span a table, each as far as can be from those before it."""

import numpy as np

from nird_models.arrays import Floats, Indices
from nird_models.errors import TrainingError, UnsuitableSetting


def kennard_stone(points: Floats, count: int) -> Indices:
    """`count` rows in order of choice, from the two farthest apart. Ties go to the earlier row."""
    return spxy(points, np.zeros(len(points)), count)


def spxy(spectra: Floats, y: Floats, count: int) -> Indices:
    """Kennard-Stone on dx / max(dx) + dy / max(dy). A part that never varies counts as 0."""
    from nird_models.sampling.max_min import choose_rows

    spectra, y = np.ascontiguousarray(spectra, np.float64), np.asarray(y, np.float64)
    if spectra.ndim != 2 or y.shape != spectra.shape[:1]:
        raise ValueError("Give a table with a row for each sample, and one value for each row.")
    if not 0 <= count <= len(y):
        raise UnsuitableSetting(f"{count} of {len(y)} rows cannot be chosen. Ask for 0 to all.")
    if not (np.isfinite(spectra).all() and np.isfinite(y).all()):
        raise TrainingError("Some rows hold NaN or infinity. Remove them before splitting.")
    if count == 0 or len(y) == 1:
        return np.arange(count)
    return choose_rows(spectra, y, count)
