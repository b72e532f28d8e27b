"""The binary dragonfly algorithm (Mirjalili 2016), in which all individuals are neighbours."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from nird_models.arrays import Floats, Mask

MAX_STEP = 6.0
# A swarm drifts towards half of its bits set, and an evaluation costs their number squared.
WIDE_POINTS = 128
MAX_BITS_WHEN_WIDE = 64


class Weights(NamedTuple):
    separation: float
    alignment: float
    cohesion: float
    food: float
    enemy: float
    inertia: float


class Generation(NamedTuple):
    """A population with its errors, and the best individual so far."""

    population: Mask
    errors: Floats
    food: Mask
    food_error: float


def most_bits(points: int) -> int:
    return points if points <= WIDE_POINTS else MAX_BITS_WHEN_WIDE


def width_notes(points: int) -> tuple[str, ...]:
    if points <= WIDE_POINTS:
        return ()
    return (
        f"With more than {WIDE_POINTS} wavelengths to choose from, an individual held at most "
        f"{MAX_BITS_WHEN_WIDE} at a time. All {points} were candidates.",
    )


def even_population(individuals: int, points: int, share: float, rng: np.random.Generator) -> Mask:
    """Each wavelength is set in the same number of individuals, drawn at random."""
    share = min(share, most_bits(points) / points)
    is_set = np.arange(individuals) < max(1, round(share * individuals))
    return rng.permuted(np.tile(is_set[:, None], points), axis=0)


def fly(
    population: Mask, fitness: Callable[[Mask], Floats], iterations: int, rng: np.random.Generator
) -> Iterator[Generation]:
    """Evaluate and move the swarm `iterations` times."""
    step = np.zeros(population.shape)
    food = enemy = population[0]
    food_error, enemy_error = np.inf, -np.inf
    for iteration in range(1, iterations + 1):
        population = _within_size(population, rng)
        errors = fitness(population)
        if errors.min() < food_error:
            food, food_error = population[errors.argmin()], float(errors.min())
        if errors.max() > enemy_error:
            enemy, enemy_error = population[errors.argmax()], float(errors.max())
        yield Generation(population, errors, food, food_error)
        step = next_step(population, step, food, enemy, _weights(iteration / iterations, rng))
        squared = step * step
        # Both sides squared of: random < |step| / sqrt(step^2 + 1).
        population = population ^ (rng.random(step.shape) ** 2 * (squared + 1) < squared)


def next_step(population: Mask, step: Floats, food: Mask, enemy: Mask, weights: Weights) -> Floats:
    """The sum of the five urges and inertia, collected by what each term multiplies."""
    neighbours = len(population) - 1
    # Separation and cohesion both grow with the column's sum less N times the individual's bit.
    gather = weights.separation + weights.cohesion / neighbours
    align = weights.alignment / neighbours
    moved: Floats = (weights.inertia - align) * step
    moved += (weights.enemy - weights.food - gather * len(population)) * population
    moved += (
        gather * population.sum(axis=0)
        + align * step.sum(axis=0)
        + weights.food * food
        + weights.enemy * enemy
    )
    return moved.clip(-MAX_STEP, MAX_STEP, out=moved)


def _weights(share_done: float, rng: np.random.Generator) -> Weights:
    """The swarm explores until half time. From then on only food and inertia move it."""
    exploring = max(0.0, 0.1 - 0.2 * share_done)
    separation, alignment, cohesion = 2 * exploring * rng.random(3)
    inertia = 0.9 - 0.5 * share_done
    return Weights(separation, alignment, cohesion, 2 * rng.random(), exploring, inertia)


def _within_size(population: Mask, rng: np.random.Generator) -> Mask:
    """Give an empty individual one bit, and clear the surplus of a large one, at random."""
    points = population.shape[1]
    population, sizes, limit = population.copy(), population.sum(axis=1), most_bits(points)
    empty = np.flatnonzero(sizes == 0)
    population[empty, rng.integers(points, size=len(empty))] = True
    for individual in np.flatnonzero(sizes > limit):
        kept = rng.choice(np.flatnonzero(population[individual]), limit, replace=False)
        population[individual] = False
        population[individual, kept] = True
    return population
