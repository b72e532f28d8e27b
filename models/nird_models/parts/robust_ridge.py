"""Ridge regression with a unit penalty that gives little weight to gross errors in y."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular

from nird_models.arrays import Floats, Indices
from nird_models.sampling import sample_means

GROSS_SD = 3.0
_MAD_TO_SD = 1.4826


class Fit(NamedTuple):
    coefficients: Floats
    held_out: Floats  # each row's prediction with its sample left out and every weight still 1


def robust_ridge(features: Floats, y: Floats, group: Indices) -> Fit:
    """A sample's replicates together count as one observation of unit noise."""
    _, sample, scans = np.unique(group, return_inverse=True, return_counts=True)
    scale = 1 / np.sqrt(scans[sample])
    features *= scale[:, None]
    y = y * scale
    gram = features.T @ features
    gram.flat[:: len(gram) + 1] += 1
    root = np.linalg.cholesky(gram)
    whitened = solve_triangular(root, features.T, lower=True, check_finite=False).T
    residual = y - whitened @ (y @ whitened)

    unexplained = np.maximum(1 - np.vecdot(whitened, whitened), 1e-12)
    error = residual / unexplained
    members = np.split(np.argsort(sample, kind="stable"), np.cumsum(scans)[:-1])
    for rows in (each for each in members if len(each) > 1):
        error[rows] = np.linalg.solve(
            np.eye(len(rows)) - whitened[rows] @ whitened[rows].T, residual[rows]
        )

    # A sample too far off gets just the extra noise that would make its error an ordinary one.
    surprise = sample_means(error * np.sqrt(unexplained) / scale, sample)
    usual = _MAD_TO_SD * np.median(np.abs(surprise)) or np.inf
    excess = np.maximum((surprise[sample] / (GROSS_SD * usual)) ** 2 - 1, 0)
    weight = 1 / (1 + excess / unexplained)
    lessened = features[weight < 1] * np.sqrt(1 - weight[weight < 1, None])
    gram -= lessened.T @ lessened
    coefficients = cho_solve(cho_factor(gram, check_finite=False), (weight * y) @ features)
    return Fit(coefficients, (y - error) / scale)
