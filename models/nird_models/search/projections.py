"""Successive projections: a chain of columns from every start, and the error of each prefix."""

import numpy as np
from numpy.typing import NDArray

from nird_models.arrays import Floats, Indices
from nird_models.compiled import compiled
from nird_models.search.chunks import map_chunks
from nird_models.search.vectors import add_scaled, dot
from nird_models.step import TrainingSet

# A column with less than this share of its square left is a mixture of those already chosen.
RANK_TOLERANCE = 1e-11
# A sample this close to a leverage of 1 leaves a singular regression when it is held out.
LEVERAGE_TOLERANCE = 1e-9


def score_chains(data: TrainingSet, targets: Floats, longest: int) -> tuple[Indices, Floats]:
    """Chains and their RMSECV, both (starts, longest). The error is infinite past the rank.

    `targets` has a row for each response. Whole samples are left out, one at a time.
    """
    order = np.argsort(data.group, kind="stable")
    _, scans = np.unique(data.group, return_counts=True)
    bounds = np.cumsum([0, *scans]).astype(np.uintp)  # unsigned indices compile to faster loops
    columns = np.ascontiguousarray((data.spectra - data.spectra.mean(axis=0))[order].T)
    targets = np.ascontiguousarray(targets[:, order])
    gram = columns @ columns.T
    squares, starts = gram.diagonal().copy(), np.arange(len(gram))

    def score(chunk: slice) -> list[tuple[Indices, Floats]]:
        chains = [_chain(gram, squares, start, longest) for start in starts[chunk]]
        return [(chain, _held_out_errors(columns, targets, bounds, chain)) for chain in chains]

    work = longest**2 * (len(gram) + 8 * len(order))
    parts = map_chunks(score, len(starts), work, data.jobs, data.progress)
    chains, errors = zip(*(each for part in parts for each in part), strict=True)
    return np.array(chains), np.array(errors)


@compiled
def _chain(gram: Floats, squares: Floats, start: int, longest: int) -> Indices:
    """The columns in order of choice, then -1. Pivoted Cholesky projects without the rows."""
    chain = np.full(longest, -1)
    factor, left = np.empty((longest, len(gram))), squares.copy()
    chosen = start
    for length in range(longest):
        if left[chosen] <= 0:
            break
        chain[length] = chosen
        latest, scale = factor[length], 1 / np.sqrt(left[chosen])
        for column in range(len(left)):
            latest[column] = gram[chosen, column] * scale
        for earlier in range(length):
            add_scaled(latest, -factor[earlier, chosen] * scale, factor[earlier])
        for column in range(len(left)):
            rest = left[column] - latest[column] ** 2
            left[column] = rest if rest > RANK_TOLERANCE * squares[column] else 0.0
        left[chosen], largest = 0.0, 0.0
        for column in range(len(left)):
            if left[column] > largest:
                chosen, largest = column, left[column]
    return chain


@compiled
def _held_out_errors(
    columns: Floats, targets: Floats, bounds: NDArray[np.uintp], chain: Indices
) -> Floats:
    """The RMSECV of a regression with an intercept on each prefix of the chain.

    A sample's held-out residuals are (I - H)^-1 times its fitted ones, H being its block of the
    hat matrix. Each new basis vector q changes that inverse by u u', by Sherman and Morrison.
    """
    rows = columns.shape[1]
    errors = np.full(len(chain), np.inf)
    basis, updates = np.empty((len(chain) + 1, rows)), np.empty((rows, len(chain) + 1))
    fitted, held_out = targets.copy(), targets.copy()
    overlap, solved, gains = np.empty(len(chain) + 1), np.empty(rows), np.empty(len(targets))
    for length in range(len(chain) + 1):
        if length and chain[length - 1] < 0:
            break
        q = basis[length]
        for row in range(rows):
            q[row] = columns[chain[length - 1], row] if length else 1.0
        for earlier in range(length):
            add_scaled(q, -dot(q, basis[earlier]), basis[earlier])
        q /= np.sqrt(dot(q, q))
        for target in range(len(targets)):
            gains[target] = dot(q, fitted[target])
            add_scaled(fitted[target], -gains[target], q)

        for sample in range(len(bounds) - 1):
            own = range(bounds[sample], bounds[sample + 1])
            for earlier in range(length):
                overlap[earlier] = 0.0
            for row in own:
                for earlier in range(length):
                    overlap[earlier] += updates[row, earlier] * q[row]
            free = 1.0
            for row in own:
                total = q[row]
                for earlier in range(length):
                    total += updates[row, earlier] * overlap[earlier]
                solved[row] = total
                free -= total * q[row]
            if not free > LEVERAGE_TOLERANCE:
                return errors
            for row in own:
                updates[row, length] = solved[row] / np.sqrt(free)
            for target in range(len(targets)):
                total = 0.0
                for row in own:
                    total += solved[row] * fitted[target, row]
                for row in own:
                    held_out[target, row] += solved[row] * (total / free - gains[target])
        if length:
            errors[length - 1] = np.sqrt(dot(held_out.ravel(), held_out.ravel()) / held_out.size)
    return errors
