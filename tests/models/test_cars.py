import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression

from nird_models.steps.cars import CompetitiveSampling
from tests.models.planted_bands import planted, slow_errors


def test_cars_equals_its_definition():
    data, rounds, points = planted(), 12, 50
    fold = np.random.default_rng(data.seed).permutation(60) % 5
    (rng,) = np.random.default_rng(data.seed).spawn(1)
    draws = rng.permuted(np.tile(np.arange(60), (rounds, 1)), axis=1) < 48
    remaining, sets, errors = np.arange(points), [], []
    for index, rows in enumerate(draws):
        pls = PLSRegression(min(4, len(remaining)), scale=False)
        weight = abs(pls.fit(data.spectra[rows][:, remaining], data.y[rows]).coef_[0])
        share = np.exp(-np.log(points / 2) / (rounds - 1) * index)
        top = np.argsort(-weight)[: round(share * points)]
        picked = rng.multinomial(points, weight[top] / weight[top].sum()) > 0
        remaining = np.sort(remaining[top[picked]])
        sets.append(remaining.tolist())
        count = min(4, len(remaining))
        errors.append(slow_errors(data.spectra[:, remaining], data.y, fold, count).min())

    step = CompetitiveSampling(rounds, 4).fitted(data)
    history = step.details()["history"]
    assert [stage["wavelengths"] for stage in history] == [len(each) for each in sets]
    assert [stage["error"] for stage in history] == pytest.approx(errors)
    assert step.columns_.tolist() == sets[np.argmin(errors)]


def test_bands_are_found_among_2151_wavelengths():
    step = CompetitiveSampling().fitted(planted(rows=150, points=2151, bands=[3, 1000, 2150]))
    assert {3, 1000, 2150} <= set(step.columns_)


def test_folds_shrink_to_the_samples():
    notes = CompetitiveSampling(folds=20).fitted(planted(rows=8)).details()["notes"]
    assert "8 folds in place of 20" in notes[0]
