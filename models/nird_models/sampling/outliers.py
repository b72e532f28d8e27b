"""Rows that lie far from the rest, by Mahalanobis distance on principal components."""

import numpy as np

from nird_models.arrays import Floats, Mask
from nird_models.errors import TrainingError
from nird_models.score_space import MAX_PRINCIPAL_COMPONENTS

# A component this small beside the spectra themselves is rounding error.
RANK_TOLERANCE = 1e-11


def mahalanobis_outliers(
    spectra: Floats, variance: float = 0.99, confidence: float = 0.999
) -> Mask:
    """True where a row is farther out than the share `confidence` of normal rows would be.

    The components explain the share `variance`, but number at most 20, or a third of the rows.
    """
    from scipy.special import betaincinv

    if not (0 < variance <= 1 and 0 < confidence < 1):
        raise ValueError("variance and confidence must lie between 0 and 1")
    if not np.isfinite(spectra).all():
        raise TrainingError("Some spectra hold NaN or infinity. Remove those rows.")
    rows = len(spectra)
    if rows < 3:
        return np.zeros(rows, dtype=bool)
    scores, singular, _ = np.linalg.svd(spectra - spectra.mean(axis=0), full_matrices=False)
    rank = int(np.sum(singular > RANK_TOLERANCE * np.linalg.norm(spectra)))
    if not rank:
        return np.zeros(rows, dtype=bool)
    explained = np.cumsum(singular**2)
    enough = int(np.searchsorted(explained, variance * explained[-1])) + 1
    count = min(enough, rank, MAX_PRINCIPAL_COMPONENTS, rows // 3)
    # For a row that helped to fit the components, D^2 n / (n - 1)^2 follows a beta distribution.
    scaled = np.sum(scores[:, :count] ** 2, axis=1) * rows / (rows - 1)
    return np.asarray(scaled > betaincinv(count / 2, (rows - count - 1) / 2, confidence))
