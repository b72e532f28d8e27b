"""The cross-validated error of PLS on subsets of a table's columns."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import TracebackType
from typing import Self

import numpy as np

from nird_models.arrays import Floats, Indices, Mask
from nird_models.search.pls_kernel import Equations, fit_folds, subset_errors

# Beyond this, the Gram matrix would take more than 128 MiB.
MAX_GRAM_POINTS = 4096
NO_GRAM = np.empty((0, 0))


class PlsFitness:
    """Scores subsets, given each row's fold. Inside a `with` block it uses `jobs` threads."""

    def __init__(
        self, spectra: Floats, y: Floats, fold: Indices, components: int, jobs: int = 1
    ) -> None:
        self.points = spectra.shape[1]
        self._components = min(components, *spectra.shape)
        self._table = _equations(spectra, y, fold)
        self._jobs = jobs
        self._pool: ThreadPoolExecutor | None = None

    def __enter__(self) -> Self:
        self._pool = ThreadPoolExecutor(self._jobs) if self._jobs > 1 else None
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        self._pool = None

    def __call__(self, subsets: Mask) -> Floats:
        """The RMSECV of each subset (row) at its best number of components."""
        lowest: Floats = self.by_components(subsets).min(axis=1)
        return lowest

    def by_components(self, subsets: Mask) -> Floats:
        score = partial(subset_errors, self._table, components=self._components)
        subsets = np.ascontiguousarray(subsets)
        if self._pool is None:
            return score(subsets)
        return np.concatenate(list(self._pool.map(score, np.array_split(subsets, self._jobs))))

    def fold_coefficients(self) -> Floats:
        """The coefficients of every fold's model on all columns, as (points, folds)."""
        return fit_folds(self._table, np.arange(self.points), self._components)[0]


def pls_coefficients(spectra: Floats, y: Floats, components: int) -> Floats:
    """The coefficients of one model: a single fold that holds nothing out."""
    columns = np.ascontiguousarray(spectra.T) - spectra.sum(axis=0)[:, None] / len(y)
    nothing = np.empty((len(columns), 0, 1))
    table = Equations(columns, y - y.sum() / len(y), NO_GRAM, nothing, nothing[0], np.ones(1))
    return fit_folds(table, np.arange(len(columns)), min(components, len(y)))[0][:, 0]


def _equations(spectra: Floats, y: Floats, fold: Indices) -> Equations:
    rows, points = spectra.shape
    centred = np.ascontiguousarray(np.vstack([spectra.T, y]))
    centred -= centred.mean(axis=1, keepdims=True)
    sizes = np.bincount(fold)
    order = np.argsort(fold, kind="stable")
    slot = np.empty_like(fold)
    slot[order] = np.arange(rows) - (sizes.cumsum() - sizes)[fold[order]]
    held = np.zeros((points + 1, sizes.max(), len(sizes)))
    held[:, slot, fold] = centred
    # Leaving rows out also moves the mean. Adding this share of their sum to each of them makes
    # the fold's centred cross-products exactly the table's less those of the held-out vectors.
    fitted_rows = (rows - sizes).astype(np.float64)
    share = (np.sqrt(rows / fitted_rows) - 1) / sizes
    held[:, slot, fold] += (held.sum(axis=1) * share)[:, fold]
    columns = centred[:-1]
    gram = columns @ columns.T if points <= MAX_GRAM_POINTS else NO_GRAM
    return Equations(columns, centred[-1], gram, held[:-1], held[-1], fitted_rows)
