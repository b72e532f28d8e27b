"""Many small linear SVMs (hinge loss, unpenalised intercept), by a primal-dual interior point.

Mehrotra's predictor-corrector method takes about ten steps however collinear the columns are,
where SMO takes thousands. Each step solves one system with a row per weight.
"""

import numpy as np

from nird_models.arrays import Floats, Indices
from nird_models.compiled import compiled
from nird_models.search.vectors import add_scaled, dot

MAX_STEPS = 200
# About one fit in 10,000 cycles. After this many steps, slow and sure ones take over.
BOLD_STEPS = 25
# The duality gap bounds half the squared error of the weights. It ends this small beside |w|^2.
GAP_TOLERANCE = 1e-7
# A gap this small beside the objective is rounding error. Only weights of zero get that far.
GAP_FLOOR = 1e-13
# Limits a row's weight in a step, so that rounding cannot swallow the penalty at low rank.
DAMPING = 1e-11


@compiled
def fit_subsets(
    signed: Floats, sign: Floats, subsets: Indices, costs: Floats
) -> tuple[Floats, Floats]:
    """For each subset of columns and each rising cost: weights then intercept, and mean loss.

    `signed` is (columns, rows), with each row multiplied by its class's `sign` of 1 or -1.
    A fit that fails is NaN.
    """
    width = subsets.shape[1]
    design = np.zeros(((width + 4) // 4 * 4, len(sign)))
    design[width] = sign
    fits = np.empty((len(subsets), len(costs), width + 1))
    losses = np.empty((len(subsets), len(costs)))
    for index in range(len(subsets)):
        for place in range(width):
            source, target = signed[subsets[index, place]], design[place]
            for row in range(len(sign)):
                target[row] = source[row]
        fit, largest_alpha, loss, solved_cost = np.empty(width + 1), np.inf, 0.0, 0.0
        for level, cost in enumerate(costs):
            # With no multiplier near its bound, a higher cost changes nothing.
            if largest_alpha > 0.9 * solved_cost:
                (largest_alpha, loss), solved_cost = _fit(design, cost, fit), cost
            losses[index, level] = loss
            for place in range(width + 1):
                fits[index, level, place] = fit[place]
    return fits, losses


@compiled
def _fit(design: Floats, cost: float, fit: Floats) -> tuple[float, float]:
    """Minimise |w|^2 / 2 + cost * sum(loss), where fit @ design + loss - surplus = 1.

    `alpha` is the multiplier of surplus >= 0, and `room` = cost - alpha that of loss >= 0.
    Returns the largest `alpha` and the mean loss. A loop writes one array, so that it vectorises.
    """
    size, rows = len(fit), design.shape[1]
    by_row, by_weight = np.zeros((14, rows)), np.zeros((2, len(design)))
    alpha, room, surplus, loss = by_row[0], by_row[1], by_row[2], by_row[3]
    d_alpha, d_surplus, d_loss, miss = by_row[4], by_row[5], by_row[6], by_row[7]
    weight, pull, work, moved = by_row[8], by_row[9], by_row[10], by_row[11]
    over_alpha, over_room = by_row[12], by_row[13]
    d_fit, weighted = by_weight[0], np.empty_like(design)
    normal = np.empty((len(design), len(design)))
    fit[:] = 0.0
    # This start took the fewest steps over both separable and overlapping classes.
    alpha[:], room[:], surplus[:], loss[:], miss[:] = 0.3 * cost, 0.7 * cost, 3.0, 3.0, 1.0
    infeasible = 1.0

    for step in range(MAX_STEPS):
        gap, square = dot(alpha, surplus) + dot(room, loss), dot(fit[:-1], fit[:-1])
        enough = max(GAP_TOLERANCE * square, GAP_FLOOR * cost * loss.sum())
        if gap <= enough and infeasible < 1e-6:
            return alpha.max(), loss.mean()
        for row in range(rows):
            over_alpha[row], over_room[row] = 1 / alpha[row], 1 / room[row]
        for row in range(rows):
            weight[row] = 1 / (
                loss[row] * over_room[row] + surplus[row] * over_alpha[row] + DAMPING
            )
        _normal_matrix(design, weight, weighted, normal)
        _factorise(normal, size)

        # The predictor aims at a gap of zero, and the corrector at what that showed to be in reach.
        bold = step < BOLD_STEPS
        target, reach = 0.0 if bold else 0.2 * gap / (2 * rows), 0.0
        d_alpha[:], d_surplus[:], d_loss[:] = 0.0, 0.0, 0.0
        for predictor in range(int(bold), -1, -1):
            for row in range(rows):
                d_surplus[row] = (target - d_alpha[row] * d_surplus[row]) * over_alpha[
                    row
                ] - surplus[row]
            for row in range(rows):
                d_loss[row] = (target + d_alpha[row] * d_loss[row]) * over_room[row] - loss[row]
            for row in range(rows):
                pull[row] = weight[row] * (miss[row] + d_surplus[row] - d_loss[row])
            for row in range(rows):
                work[row] = pull[row] + alpha[row]
            _project(design, work, d_fit)
            for place in range(size - 1):
                d_fit[place] -= fit[place]
            _solve(normal, size, d_fit)
            _combine(design, d_fit, moved)
            for row in range(rows):
                d_alpha[row] = pull[row] - weight[row] * moved[row]
            for row in range(rows):
                d_surplus[row] -= surplus[row] * over_alpha[row] * d_alpha[row]
            for row in range(rows):
                d_loss[row] += loss[row] * over_room[row] * d_alpha[row]
            for row in range(rows):
                work[row] = max(
                    -d_alpha[row] * over_alpha[row],
                    d_alpha[row] * over_room[row],
                    -d_surplus[row] / surplus[row],
                    -d_loss[row] / loss[row],
                )
            steepest = 1e-9
            for row in range(rows):
                steepest = max(steepest, work[row])
            reach = min(1.0, (1.0 if predictor else 0.995 if bold else 0.9) / steepest)
            if predictor:
                left = (1 - reach) * gap + reach**2 * (
                    dot(d_alpha, d_surplus) - dot(d_alpha, d_loss)
                )
                target = (left / gap) ** 3 * gap / (2 * rows)

        add_scaled(fit, reach, d_fit)
        add_scaled(alpha, reach, d_alpha)
        add_scaled(room, -reach, d_alpha)
        add_scaled(surplus, reach, d_surplus)
        add_scaled(loss, reach, d_loss)
        miss *= 1 - reach
        add_scaled(miss, reach * DAMPING, d_alpha)
        infeasible *= 1 - reach
    fit[:] = np.nan
    return cost, np.nan


@compiled
def _project(design: Floats, values: Floats, out: Floats) -> None:
    """design @ values. The design is padded to fours, so that each load serves four sums."""
    for block in range(len(design) // 4):
        top = 4 * block
        a = b = c = d = 0.0
        for row in range(len(values)):
            a += design[top, row] * values[row]
            b += design[top + 1, row] * values[row]
            c += design[top + 2, row] * values[row]
            d += design[top + 3, row] * values[row]
        out[top], out[top + 1], out[top + 2], out[top + 3] = a, b, c, d


@compiled
def _combine(design: Floats, factors: Floats, out: Floats) -> None:
    """factors @ design."""
    out[:] = 0.0
    for block in range(len(design) // 4):
        top = 4 * block
        a, b, c, d = factors[top], factors[top + 1], factors[top + 2], factors[top + 3]
        for row in range(len(out)):
            out[row] += (
                a * design[top, row]
                + b * design[top + 1, row]
                + c * design[top + 2, row]
                + d * design[top + 3, row]
            )


@compiled
def _normal_matrix(design: Floats, weight: Floats, weighted: Floats, out: Floats) -> None:
    for place in range(len(design)):
        for row in range(len(weight)):
            weighted[place, row] = design[place, row] * weight[row]
    np.dot(weighted, design.T, out)


@compiled
def _factorise(normal: Floats, size: int) -> None:
    """Add the penalty, and leave Cholesky's factor below the diagonal and its inverse on it."""
    for column in range(size):
        penalty = 1.0 if column < size - 1 else 0.0
        pivot = normal[column, column]
        for earlier in range(column):
            pivot -= normal[column, earlier] ** 2
        # Late steps weight the rows so unevenly that rounding can swallow a pivot.
        inverse = 1 / np.sqrt(max(pivot, 1e-15 * normal[column, column]) + penalty)
        normal[column, column] = inverse
        for below in range(np.uintp(column + 1), np.uintp(size)):
            total = normal[below, column]
            for earlier in range(column):
                total -= normal[below, earlier] * normal[column, earlier]
            normal[below, column] = total * inverse


@compiled
def _solve(factor: Floats, size: int, values: Floats) -> None:
    for place in range(size):
        total = values[place]
        for earlier in range(place):
            total -= factor[place, earlier] * values[earlier]
        values[place] = total * factor[place, place]
    for place in range(size - 1, -1, -1):
        solved = values[place] = values[place] * factor[place, place]
        for earlier in range(place):
            values[earlier] -= factor[place, earlier] * solved
