import numpy as np
import pytest

from nird_models.search.dragonfly import Weights, even_population, fly, next_step
from nird_models.search.pls_fitness import PlsFitness
from nird_models.steps.ae_bda import AttenuatingDragonfly, round_sizes
from nird_models.steps.bda import BinaryDragonfly
from tests.models.planted_bands import planted


def test_the_step_equals_its_definition():
    rng = np.random.default_rng(0)
    bits, step = rng.random((12, 30)) < 0.4, rng.normal(0, 3, (12, 30))
    x, weights = bits.astype(float), Weights(*rng.random(6))
    found = next_step(bits, step, bits[2], bits[5], weights)
    for index in range(12):
        others = np.arange(12) != index
        urges = [
            -np.sum(x[index] - x[others], axis=0),
            step[others].mean(axis=0),
            x[others].mean(axis=0) - x[index],
            x[2] - x[index],
            x[5] + x[index],
            step[index],
        ]
        np.testing.assert_allclose(found[index], np.dot(weights, urges).clip(-6, 6), atol=1e-12)


def test_bits_flip_with_the_stated_probability(monkeypatch):
    steps = np.array([0.0, 0.3, -1.0, 4.0])
    start = np.ones((20_000, 4), dtype=bool)
    monkeypatch.setattr("nird_models.search.dragonfly.next_step", lambda *_: start * steps)
    _, moved = fly(start, lambda bits: np.ones(len(bits)), 2, np.random.default_rng(0))
    expected = abs(steps) / np.sqrt(steps**2 + 1)
    np.testing.assert_allclose(1 - moved.population.mean(axis=0), expected, atol=0.015)


def test_a_swarm_beats_as_many_random_guesses_and_is_never_empty():
    rng = np.random.default_rng(0)
    wanted = rng.random(60) < 0.3

    def misses(bits):
        assert bits.any(axis=1).all()
        return np.sum(bits != wanted, axis=1).astype(float)

    *_, last = fly(np.zeros((40, 60), dtype=bool), misses, 100, rng)
    assert last.food_error == misses(last.food[None])
    assert last.food_error < 0.7 * misses(rng.random((4000, 60)) < 0.5).min()


def test_a_round_starts_with_every_wavelength_set_equally_often():
    population = even_population(200, 125, 0.5, np.random.default_rng(0))
    assert set(population.sum(axis=0)) == {100}
    assert len(np.unique(population, axis=0)) == 200


def test_rounds_shrink_by_a_tenth_and_then_by_one():
    sizes = round_sizes(125)
    assert sizes[:17] == [round(125 * 0.9**count) for count in range(1, 18)]
    assert sizes[17:] == list(range(20, 9, -1))
    assert round_sizes(13) == [12, 11, 10]
    assert round_sizes(6) == [6]


def test_the_answer_is_the_best_round_and_each_round_is_searched(monkeypatch):
    sizes, score = [], PlsFitness.__call__
    monkeypatch.setattr(
        PlsFitness, "__call__", lambda self, bits: sizes.append(len(bits)) or score(self, bits)
    )
    details = AttenuatingDragonfly(20, 10, 3).fitted(planted(rows=30, points=125)).details()
    assert sizes == ([20] * 10 + [1]) * 28
    assert [stage["wavelengths"] for stage in details["history"]] == round_sizes(125)
    assert details["search_rmse"] == min(stage["error"] for stage in details["history"])
    assert details["notes"] == []


@pytest.mark.parametrize(
    "step", [AttenuatingDragonfly(60, 10, 3), BinaryDragonfly(100, 100, 0.2, 3)]
)
def test_a_large_table_is_searched_whole_and_the_notes_say_how(step):
    step = step.fitted(planted(rows=200, points=700, bands=[5, 690]))
    assert {5, 690} <= set(step.columns_)
    assert len(step.columns_) <= 64
    notes = " ".join(step.details()["notes"])
    assert "32 folds in place of leave-one-out" in notes and "at most 64" in notes
