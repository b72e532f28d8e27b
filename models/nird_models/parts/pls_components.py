"""Dayal and MacGregor's kernel algorithm for PLS on one response, in many folds at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nird_models.arrays import Floats, Mask
from nird_models.parts.principal_axes import RANK_TOLERANCE


class Components(NamedTuple):
    """Arrays of (components, folds, ...). A fold that has run out of rank has zeros."""

    rotations: Floats  # each gives scores of unit length on its fold's fitted rows
    y_loadings: Floats
    scales: Floats  # what each rotation was multiplied by, after `project` saw it


def extract(
    covariance: Floats, project: Callable[[Floats, Floats], Floats], floor: Floats, count: int
) -> Components:
    """Up to `count` components from each fold's X'y, which is (folds, points).

    `project(rotation, out)` writes X'X times each fold's rotation, and returns the squared length
    of its scores. A fold ends where that is below `floor` for a rotation of unit length.
    """
    folds, points = covariance.shape
    covariance = covariance.copy()
    rotations, loadings = np.empty((2, count, folds, points))
    y_loadings, scales = np.empty((2, count, folds))
    alive = np.ones(folds, dtype=bool)
    for index in range(count):
        rotation, loading = rotations[index], loadings[index]
        overlap = loadings[:index].swapaxes(0, 1) @ covariance[:, :, None]
        np.subtract(covariance, (overlap.mT @ rotations[:index].swapaxes(0, 1))[:, 0], rotation)
        energy = project(rotation, loading)
        size = np.maximum(np.vecdot(rotation, rotation), np.vecdot(covariance, covariance))
        alive &= energy > floor * size
        if not alive.any():
            return Components(rotations[:index], y_loadings[:index], scales[:index])
        # Scores of unit length keep each component well scaled however little of y is left.
        scales[index] = alive / np.sqrt(np.where(alive, energy, 1.0))
        rotation *= scales[index, :, None]
        loading *= scales[index, :, None]
        y_loadings[index] = np.vecdot(rotation, covariance)
        covariance -= loading * y_loadings[index, :, None]
    return Components(rotations, y_loadings, scales)


def fit_on_rows(
    spectra: Floats, y: Floats, held_out: Mask, count: int
) -> tuple[Components, Floats]:
    """The components, and each fold's held-out predictions in turn, with 0 to `count` of them.

    The spectra are never deflated or copied: a fold is a row of 0/1 weights, so two matrix
    products per component serve every fold and score its held-out rows too.
    """
    rows, points = spectra.shape
    weight = (~held_out).astype(np.float64)
    floor = RANK_TOLERANCE**2 * (weight @ np.vecdot(spectra, spectra))
    # Any shift cancels in each fold's own centring; this one only preserves precision.
    spectra = spectra - spectra.mean(axis=0)
    share = weight / weight.sum(axis=1, keepdims=True)
    means, y_means = share @ spectra, share @ y
    fold, row = np.nonzero(held_out)
    weight = np.ascontiguousarray(weight.T)
    scores, fitted_scores = np.empty((2, *weight.shape))
    held_scores = []

    def project(rotation: Floats, out: Floats) -> Floats:
        np.matmul(spectra, rotation.T, scores)
        np.subtract(scores, np.vecdot(rotation, means), scores)
        np.multiply(scores, weight, fitted_scores)
        out[:] = (spectra.T @ fitted_scores).T
        held_scores.append(scores[row, fold])
        energy: Floats = np.einsum("rf,rf->f", fitted_scores, fitted_scores)
        return energy

    covariance = (weight * (y[:, None] - y_means)).T @ spectra
    found = extract(covariance, project, floor, min(count, rows, points))
    terms = np.zeros((count + 1, len(row)))
    terms[0] = y_means[fold]
    for index, slope in enumerate(found.y_loadings * found.scales):
        terms[index + 1] = held_scores[index] * slope[fold]
    return found, terms.cumsum(axis=0).T
