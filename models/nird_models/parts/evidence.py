"""Tuning a Gaussian process's kernel by the evidence: the likelihood of the laboratory values."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import LinAlgError, cholesky
from scipy.linalg.lapack import dpotri
from scipy.optimize import minimize

from nird_models.arrays import Floats, Indices
from nird_models.parts.matern import distances_from

EVALUATIONS = 20
OFFSET_VARIANCE = 100.0
# Priors on the logarithms of the linear and curved variances and of the squared rate.
_USUAL, _SPREAD = (4.0, 2.0, -1.0), (4.0, 4.0, 2.0)
_BAND_SPREAD = 2.0
_NEIGHBOUR_CORRELATION = 0.6  # an absorption band seldom ends where one of ours does
_LOG_RANGE = (-12.0, 14.0)


@dataclass(frozen=True)
class Kernel:
    """linear x.x' + curved matern(rate |x - x'|) + 1 for the noise, on weighted columns."""

    linear: float
    curved: float
    rate: float
    column_weights: Floats  # on the variance of each column


def tune(
    features: Floats, y: Floats, band: Indices, curved: bool, must_stop: Callable[[], bool]
) -> Kernel:
    """`features` have unit total variance, and `y` unit variance. Each band gets one weight."""
    bands = int(band.max()) + 1
    start = np.concatenate([_USUAL, np.zeros(bands)])
    prior = np.diag(np.concatenate([np.square(_SPREAD), np.zeros(bands)]))
    apart = np.abs(np.subtract.outer(np.arange(bands), np.arange(bands)))
    prior[3:, 3:] = _BAND_SPREAD**2 * _NEIGHBOUR_CORRELATION**apart
    precision = np.linalg.inv(prior)
    best_cost, best = np.inf, start

    def kernel_at(logs: Floats) -> Kernel:
        linear, bent, squared_rate = np.exp(logs[:3]).tolist()
        return Kernel(linear, bent * curved, squared_rate**0.5, np.exp(logs[3:])[band])

    def cost(logs: Floats) -> tuple[float, Floats]:
        nonlocal best_cost, best
        if must_stop():
            raise StopIteration
        value, by_scale, by_column = negative_log_evidence(kernel_at(logs), features, y)
        pull = precision @ (logs - start)
        value += float(pull @ (logs - start)) / 2
        if value < best_cost:
            best_cost, best = value, logs.copy()
        return value, np.concatenate([by_scale, np.bincount(band, by_column)]) + pull

    limits = {"maxfun": EVALUATIONS, "maxiter": EVALUATIONS, "ftol": 1e-5}
    try:
        minimize(cost, start, jac=True, bounds=[_LOG_RANGE] * len(start), options=limits)
    except (StopIteration, LinAlgError):  # out of time, or a step too bold: keep the best so far
        return kernel_at(best)
    return kernel_at(best)


def negative_log_evidence(
    kernel: Kernel, features: Floats, y: Floats
) -> tuple[float, Floats, Floats]:
    """With the overall scale at its best value, and less a constant.

    Also its gradient by the logarithms of (linear, curved, rate squared) and of each column weight.
    """
    rows = len(y)
    weighted = features * np.sqrt(kernel.column_weights)
    products = weighted @ weighted.T
    covariance = kernel.linear * products + OFFSET_VARIANCE
    if kernel.curved:
        norms = products.diagonal()
        distance = kernel.rate * distances_from(products.copy(), norms, norms)
        decay = kernel.curved * np.exp(-distance)
        bent = decay * (1 + distance)
        covariance += bent
    covariance.flat[:: rows + 1] += 1
    # LAPACK works in place on the transpose, and leaves zeros in one triangle of the inverse.
    root = cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False)
    half_log_determinant = np.log(root.diagonal()).sum()
    triangle = dpotri(root, lower=True, overwrite_c=True)[0].T
    inverse = np.ascontiguousarray(triangle + triangle.T)
    inverse.flat[:: rows + 1] /= 2
    solved = inverse @ y
    misfit = y @ solved

    by_covariance = inverse
    by_covariance -= np.outer(solved, solved * (rows / misfit))
    by_covariance /= 2
    by_products = kernel.linear * by_covariance
    by_scale = np.array([np.vdot(by_products, products), 0, 0])
    if kernel.curved:
        by_scale[1] = np.vdot(by_covariance, bent)
        decay *= by_covariance
        by_scale[2] = -np.vdot(decay, distance**2) / 2
        decay.flat[:: rows + 1] -= decay.sum(axis=1)
        by_products += kernel.rate**2 * decay
    by_column = np.einsum("ij,ij->j", by_products @ weighted, weighted)
    return float(rows * np.log(misfit) / 2 + half_log_determinant), by_scale, by_column
