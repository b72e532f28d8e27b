"""PLS hold-outs of a tall table from its cross-products, which are formed only once.

Rows that every hold-out treats alike make a block. A fit's cross-products are the table's less
those of its held-out blocks, so overlapping hold-outs share all the work that grows with rows.
"""

import numpy as np

from nird_models.arrays import Floats, Indices, Mask
from nird_models.parts.pls_components import extract
from nird_models.parts.principal_axes import RANK_TOLERANCE

# Cross-products keep half the digits. Weaker components than this are left to the rows.
WEAKEST_ENERGY = 1e-10
# The blocks' cross-products may take this many times the memory of the spectra.
MAX_MEMORY_RATIO = 4
# What one component of one fit costs, in the operations of a large matrix product.
COST_PER_CROSS_PRODUCT, COST_PER_CALL = 4, 1e6
# Enough fits to share Python's overhead, and few enough to stay in the processor's cache.
FITS_AT_ONCE = 2


def predict_from_gram(spectra: Floats, y: Floats, held_out: Mask, count: int) -> Floats | None:
    """The predictions of `fit_on_rows`, or None where that is faster or more exact."""
    rows, points = spectra.shape
    steps = len(held_out) * count
    cost = rows * points**2 + steps * (COST_PER_CROSS_PRODUCT * points**2 + COST_PER_CALL)
    if cost > steps * 4 * rows * points:
        return None
    blocks = _blocks(held_out)
    if len(blocks) * points > MAX_MEMORY_RATIO * rows:
        return None

    table = _CrossProducts(spectra, y, blocks)
    holds_block = held_out[:, [block[0] for block in blocks]]
    # BLAS is fastest on a multiple of four models, so some stay zero.
    models = np.zeros((len(held_out), count + 4 - count % 4, points + 1))
    for start in range(0, len(held_out), FITS_AT_ONCE):
        batch = slice(start, start + FITS_AT_ONCE)
        if not table.fit(holds_block[batch], models[batch, : count + 1]):
            return None

    # Where each hold-out's prediction of each of its rows belongs in the answer.
    place = np.cumsum(held_out).reshape(held_out.shape) - 1
    predictions = np.empty((np.count_nonzero(held_out), models.shape[1]))
    for block, holds in zip(blocks, holds_block.T, strict=True):
        values = table.gather(block)
        for index in np.flatnonzero(holds):
            coefficients, intercepts = models[index, :, :-1], models[index, :, -1]
            predictions[place[index, block]] = values @ coefficients.T + intercepts
    return predictions[:, : count + 1]


def _blocks(held_out: Mask) -> list[Indices]:
    pattern = np.packbits(held_out, axis=0)
    order = np.lexsort(pattern)
    return np.split(order, 1 + np.flatnonzero(np.diff(pattern[:, order]).any(axis=0)))


class _CrossProducts:
    """Each block's sums and cross-products. Only one triangle of a Gram matrix is filled."""

    def __init__(self, spectra: Floats, y: Floats, blocks: list[Indices]) -> None:
        from scipy.linalg.blas import dsyrk

        rows, points = spectra.shape
        self._spectra = spectra
        self._sizes = np.array([len(block) for block in blocks])
        self._buffer = np.empty((self._sizes.max(), points))
        # Any shift cancels in each fit's own centring; these only preserve precision.
        self._origin, self._y_origin = spectra[:: 1 + rows // 200].mean(axis=0), y.mean()
        self._grams = np.zeros((len(blocks), points, points))
        self._sums, self._covariances = np.empty((2, len(blocks), points))
        self._y_sums = np.empty(len(blocks))
        for index, block in enumerate(blocks):
            values, block_y = self.gather(block), y[block] - self._y_origin
            values -= self._origin
            self._sums[index] = np.ones(len(block)) @ values
            self._covariances[index], self._y_sums[index] = block_y @ values, block_y.sum()
            dsyrk(1.0, values.T, 1.0, self._grams[index].T, lower=True, overwrite_c=True)
        self._total = np.tensordot(np.ones(len(blocks)), self._grams, axes=1)
        self._fit_grams = np.empty((FITS_AT_ONCE, points, points))
        level = rows * (self._origin @ self._origin)
        self._floor = WEAKEST_ENERGY * np.trace(self._total) + RANK_TOLERANCE**2 * level

    def gather(self, block: Indices) -> Floats:
        """The block's spectra, until the next call. "clip" spares NumPy a second copy."""
        return self._spectra.take(block, axis=0, out=self._buffer[: len(block)], mode="clip")

    def fit(self, holds_block: Mask, models: Floats) -> bool:
        """Fill (fits, 0 to all components, coefficients and intercept), unless one is too weak."""
        from scipy.linalg.blas import dsymv

        grams = []
        for holds, buffer in zip(holds_block, self._fit_grams, strict=False):
            gram = self._total
            for index in np.flatnonzero(holds):
                gram = np.subtract(gram, self._grams[index], buffer)
            grams.append(gram.T)
        fitted = ~holds_block
        sums, sizes = fitted @ self._sums, fitted @ self._sizes
        means, y_means = sums / sizes[:, None], fitted @ self._y_sums / sizes

        def project(rotation: Floats, out: Floats) -> Floats:
            for index, offset in enumerate(np.vecdot(means, rotation)):
                out[index] = dsymv(
                    1.0, grams[index], rotation[index], -offset, sums[index], lower=True
                )
            energy: Floats = np.vecdot(rotation, out)
            return energy

        count = models.shape[1] - 1
        covariance = fitted @ self._covariances - sums * y_means[:, None]
        found = extract(covariance, project, np.full(len(grams), self._floor), count)
        if len(found.scales) < count or not found.scales.all():
            return False
        coefficients = models[:, :, :-1]
        coefficients[:, 0] = 0.0
        terms = found.rotations * found.y_loadings[:, :, None]
        coefficients[:, 1:] = terms.cumsum(axis=0).swapaxes(0, 1)
        at_mean = np.vecdot(coefficients, (means + self._origin)[:, None])
        models[:, :, -1] = (y_means + self._y_origin)[:, None] - at_mean
        return True
