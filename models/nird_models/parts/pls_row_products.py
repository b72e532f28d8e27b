"""PLS hold-outs of a wide table from the products of its rows: one matrix product a component."""

import numpy as np

from nird_models.arrays import Floats, Mask
from nird_models.parts.principal_axes import RANK_TOLERANCE

# Products keep half the digits. Weaker components than this are left to the spectra themselves.
WEAKEST_SCORES = 1e-11


def predict_from_row_products(
    spectra: Floats, y: Floats, held_out: Mask, count: int
) -> Floats | None:
    """The predictions of `fit_on_rows`, or None where that is faster or more exact."""
    rows, points = spectra.shape
    # Forming the products runs about twice as fast, per operation, as using them.
    if rows * points / 2 > len(held_out) * count * (4 * points - 2 * rows):
        return None
    origin = spectra.mean(axis=0)
    centred = spectra - origin
    products = centred @ centred.T
    floor = WEAKEST_SCORES * np.trace(products) + RANK_TOLERANCE**2 * rows * (origin @ origin)

    weight = (~held_out).astype(np.float64)
    share = weight / weight.sum(axis=1, keepdims=True)
    y_means = share @ y
    residual = weight * (y - y_means[:, None])
    fold, row = np.nonzero(held_out)
    # Held-out rows are carried along in each fold's scores, but weigh nothing in any sum.
    basis = np.empty((len(weight), count, rows))
    terms = np.empty((count + 1, len(row)))
    terms[0] = y_means[fold]
    for index in range(count):
        # A trace of the mean would be magnified in the held-out rows.
        residual -= weight * np.vecdot(residual, share)[:, None]
        scores = np.ascontiguousarray((products @ residual.T).T)
        scores -= np.vecdot(scores, share)[:, None]
        earlier = basis[:, :index]
        scores -= ((earlier @ (scores * weight)[:, :, None]).mT @ earlier)[:, 0]
        fitted_scores = scores * weight
        energy = np.vecdot(fitted_scores, fitted_scores)
        if not np.all(energy > floor**2 * np.vecdot(residual, residual)):
            return None
        slope = np.vecdot(fitted_scores, residual) / energy
        residual -= fitted_scores * slope[:, None]
        terms[index + 1] = scores[fold, row] * slope[fold]
        np.multiply(scores, energy[:, None] ** -0.5, basis[:, index])
    return terms.cumsum(axis=0).T
