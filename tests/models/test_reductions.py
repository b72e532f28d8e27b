from itertools import combinations_with_replacement

import numpy as np
import pytest
from scipy.linalg import orth
from sklearn.decomposition import PCA
from sklearn.manifold import LocallyLinearEmbedding

from nird_models.errors import TrainingError, UnsuitableSetting
from nird_models.parts import neighbourhoods
from nird_models.steps import step_class
from nird_models.steps.hlle import HessianEigenmaps
from nird_models.steps.pca import PrincipalComponents
from tests.models.fitted_steps import reloaded, table

RNG = np.random.default_rng(0)
PLACE = RNG.uniform(-1, 1, (130, 2)) * [1.5, 1]
SHEET = np.column_stack([np.sin(PLACE[:, 0]), np.cos(PLACE[:, 0]), PLACE[:, 1]])
SPECTRA = 5 + SHEET @ orth(RNG.normal(size=(40, 3))).T + RNG.normal(0, 3e-3, (130, 40))
OLD, NEW = SPECTRA[:120], SPECTRA[120:]

manifolds = pytest.mark.parametrize("embedding", [*map(step_class, ["mlle", "ltsa", "hlle"])])


def assert_equal_but_for_signs(found, expected):
    np.testing.assert_allclose(found * np.sign(np.vecdot(found.T, expected.T)), expected, atol=1e-8)


def share_explained(coordinates, truth):
    design = np.column_stack([np.ones(len(truth)), coordinates])
    return 1 - np.linalg.lstsq(design, truth)[1] / (len(truth) * truth.var(axis=0))


@pytest.mark.parametrize("setting", [{"components": 4}, {"variance": 0.86}, {"variance": 0.9999}])
def test_pca_equals_scikit_learn(setting):
    step = PrincipalComponents(**setting).fit(OLD)
    expected = PCA(*setting.values(), svd_solver="full").fit(OLD).transform(NEW)
    np.testing.assert_allclose(step.transform(NEW), expected, atol=1e-10)
    assert step.output_axis(np.arange(40.0)).tolist() == list(range(1, expected.shape[1] + 1))


def test_pca_stops_at_the_rank():
    step = PrincipalComponents(10).fit(OLD[:4])
    assert step.transform(NEW).shape == (10, 3)
    assert "components = 3, not 10" in step.details()["notes"][0]
    with pytest.raises(TrainingError, match="all alike"):
        PrincipalComponents().fit(np.full((9, 5), 0.1))


def test_pca_takes_one_setting():
    with pytest.raises(ValueError, match="not both"):
        PrincipalComponents(3, 0.9).fit(OLD)


@pytest.mark.parametrize(
    ("kind", "method", "neighbours", "components"),
    [
        ("mlle", "modified", 15, 2),
        ("mlle", "modified", 50, 4),
        ("ltsa", "ltsa", 15, 2),
        ("ltsa", "ltsa", 50, 2),
        # With its fewest neighbours, all that is not affine is quadratic.
        ("hlle", "hessian", 15, 4),
    ],
)
def test_manifolds_place_new_spectra_as_scikit_learn_does(kind, method, neighbours, components):
    peer = LocallyLinearEmbedding(
        n_neighbors=neighbours, n_components=components, method=method, eigen_solver="dense"
    )
    found = step_class(kind)(neighbours, components).fit(OLD).transform(NEW)
    assert_equal_but_for_signs(found, peer.fit(OLD).transform(NEW) * np.sqrt(len(OLD)))


def test_hlle_equals_its_definition():
    penalty = np.zeros((120, 120))
    for row in OLD:
        near = np.argsort(np.linalg.norm(OLD - row, axis=1))[1:21]
        tangents = list(np.linalg.svd(OLD[near] - OLD[near].mean(axis=0)).U.T[:2])
        products = [a * b for a, b in combinations_with_replacement(tangents, 2)]
        basis = []
        for term in [np.ones(20), *tangents, *products]:
            term = term - sum(done * (done @ term) for done in basis)
            basis.append(term / np.linalg.norm(term))
        penalty[np.ix_(near, near)] += sum(np.outer(each, each) for each in basis[3:])
    expected = np.linalg.eigh(penalty).eigenvectors[:, 1:3] * np.sqrt(120)
    assert_equal_but_for_signs(HessianEigenmaps(20, 2).fit(OLD).coordinates_, expected)


@manifolds
def test_manifolds_unroll_a_sheet_despite_a_row_that_is_nobodys_neighbour(embedding):
    stray = OLD[0] + RNG.normal(0, 0.15, 40)
    step = embedding(15, 2).fit(np.vstack([OLD, stray]))
    assert share_explained(step.transform(SPECTRA), PLACE).min() > 0.95
    np.testing.assert_allclose(step.coordinates_.std(axis=0), 1)


@manifolds
def test_copies_and_order_of_rows_change_nothing(embedding):
    expected = embedding(15, 2).fit(OLD).transform(NEW)
    neighbourhoods._remembered.clear()
    np.testing.assert_array_equal(embedding(15, 2).fit(OLD).transform(NEW), expected)
    muddled = np.vstack([OLD[::-1], OLD[:30] * (1 + 1e-15)])
    np.testing.assert_allclose(embedding(15, 2).fit(muddled).transform(NEW), expected, atol=1e-8)


@manifolds
def test_manifolds_stop_at_the_rank(embedding):
    flat = 5 + PLACE @ orth(SPECTRA[:2].T).T
    step = embedding(25, 4).fit(flat)
    assert "components = 2, not 4" in step.details()["notes"][0]
    assert share_explained(step.transform(flat), PLACE).min() > 0.99


@manifolds
def test_neighbours_must_be_fewer_than_the_rows(embedding):
    assert np.isfinite(embedding(19, 2).fit(OLD[:20]).transform(NEW)).all()
    with pytest.raises(UnsuitableSetting, match="fewer neighbours"):
        embedding(20, 2).fit(OLD[:20])


def test_hlle_needs_a_neighbour_for_each_term():
    with pytest.raises(UnsuitableSetting, match="needs 15 neighbours"):
        HessianEigenmaps(14, 4).fit(OLD)


def test_remembered_neighbourhoods_stay_within_their_memory(monkeypatch):
    monkeypatch.setattr(neighbourhoods, "REMEMBERED_BYTES", 500_000)
    for count in range(15, 20):
        HessianEigenmaps(count).fit(OLD[1:])
    assert [each.members.shape for each in neighbourhoods._remembered.values()] == [(119, 19)]


def test_a_damaged_embedding_is_refused():
    with pytest.raises(ValueError, match="do not fit"):
        reloaded(HessianEigenmaps().fitted(table(OLD)), {"points_": lambda points: points[1:]})
