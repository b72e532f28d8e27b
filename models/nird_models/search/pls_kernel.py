"""Compiled PLS on a subset of columns, for all folds side by side.

PLS on one response is the method of conjugate gradients on the normal equations. A fold's
equations are those of the whole table less a few held-out vectors, so nothing is refitted from
rows. Folds run along the last axis of every array, which lets each inner loop vectorise.
"""

from typing import NamedTuple

import numpy as np

from nird_models.arrays import Floats, Indices, Mask
from nird_models.compiled import compiled

# Shares of the columns' sum of squares below which a fold has nothing but rounding error left.
ENERGY_FLOOR = 1e-14
GRADIENT_FLOOR = 1e-28


class Equations(NamedTuple):
    """A centred table, and what each fold takes away from it."""

    columns: Floats  # (points, rows)
    y: Floats
    gram: Floats  # (points, points), or empty where it would not pay
    held: Floats  # (points, rows in the largest fold, folds), padded with zeros
    held_y: Floats
    fitted_rows: Floats  # (folds,)


@compiled
def subset_errors(table: Equations, subsets: Mask, components: int) -> Floats:
    """The RMSECV of each subset (row) with 1 to `components` components."""
    errors = np.empty((len(subsets), components))
    for index in range(len(subsets)):
        errors[index] = fit_folds(table, np.flatnonzero(subsets[index]), components)[1]
    return errors


@compiled
def fit_folds(table: Equations, chosen: Indices, components: int) -> tuple[Floats, Floats]:
    """Each fold's coefficients, as (chosen, folds), and the RMSECV after each component.

    A fold that has run out of rank keeps its last coefficients.
    """
    points, rows = len(chosen), len(table.y)
    depth, folds = table.held_y.shape
    uses_gram = len(table.gram) > 0 and points <= 2 * rows
    matrix = np.empty((points, points if uses_gram else rows))
    held = np.empty((depth, points, folds))
    gradient = np.empty((points, folds))
    total_energy = _gather(table, chosen, uses_gram, matrix, held, gradient)
    least_gradient = GRADIENT_FLOOR * total_energy * np.dot(table.y, table.y)

    count = min(components, points)
    basis = np.empty((count, points, folds))
    basis_size = np.empty((count, folds))
    coefficients, direction = np.zeros((points, folds)), np.zeros((points, folds))
    product, held_scores = np.empty((points, folds)), np.empty((depth, folds))
    factor, energy, length = np.empty(folds), np.empty(folds), np.empty(folds)
    alive = np.ones(folds, dtype=np.bool_)
    residual = table.held_y.copy()
    errors = np.empty(components)
    errors[:] = _rmsecv(table, residual)

    for index in range(count):
        # Without this, rounding makes later components repeat earlier ones.
        for earlier in range(index):
            _dot(gradient, basis[earlier], factor)
            for fold in range(folds):
                factor[fold] /= -basis_size[earlier, fold]
            _add(gradient, basis[earlier], factor)
        size = basis_size[index]
        _dot(gradient, gradient, size)
        for fold in range(folds):
            alive[fold] &= size[fold] > least_gradient
            size[fold] = size[fold] if alive[fold] else np.inf
            factor[fold] = size[fold] / basis_size[index - 1, fold] if index and alive[fold] else 0
        for point in range(points):
            for fold in range(folds):
                value = gradient[point, fold]
                basis[index, point, fold] = value
                direction[point, fold] = value + factor[fold] * direction[point, fold]

        if uses_gram:
            np.dot(matrix, direction, product)
        else:
            np.dot(matrix, np.dot(matrix.T, direction), product)
        for slot in range(depth):
            _dot(held[slot], direction, held_scores[slot])
            for fold in range(folds):
                factor[fold] = -held_scores[slot, fold]
            _add(product, held[slot], factor)

        _dot(direction, product, energy)
        _dot(direction, direction, length)
        for fold in range(folds):
            alive[fold] &= energy[fold] > ENERGY_FLOOR * total_energy * length[fold]
            factor[fold] = size[fold] / energy[fold] if alive[fold] else 0.0
        for point in range(points):
            for fold in range(folds):
                coefficients[point, fold] += factor[fold] * direction[point, fold]
                gradient[point, fold] -= factor[fold] * product[point, fold]
        for slot in range(depth):
            for fold in range(folds):
                residual[slot, fold] -= factor[fold] * held_scores[slot, fold]
        errors[index:] = _rmsecv(table, residual)
    return coefficients, errors


@compiled
def _gather(
    table: Equations,
    chosen: Indices,
    uses_gram: bool,
    matrix: Floats,
    held: Floats,
    gradient: Floats,
) -> float:
    """Fill the three arrays for the chosen columns, and return their sum of squares."""
    depth, folds = table.held_y.shape
    total_energy = 0.0
    for point in range(len(chosen)):
        column = table.columns[chosen[point]]
        covariance = 0.0
        for row in range(len(column)):
            covariance += column[row] * table.y[row]
            total_energy += column[row] * column[row]
        if uses_gram:
            products = table.gram[chosen[point]]
            for other in range(len(chosen)):
                matrix[point, other] = products[chosen[other]]
        else:
            for row in range(len(column)):
                matrix[point, row] = column[row]
        gradient[point] = covariance
        source = table.held[chosen[point]]
        for slot in range(depth):
            for fold in range(folds):
                held[slot, point, fold] = source[slot, fold]
                gradient[point, fold] -= source[slot, fold] * table.held_y[slot, fold]
    return total_energy


@compiled
def _rmsecv(table: Equations, residual: Floats) -> float:
    """The second term restores the shift between a fold's mean and the table's."""
    squares = 0.0
    for fold in range(residual.shape[1]):
        total = 0.0
        for slot in range(len(residual)):
            total += residual[slot, fold]
            squares += residual[slot, fold] ** 2
        squares += total**2 / table.fitted_rows[fold]
    return float(np.sqrt(squares / len(table.y)))


@compiled
def _dot(first: Floats, second: Floats, out: Floats) -> None:
    out[:] = 0.0
    for point in range(len(first)):
        for fold in range(len(out)):
            out[fold] += first[point, fold] * second[point, fold]


@compiled
def _add(target: Floats, source: Floats, factor: Floats) -> None:
    for point in range(len(target)):
        for fold in range(len(factor)):
            target[point, fold] += factor[fold] * source[point, fold]
