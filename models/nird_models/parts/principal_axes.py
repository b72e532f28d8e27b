"""The singular value decomposition of centred spectra, cut at their rank."""

from typing import NamedTuple

import numpy as np

from nird_models.arrays import Floats
from nird_models.errors import TrainingError

# A direction this small beside the spectra themselves is rounding error.
RANK_TOLERANCE = 1e-11


class PrincipalAxes(NamedTuple):
    mean: Floats
    scores: Floats  # (rows, rank)
    energy: Floats  # each column of scores' sum of squares
    directions: Floats  # (points, rank)


def principal_axes(spectra: Floats) -> PrincipalAxes:
    mean = spectra.mean(axis=0)
    directions, singular, basis = np.linalg.svd((spectra - mean).T, full_matrices=False)
    rank = int(np.sum(singular > RANK_TOLERANCE * np.linalg.norm(spectra)))
    signs = peak_signs(directions[:, :rank])
    scores = basis[:rank].T * singular[:rank] * signs
    return PrincipalAxes(mean, scores, singular[:rank] ** 2, directions[:, :rank] * signs)


def varying_axes(spectra: Floats) -> PrincipalAxes:
    """The same, for a step that needs at least one."""
    axes = principal_axes(spectra)
    if not axes.energy.size:
        raise TrainingError(
            "The spectra are all alike, as if from 1 sample, so there is nothing to reduce. "
            "Add samples that differ."
        )
    return axes


def peak_signs(columns: Floats) -> Floats:
    """The signs that turn each column's largest entry positive, whatever LAPACK chose."""
    signs: Floats = np.sign(columns[abs(columns).argmax(axis=0), np.arange(columns.shape[1])])
    return signs
