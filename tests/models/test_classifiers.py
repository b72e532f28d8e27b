from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from nird_models.errors import TrainingError
from nird_models.parts.probability import fit_sharpness
from nird_models.steps.linear_svm import LinearSvm
from nird_models.steps.pls_lda import PlsLda
from nird_models.steps.random_forest import RandomForest
from nird_models.steps.rbf_svm import RbfSvm
from nird_models.steps.simca import Simca
from tests.models.fitted_steps import assert_grid_equals_separate_fits, reloaded, table

POINTS = 30
CALIBRATED = [PlsLda(6), LinearSvm(), RbfSvm(10), Simca(2)]
every_classifier = pytest.mark.parametrize("template", [*CALIBRATED, RandomForest()], ids=repr)
calibrated = pytest.mark.parametrize("template", CALIBRATED, ids=repr)
class_counts = pytest.mark.parametrize("classes", [2, 4])


def samples(count, classes=2, gap=2.0, scans=1, seed=0):
    """Each class has a band of its own, over noise and two directions of shared variation."""
    rng = np.random.default_rng(seed)
    y = np.arange(count) % classes
    shared = rng.normal(size=(count, 2)) @ np.sin(np.outer([0.2, 0.5], np.arange(POINTS)))
    spectra = 3 + gap * np.eye(POINTS)[y] + 2 * shared + rng.normal(size=(count, POINTS))
    group = np.repeat(np.arange(count), scans)
    spectra = spectra[group] + rng.normal(0, 0.01, (len(group), POINTS))
    return table(spectra, y[group], group, classes=tuple("abcd"[:classes]))


@class_counts
@pytest.mark.parametrize(
    ("template", "peer"),
    [
        (LinearSvm(0.5), make_pipeline(StandardScaler(), SVC(C=0.5, kernel="linear"))),
        (RbfSvm(5), make_pipeline(SVC(C=5))),
    ],
)
def test_svms_equal_scikit_learn(template, peer, classes):
    data, new = samples(61, classes), samples(200, classes, seed=1).spectra
    step = template.fitted(data)
    peer.set_params(svc__decision_function_shape="ovo").fit(data.spectra, data.y)
    margins = peer.decision_function(new)
    first_class = -margins if classes == 2 else margins[:, : classes - 1].min(axis=1)
    np.testing.assert_allclose(step.decide(new)[:, 0], first_class, atol=1e-8, rtol=0)
    wins_every_duel = step.decide(new).max(axis=1) > 0
    assert wins_every_duel.mean() > 0.8
    assert (step.apply(new).argmax(axis=1) == peer.predict(new))[wins_every_duel].all()


def test_linear_svm_ignores_a_constant_column_and_can_leave_the_scale_alone():
    data = samples(60)
    data.spectra[:, 7] = 0.1
    assert not LinearSvm().fitted(data).coef_[7].any()
    peer = SVC(kernel="linear", tol=1e-6).fit(data.spectra, data.y)
    found = LinearSvm(autoscale=False).fitted(data).coef_
    np.testing.assert_allclose(-found.T, peer.coef_, atol=2e-3)


@class_counts
def test_pls_lda_equals_scikit_learns_pls_then_lda(classes):
    data, new = samples(60, classes), samples(200, classes, seed=1).spectra
    pls = PLSRegression(4, scale=False, tol=1e-26, max_iter=10_000)
    pls.fit(data.spectra, np.eye(classes)[data.y.astype(int)])
    lda = LinearDiscriminantAnalysis().fit(pls.transform(data.spectra), data.y)
    step = PlsLda(4).fitted(data)
    found, expected = step.decide(new), lda.predict_log_proba(pls.transform(new))
    found, expected = found - found[:, :1], expected - expected[:, :1]
    np.testing.assert_allclose(found / found.std(), expected / expected.std(), atol=1e-8)
    scores = step.score_space(data).training_scores
    np.testing.assert_allclose(abs(scores), abs(stats.zscore(pls.x_scores_, ddof=1)), atol=1e-8)


def test_pls_lda_favours_the_commoner_class_as_lda_does():
    data, new = samples(200, gap=1), samples(200, gap=1, seed=1).spectra
    data = data.rows((data.y == 0) | (data.group < 50))
    pls = PLSRegression(3, scale=False).fit(data.spectra, data.y)
    lda = LinearDiscriminantAnalysis().fit(pls.transform(data.spectra), data.y)
    found = PlsLda(3).fitted(data).apply(new).argmax(axis=1)
    assert np.mean(found == lda.predict(pls.transform(new))) >= 0.99


@class_counts
def test_pls_lda_stops_at_the_rank(classes):
    data = samples(40, classes, gap=9)
    data = replace(data, spectra=data.spectra[:, :5] @ data.spectra[:5])
    step = PlsLda(20).fitted(data)
    assert "components = 5, not 20" in step.details()["notes"][0]
    assert (step.apply(data.spectra).argmax(axis=1) == data.y).all()


def test_random_forest_equals_scikit_learn_even_at_its_thresholds():
    data = replace(samples(60, 4), seed=7)
    step = RandomForest(70).fitted(data)
    peer = RandomForestClassifier(70, random_state=7).fit(data.spectra, data.y)
    new = samples(70, 4, seed=1).spectra
    for row, tree in zip(new, peer.estimators_, strict=True):
        row[tree.tree_.feature[0]] = tree.tree_.threshold[0]
    np.testing.assert_allclose(step.apply(new), peer.predict_proba(new), atol=1e-12)


@pytest.mark.parametrize(
    "damage",
    [
        {"forest_/children": lambda links: links[::-1]},
        {"forest_/children": lambda links: links + 1},
        {"forest_/column": lambda column: column - 1},
        {"forest_/column": lambda column: column + POINTS},
        {"forest_/value": lambda shares: 2 * shares},
    ],
)
def test_a_damaged_forest_is_refused(damage):
    with pytest.raises(ValueError, match="a tree"):
        reloaded(RandomForest(3).fitted(samples(20)), damage)


def test_simca_distances_equal_their_definition():
    data, new = samples(60), samples(50, seed=1).spectra
    step = Simca(2, 0.9).fitted(data)
    pca = PCA(2).fit(data.spectra[data.y == 1])
    scores = pca.transform(new)
    t_squared = np.sum(scores**2 / pca.explained_variance_, axis=1)
    limit = 2 * 29 * 31 / (30 * 28) * stats.f.ppf(np.sqrt(0.9), 2, 28)
    q = np.sum((new - pca.inverse_transform(scores)) ** 2, axis=1)
    expected = np.maximum(t_squared / limit, q / step.models_[1].q_limit)
    np.testing.assert_allclose(step.distances(new)[:, 1], expected)


@pytest.mark.parametrize("confidence", [0.8, 0.95])
def test_simca_accepts_its_own_at_the_confidence_and_no_stranger(confidence):
    step = Simca(2, confidence).fitted(samples(200, gap=15, scans=3))
    new = samples(4000, 4, gap=15, seed=1)
    belongs, known = step.belongs(new.spectra), new.y < 2
    assert belongs[known].mean() == pytest.approx(confidence, abs=0.05)
    assert not belongs[~known].any()
    assert (step.apply(new.spectra).argmax(axis=1) == new.y)[belongs].all()


def test_simca_says_what_it_did_for_a_small_class():
    data = samples(40, gap=15)
    step = Simca(2).fitted(data.rows((data.y == 0) | (data.group == 1)))
    fewer, lent = step.details()["notes"]
    assert "components = 0 for b" in fewer and "b has one sample" in lent


def test_sharpness_minimises_the_penalised_cross_entropy():
    data = samples(60, 4)
    decisions, own = data.spectra[:, :4], np.eye(4, dtype=bool)[data.y.astype(int)]
    margin = decisions[own] - decisions[~own].reshape(60, 3).max(axis=1)
    narrow = np.percentile(abs(margin), 25)
    penalty = margin.clip(-narrow, narrow).sum() / (60 / 2 + 2)
    best = minimize_scalar(lambda s: s * penalty - log_softmax(s * decisions, axis=1)[own].sum())
    assert fit_sharpness(decisions[None], data)[0] == pytest.approx(best.x, rel=1e-4)


def test_a_far_class_neither_blunts_the_rest_nor_earns_certainty():
    data = samples(60, 4, gap=7)
    data.spectra[data.y == 3, 3] += 100
    sureness = PlsLda(6).fitted(data).apply(data.spectra).max(axis=1)
    assert sureness[data.y < 3].mean() > 0.9
    assert sureness.max() < 0.99


@calibrated
@class_counts
@pytest.mark.parametrize("gap", [0, 2.5])
def test_probabilities_are_honest_even_with_replicates(template, classes, gap):
    new, excess = samples(3000, classes, gap, seed=9), []
    # One training set of this size knows its own accuracy only to about 0.04.
    for seed in range(6):
        step = template.fitted(samples(120, classes, gap, scans=3, seed=seed))
        probabilities = step.apply(new.spectra)
        chosen = probabilities.argmax(axis=1)
        np.testing.assert_array_equal(chosen, step.decide(new.spectra).argmax(axis=1))
        excess.append(probabilities.max(axis=1).mean() - np.mean(chosen == new.y))
    assert -0.1 < np.mean(excess) < 0.05


@every_classifier
@pytest.mark.parametrize("kept", [[0, 2, 3], [1, 3], [2]])
def test_an_absent_class_gets_no_probability(template, kept):
    data = samples(80, 4, gap=15)
    data = data.rows(np.isin(data.y, kept))
    probabilities = reloaded(template.fitted(data)).apply(data.spectra)
    assert probabilities.shape == (len(data.y), 4)
    np.testing.assert_allclose(probabilities[:, kept].sum(axis=1), 1)
    np.testing.assert_array_equal(probabilities.argmax(axis=1), data.y)


@every_classifier
def test_spectra_that_never_vary_give_even_odds(template):
    data = replace(samples(20), spectra=np.full((20, POINTS), 0.3))
    np.testing.assert_allclose(template.fitted(data).apply(data.spectra), 0.5, atol=0.1)


@every_classifier
def test_a_numeric_target_is_refused(template):
    with pytest.raises(TrainingError, match="this target is a number"):
        template.fitted(replace(samples(20), classes=()))


@pytest.mark.parametrize(
    "grid",
    [
        [PlsLda(5), PlsLda(1), PlsLda(40)],
        [LinearSvm(0.1), LinearSvm(1, autoscale=False), LinearSvm(1)],
        [RbfSvm(1, 1), RbfSvm(1, 2), RbfSvm(9, 1)],
        [Simca(1), Simca(3, 0.99)],
    ],
    ids=lambda grid: grid[0].kind(),
)
@class_counts
def test_grids_share_work_without_changing_results(grid, classes):
    data = samples(48, classes)
    assert_grid_equals_separate_fits(grid, data, np.array([data.group < 9, data.y == 1]))
