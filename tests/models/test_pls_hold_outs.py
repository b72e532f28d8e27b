from itertools import combinations_with_replacement

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression

from nird_models.parts.pls_components import fit_on_rows
from nird_models.parts.pls_gram import predict_from_gram
from nird_models.parts.pls_row_products import predict_from_row_products
from nird_models.steps.pls import PartialLeastSquares
from tests.models.planted_bands import table

ROUTES = [(predict_from_gram, 6000, 60), (predict_from_row_products, 50, 80)]


def nested(rows):
    """Single folds and pairs of them. Some rows are never held out."""
    fold = np.random.default_rng(0).integers(-1, 4, rows)
    return np.array([np.isin(fold, pair) for pair in combinations_with_replacement(range(4), 2)])


def smooth(rows, points):
    rng = np.random.default_rng(1)
    spectra = 1000 + rng.normal(size=(rows, points)).cumsum(axis=1)
    return spectra, 500 + spectra[:, 9] - spectra[:, 30] + rng.normal(size=rows)


@pytest.mark.parametrize(("route", "rows", "points"), ROUTES)
@pytest.mark.parametrize("scale", [1e-9, 1.0, 6e4])
def test_each_route_equals_scikit_learn_on_overlapping_hold_outs(route, rows, points, scale):
    (spectra, y), held_out = smooth(rows, points), nested(rows)
    found = route(scale * spectra, y, held_out, 9)
    for count in (1, 9):
        peer = PLSRegression(count, scale=False)
        expected = [peer.fit(spectra[~held], y[~held]).predict(spectra[held]) for held in held_out]
        np.testing.assert_allclose(found[:, count], np.concatenate(expected), rtol=0, atol=1e-8)
    np.testing.assert_allclose(found, fit_on_rows(spectra, y, held_out, 9)[1], rtol=0, atol=1e-8)


@pytest.mark.parametrize(("route", "rows", "points"), ROUTES)
@pytest.mark.parametrize("weakest", [1e-7, 0.0])
def test_weak_or_absent_components_are_left_to_the_exact_route(route, rows, points, weakest):
    rng = np.random.default_rng(2)
    amounts, held_out = rng.normal(size=(rows, 4)), nested(rows)
    spectra = 2 + amounts * [1, 1, 1, weakest] @ rng.normal(size=(4, points))
    y = amounts.sum(axis=1)
    assert route(spectra, y, held_out, 9) is None

    found = PartialLeastSquares.predict_held_out(
        [PartialLeastSquares(9)], table(spectra, y), held_out
    )
    design = np.column_stack([np.ones(rows), amounts[:, : 4 if weakest else 3]])
    for held, predicted in zip(held_out, found, strict=True):
        expected = design[held] @ np.linalg.lstsq(design[~held], y[~held])[0]
        np.testing.assert_allclose(predicted[:, 0], expected, atol=1e-3 if weakest else 1e-9)


@pytest.mark.parametrize(("rows", "points"), [(6000, 60), (50, 80)])
@pytest.mark.parametrize("constant", ["spectra", "y"])
def test_nothing_to_learn_gives_the_mean(rows, points, constant):
    (spectra, y), held_out = smooth(rows, points), nested(rows)
    (spectra if constant == "spectra" else y)[:] = 0.3
    found = PartialLeastSquares.predict_held_out(
        [PartialLeastSquares(9)], table(spectra, y), held_out
    )
    for held, predicted in zip(held_out, found, strict=True):
        np.testing.assert_allclose(predicted, y[~held].mean())
