import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression

from nird_drivers.formats import read_spectra
from nird_models.search.pls_fitness import PlsFitness, pls_coefficients
from tests.models.planted_bands import slow_errors
from tests.shared_files import shared

SPECTRA = 50 + np.random.default_rng(0).normal(size=(30, 90)).cumsum(axis=1)
Y = SPECTRA[:, 10] - SPECTRA[:, 60] + np.random.default_rng(1).normal(size=30)
UNEVEN_FOLDS = np.random.default_rng(2).permutation(np.repeat(np.arange(5), [1, 2, 4, 9, 14]))


@pytest.mark.parametrize("fold", [np.arange(30), UNEVEN_FOLDS], ids=["one out", "uneven"])
@pytest.mark.parametrize("every", [1, 7], ids=["wide", "narrow"])
@pytest.mark.parametrize("scale", [1e-9, 6e4])
def test_errors_equal_scikit_learn(fold, every, scale):
    subset = np.arange(90) % every == 0
    found = PlsFitness(scale * SPECTRA, Y, fold, 10).by_components(subset[None])[0]
    np.testing.assert_allclose(found, slow_errors(SPECTRA[:, subset], Y, fold, 10), rtol=1e-8)


def test_errors_hold_on_nearly_collinear_spectra():
    meat = read_spectra(shared("data/meat_tecator.csv"))
    fold, subset = np.arange(215) % 10, np.arange(100) % 3 == 0
    found = PlsFitness(meat.spectra, meat.labels("fat"), fold, 20).by_components(subset[None])[0]
    expected = slow_errors(meat.spectra[:, subset], meat.labels("fat"), fold, 20)
    np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_coefficients_equal_scikit_learn():
    peer = PLSRegression(6, scale=False)
    expected = peer.fit(SPECTRA, Y).coef_[0]
    np.testing.assert_allclose(pls_coefficients(SPECTRA, Y, 6), expected, atol=1e-10)
    for index, found in enumerate(PlsFitness(SPECTRA, Y, UNEVEN_FOLDS, 6).fold_coefficients().T):
        rest = index != UNEVEN_FOLDS
        np.testing.assert_allclose(found, peer.fit(SPECTRA[rest], Y[rest]).coef_[0], atol=1e-10)


@pytest.mark.parametrize(
    ("spectra", "rank"),
    [
        (SPECTRA[:, [10, 40, 60]] @ SPECTRA[:3, ::4] / 100, 3),
        (SPECTRA[:, [10, 10, 60, 60, 60]], 2),
        (np.column_stack([SPECTRA[:, 10], np.full((30, 4), 0.3)]), 1),
        (SPECTRA[:6], 4),
    ],
    ids=["mixtures", "copies", "constant", "few rows"],
)
def test_components_beyond_the_rank_change_nothing(spectra, rank):
    y, fold = Y[: len(spectra)], np.arange(len(spectra))
    found = PlsFitness(spectra, y, fold, 12).by_components(np.ones((1, spectra.shape[1]), bool))[0]
    assert len(found) > rank
    np.testing.assert_allclose(found[rank - 1 :], slow_errors(spectra, y, fold, rank)[-1])


def test_a_column_that_varies_only_in_the_held_out_row_predicts_the_mean():
    spectra = np.eye(30)[:, :1]
    expected = Y - (Y.sum() - Y) / 29
    expected[1:] = Y[1:] - (Y[1:].sum() - Y[1:]) / 28
    found = PlsFitness(spectra, Y, np.arange(30), 3)(np.ones((1, 1), bool))
    np.testing.assert_allclose(found, np.sqrt(np.mean(expected**2)))
