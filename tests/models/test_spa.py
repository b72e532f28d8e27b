from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from nird_models.errors import TrainingError
from nird_models.search.projections import score_chains
from nird_models.step import TrainingSet
from nird_models.steps.spa import SuccessiveProjections


def table(spectra, y, group=None, **rest):
    group = np.arange(len(y)) if group is None else group
    return TrainingSet(spectra, y.astype(float), np.arange(spectra.shape[1]) + 900.0, group, **rest)


def bands(points, rows=80):
    """Three narrow bands on a sloping baseline, the first two of which make the target."""
    rng = np.random.default_rng(0)
    axis, amounts = np.linspace(0, 1, points), rng.random((rows, 3))
    shapes = np.exp(-(((axis - np.array([[0.2], [0.5], [0.8]])) / 0.02) ** 2))
    baseline = rng.random((rows, 1)) * (0.2 + 0.1 * axis)
    return amounts @ shapes + baseline + rng.normal(0, 1e-3, (rows, points)), amounts, axis


def plain_chain(spectra, start, length):
    left, chain = spectra - spectra.mean(axis=0), [start]
    while len(chain) < length:
        last = left[:, chain[-1]]
        left = left - np.outer(last, last @ left) / (last @ last)
        chain.append(np.linalg.norm(left, axis=0).argmax())
    return chain


def plain_error(spectra, targets, group):
    design, squares = np.column_stack([np.ones(len(group)), spectra]), 0
    for held in group == np.unique(group)[:, None]:
        fit = np.linalg.lstsq(design[~held], targets[~held])[0]
        squares += np.sum((design[held] @ fit - targets[held]) ** 2)
    return np.sqrt(squares / targets.size)


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("replicates", [False, True])
def test_spa_equals_its_definition(classes, replicates):
    rng = np.random.default_rng(classes)
    spectra = rng.normal(size=(36, 15)).cumsum(axis=1) + 100
    group = rng.integers(14, size=36) * 2 if replicates else np.arange(36)
    y = targets = spectra[:, 3] - spectra[:, 9] + rng.normal(size=36)
    if classes:
        y = y.argsort().argsort() * classes // 36
        targets = np.eye(classes)[y]
    chains = [plain_chain(spectra, start, 7) for start in range(15)]
    prefixes = [chain[:length] for length in range(1, 8) for chain in chains]
    errors = np.array([plain_error(spectra[:, each], targets, group) for each in prefixes])

    data = table(spectra, y, group, classes=tuple("abc"[:classes]))
    step = SuccessiveProjections(7).fitted(data)
    assert step.columns_.tolist() == sorted(prefixes[errors.argmin()])
    assert step.details()["search_rmse"] == pytest.approx(errors.min(), rel=1e-9)
    history = [each["error"] for each in step.details()["history"]]
    np.testing.assert_allclose(history, errors.reshape(7, 15).min(axis=1), rtol=1e-9)


def test_long_chains_on_nearly_collinear_columns_stay_exact():
    rng = np.random.default_rng(0)
    spectra = rng.random((90, 4)) @ rng.random((4, 60)) + rng.normal(0, 1e-4, (90, 60))
    y, group = spectra[:, 0] + rng.normal(0, 0.01, 90), np.arange(90) // 3
    chains, errors = score_chains(table(spectra, y, group), y[None], 25)
    assert chains.tolist() == [plain_chain(spectra, start, 25) for start in range(60)]
    predicted = cross_val_predict(
        LinearRegression(), spectra[:, chains[7]], y, groups=group, cv=LeaveOneGroupOut()
    )
    assert errors[7, -1] == pytest.approx(np.sqrt(np.mean((predicted - y) ** 2)), rel=1e-7)


@pytest.mark.parametrize("points", [125, 700, 2151])
def test_spa_finds_planted_bands_with_any_number_of_jobs(points):
    spectra, amounts, axis = bands(points)
    data = table(spectra, amounts[:, 0] - amounts[:, 1])
    step = SuccessiveProjections(6).fitted(data)
    assert all(abs(axis[step.columns_] - centre).min() < 0.01 for centre in (0.2, 0.5))
    assert step.details()["search_rmse"] < 0.005
    assert SuccessiveProjections(6).fitted(replace(data, jobs=3)).details() == step.details()


def test_spa_stops_at_the_rank_and_skips_constant_columns():
    rng = np.random.default_rng(0)
    amounts = rng.random((30, 3))
    spectra = amounts @ rng.random((3, 40))
    spectra[:, :5] = 0.1
    step = SuccessiveProjections(20).fitted(table(spectra, amounts[:, 0]))
    assert len(step.columns_) == 3
    assert step.columns_.min() >= 5
    assert "at most 3 wavelengths" in step.details()["notes"][0]


def test_replicates_do_not_count_as_samples():
    spectra, amounts, _ = bands(50, rows=18)
    step = SuccessiveProjections(20).fitted(table(spectra, amounts[:, 0], np.arange(18) // 3))
    assert len(step.details()["history"]) == 4


@pytest.mark.parametrize(
    ("spectra", "y", "message"),
    [
        (np.eye(2), np.arange(2), "needs 3 samples"),
        (np.ones((9, 4)), np.arange(9), "spectra are the same"),
        (np.eye(9), np.ones(9), "same target"),
        (np.eye(9), np.arange(9), "one sample only"),
        (np.arange(30_003.0).reshape(3, -1), np.arange(3), "Crop first"),
    ],
)
def test_spa_names_what_is_wrong_with_a_table(spectra, y, message):
    with pytest.raises(TrainingError, match=message):
        SuccessiveProjections().fitted(table(spectra, y))
