import sys
from itertools import product

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import linear_model, svm

from nird_models.errors import TrainingError
from nird_models.steps import step_class
from nird_models.steps.ls_svm import LeastSquaresSvm
from nird_models.steps.ridge import Ridge
from nird_models.steps.svr import SupportVectorRegression
from nird_models.steps.xgboost import BoostedTrees
from tests.models.fitted_steps import assert_grid_equals_separate_fits, reloaded, table
from tests.models.mixtures import mixtures

SPECTRA, AMOUNTS = mixtures(60)
Y = AMOUNTS[:, 0] + np.sin(AMOUNTS[:, 1])
OLD, NEW, OLD_Y = SPECTRA[:40], SPECTRA[40:], Y[:40]
DATA = table(OLD, OLD_Y)
ROW = np.arange(40)
FOLDS = np.equal.outer(np.arange(3), ROW % 3)


@pytest.mark.parametrize(("gamma", "sigma"), [(10, 0.1), (180, 11), (1e4, 1)])
def test_ls_svm_solves_its_linear_system(gamma, sigma):
    kernel = np.exp(-cdist(SPECTRA, OLD, "sqeuclidean") / (2 * sigma**2))
    system = np.block([[0, np.ones(40)], [np.ones((40, 1)), kernel[:40] + np.eye(40) / gamma]])
    bias, *alpha = np.linalg.solve(system, np.append(0, OLD_Y))
    found = LeastSquaresSvm(gamma, sigma).fit(OLD, OLD_Y).predict(NEW)
    np.testing.assert_allclose(found, kernel[40:] @ alpha + bias, atol=1e-8, rtol=0)


@pytest.mark.parametrize(
    "held_out",
    [np.eye(40, dtype=bool)[::-3], np.equal.outer(np.arange(14), ROW // 3), FOLDS, FOLDS[:1]],
    ids=["single rows", "replicates", "three folds", "hold-out"],
)
def test_ls_svm_leaves_out_as_separate_fits_do(held_out):
    grid = [LeastSquaresSvm(*point) for point in [(10, 1), (300, 0.2), (300, 1), (50, 20)]]
    assert_grid_equals_separate_fits(grid, DATA, held_out)


@pytest.mark.parametrize("points", [10, 100])
@pytest.mark.parametrize("alpha", [1e-4, 1.0])
def test_ridge_equals_scikit_learn(points, alpha):
    expected = linear_model.Ridge(alpha).fit(OLD[:, :points], OLD_Y).predict(NEW[:, :points])
    found = Ridge(alpha).fit(OLD[:, :points], OLD_Y).predict(NEW[:, :points])
    np.testing.assert_allclose(found, expected, atol=1e-8, rtol=0)


@pytest.mark.parametrize(("cost", "gamma", "epsilon"), [(1, 1, 0.1), (100, 4, 0.01), (1, 1, 9)])
def test_svr_equals_scikit_learn_on_the_standardised_target(cost, gamma, epsilon):
    peer = svm.SVR(C=cost, gamma=gamma / (100 * OLD.var()), epsilon=epsilon)
    expected = peer.fit(OLD, (OLD_Y - OLD_Y.mean()) / OLD_Y.std()).predict(NEW)
    found = reloaded(SupportVectorRegression(cost, gamma, epsilon).fitted(DATA)).apply(NEW)
    np.testing.assert_allclose(found, expected * OLD_Y.std() + OLD_Y.mean(), atol=1e-8, rtol=0)


def test_ridge_and_svr_share_work_without_changing_results():
    assert_grid_equals_separate_fits([Ridge(1), Ridge(1e-3)], DATA, FOLDS)
    grid = [SupportVectorRegression(*point) for point in product([1, 30], [0.5, 2], [0.1, 0.2])]
    assert_grid_equals_separate_fits(grid, DATA, FOLDS)


def test_boosted_trees_equal_xgboost_even_at_their_thresholds():
    xgboost = pytest.importorskip("xgboost")
    peer = xgboost.XGBRegressor(n_estimators=60, max_depth=4, learning_rate=0.1, n_jobs=1)
    # Its thresholds are training values, so these rows fall on them and one float32 either side.
    spectra = np.vstack([NEW, *(OLD * (1 + nudge) for nudge in (-1e-7, -1e-9, 0, 1e-9, 1e-7))])
    found = BoostedTrees(60, 4, 0.1).fit(OLD, OLD_Y).predict(spectra)
    np.testing.assert_array_equal(found, peer.fit(OLD, OLD_Y).predict(spectra))


def test_boosted_trees_share_work_and_learn_a_tiny_target():
    pytest.importorskip("xgboost")
    grid = [BoostedTrees(3), BoostedTrees(8), BoostedTrees(5, 2)]
    assert_grid_equals_separate_fits(grid, DATA, FOLDS)
    assert BoostedTrees().fit(OLD, OLD_Y * 1e-6).score(OLD, OLD_Y * 1e-6) > 0.99


def test_missing_xgboost_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    with pytest.raises(TrainingError, match=r"pip install 'nird\[xgboost\]'"):
        BoostedTrees().fit(OLD, OLD_Y)


@pytest.mark.parametrize("kind", ["ls_svm", "ridge", "svr"])
def test_spectra_that_never_vary_give_a_middling_value(kind):
    found = step_class(kind)().fit(np.full((40, 5), 0.3), OLD_Y).predict(np.full((1, 5), 0.3))
    assert found[0] == pytest.approx(OLD_Y.mean(), abs=OLD_Y.std() / 2)


@pytest.mark.parametrize("kind", ["ls_svm", "svr", "linear_svm", "rbf_svm", "mlle"])
def test_too_many_rows_for_a_kernel_are_refused(kind):
    data = table(np.zeros((200_000, 1)), np.arange(200_000) % 2, classes=("a", "b"))
    with pytest.raises(TrainingError, match="200,000 rows would need"):
        step_class(kind)().fitted(data)


def test_a_damaged_kernel_model_is_refused():
    with pytest.raises(ValueError, match="do not fit"):
        reloaded(LeastSquaresSvm().fitted(DATA), {"sum_/centre": lambda centre: centre[:1]})
