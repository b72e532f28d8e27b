from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import chisquare, mannwhitneyu, zscore
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

from nird_drivers.formats import read_spectra
from nird_models.errors import TrainingError
from nird_models.sampling import stratified_folds
from nird_models.search.margins import Influence, draw_subsets, fit_svms, margins_of
from nird_models.step import TrainingSet
from nird_models.steps.mia import MarginInfluence
from tests.shared_files import shared

PLANTED = [5, 24, 43, 62, 81, 100]


def table(spectra, y, classes=("healthy", "toxic")):
    axis = np.arange(spectra.shape[1]) + 900.0
    return TrainingSet(spectra, y.astype(float), axis, np.arange(len(y)), classes=classes)


def planted(rows=96, points=114, shift=4.0):
    y = np.arange(rows) % 2
    spectra = np.random.default_rng(0).normal(size=(rows, points))
    spectra[:, [each for each in PLANTED if each < points]] += shift * y[:, None]
    return table(0.5 + 0.002 * spectra, y)


def fit(scaled, y, subsets, costs):
    return fit_svms(scaled, 2.0 * y - 1, subsets, np.array(costs, float), 1, lambda _: None)[0]


def peer(spectra, y, cost):
    return SVC(kernel="linear", C=cost, tol=1e-7).fit(spectra, y)


def plain_holm(p_by_column, alpha):
    kept = []
    for place, column in enumerate(sorted(p_by_column, key=p_by_column.get)):
        if p_by_column[column] >= alpha / (len(p_by_column) - place):
            break
        kept.append(column)
    return kept


@pytest.mark.parametrize("shape", ["separable", "overlapping", "collinear", "wide", "copies"])
def test_svms_equal_scikit_learn(shape):
    data = planted(12 if shape == "wide" else 80, shift=0.5 if shape == "overlapping" else 4)
    spectra, y = data.spectra, data.y
    if shape == "collinear":
        spectra = spectra.cumsum(axis=1).cumsum(axis=1)
    if shape == "copies":
        spectra, y = np.tile(spectra[:, :20], (2, 3)), np.tile(y, 2)
    scaled, costs = zscore(spectra), [0.1, 1, 6, 12]
    subsets = draw_subsets(scaled.shape[1], 18, 8, 0)
    fits = fit(scaled, y, subsets, costs)
    weights = np.array([[peer(scaled[:, s], y, c).coef_[0] for c in costs] for s in subsets])
    np.testing.assert_allclose(margins_of(fits), 2 / np.linalg.norm(weights, axis=2), rtol=1e-3)
    np.testing.assert_allclose(fits[..., :-1], weights, atol=2e-3 * abs(weights).max())


def test_every_fit_converges_on_real_spectra():
    oils = read_spectra(shared("data/mayonnaise_oil.csv"))
    kind = oils.labels("oil_type")
    rows = np.isin(kind, ["soybean", "sunflower"])
    scaled, y = zscore(oils.spectra[rows], ddof=1), kind[rows] == "soybean"
    subsets = draw_subsets(351, 38, 10_000, 0)
    margins = margins_of(fit(scaled, y, subsets, [6]))[:, 0]
    for index in (0, 4326):  # the second makes the unguarded predictor-corrector cycle
        weights = peer(scaled[:, subsets[index]], y, 6).coef_
        assert margins[index] == pytest.approx(2 / np.linalg.norm(weights), rel=1e-3)


@pytest.mark.parametrize("cost", [6, 100, 10_000])
def test_fits_converge_at_low_rank_without_signal(cost):
    rng = np.random.default_rng(0)
    spectra = rng.normal(size=(100, 2)) @ rng.normal(size=(2, 55))
    scaled = zscore(spectra + rng.normal(0, 1e-6, spectra.shape))
    fits = fit(scaled, np.arange(100) < 10, draw_subsets(55, 50, 100, 0), [cost])
    np.testing.assert_allclose(fits[..., -1], -1, atol=1e-3)  # everything is the larger class


def test_the_intercept_is_not_penalised():
    (((weight, intercept),),) = fit(np.array([[9.0], [11]]), np.arange(2), np.array([[0]]), [50])
    assert (weight, intercept) == pytest.approx((1, -10), rel=1e-5)


def test_subsets_are_uniform_and_without_replacement():
    subsets = np.sort(draw_subsets(7, 3, 7000, 0))
    assert (np.diff(subsets) > 0).all()
    counts = np.unique(subsets, axis=0, return_counts=True)[1]
    assert len(counts) == 35
    assert chisquare(counts).pvalue > 0.01


@pytest.mark.parametrize("decimals", [0, 12])
def test_the_tests_equal_scipy_and_holm(decimals):
    subsets = draw_subsets(40, 8, 900, 0)
    noise = np.random.default_rng(1).normal(size=900)
    margins = (np.linspace(-0.8, 0.8, 40)[subsets].sum(axis=1) + noise).round(decimals)
    sides = [(margins[m], margins[~m]) for m in (subsets == np.arange(40)[:, None, None]).any(2)]
    gain = np.array([inside.mean() - outside.mean() for inside, outside in sides])
    p = np.array([mannwhitneyu(*each).pvalue for each in sides])
    found = Influence.of(margins, subsets, 40)
    np.testing.assert_allclose(found.gain, gain)
    np.testing.assert_allclose(found.p, p)
    expected = plain_holm({column: p[column] for column in np.flatnonzero(gain > 0)}, 0.05)
    assert 3 < len(expected) < np.sum((gain > 0) & (p < 0.05))
    assert found.significant(0.05).tolist() == expected


def test_mia_finds_the_planted_bands_in_small_absorbances():
    step = MarginInfluence(2000, 30, 6).fitted(planted())
    assert step.columns_.tolist() == PLANTED
    assert step.details()["notes"] == []
    best, *_, worst = step.details()["margins"]
    assert best["column"] in PLANTED
    assert worst["column"] not in PLANTED
    assert len(best["without"]) == 500
    assert np.mean(best["with"]) > np.mean(best["without"])


def test_jobs_change_nothing_and_the_seed_does():
    data, step = planted(), MarginInfluence(600, rank=True)
    assert step.fitted(data).details() == step.fitted(replace(data, jobs=3)).details()
    assert step.fitted(data).details() != step.fitted(replace(data, seed=1)).details()


def plain_mistakes(data, held, columns, cost):
    spectra = data.spectra[:, columns]
    mean, spread = spectra[~held].mean(axis=0), spectra[~held].std(axis=0, ddof=1)
    scale = FunctionTransformer(lambda rows: (rows - mean) / spread)
    model = make_pipeline(scale, SVC(kernel="linear", C=cost, tol=1e-7))
    return np.sum(model.fit(spectra[~held], data.y[~held]).predict(spectra[held]) != data.y[held])


def test_ranking_keeps_the_count_with_the_lowest_error_by_sample():
    data = planted(60, shift=2.0)
    data = replace(data, group=np.arange(60) // 4 * 2 + np.arange(60) % 2)
    step = MarginInfluence(2000, rank=True).fitted(data)
    errors = {each["wavelengths"]: each["error"] for each in step.details()["history"]}
    folds = stratified_folds(data.group, data.y, 5, 1, 0)
    every = MarginInfluence(2000).fitted(data).columns_
    assert set(step.columns_) <= set(every)
    assert errors[len(step.columns_)] == min(errors.values()) < errors[1]
    for columns in (step.columns_, every, [step.details()["margins"][0]["column"]]):
        mistakes = sum(plain_mistakes(data, held, columns, 1) for held in folds)
        assert errors[len(columns)] == mistakes / 60


def test_tuning_scores_each_point_on_rows_that_its_analysis_never_saw():
    data, shares = planted(40, points=28, shift=2.0), []
    step = MarginInfluence(150, tune=True).fitted(replace(data, progress=shares.append))
    errors = {(each["variables"], each["cost"]): each["error"] for each in step.details()["tuning"]}
    assert list(errors) == [(size, cost) for size in (10, 20) for cost in range(1, 13)]
    assert errors[step.variables_, step.cost_] == min(errors.values())
    assert step.settings_used()["variables"] == step.variables_
    assert (np.diff(shares) > -1e-12).all()
    assert shares[-1] == pytest.approx(1)
    for size, cost in [(10, 1), (20, 7)]:
        mistakes = 0
        for held in stratified_folds(data.group, data.y, 5, 1, 0):
            columns = MarginInfluence(150, size, cost).fitted(data.rows(~held)).columns_
            mistakes += plain_mistakes(data, held, columns, cost)
        assert errors[size, cost] == mistakes / 40


def test_with_nothing_significant_every_wavelength_stays():
    step = MarginInfluence(5, rank=True).fitted(planted())
    assert len(step.columns_) == 114
    assert "kept them all" in step.details()["notes"][-1]


def test_a_small_table_gets_smaller_subsets_without_its_constant_columns():
    data = planted(points=12)
    data.spectra[:, :2] = 0.1
    data.spectra[:, 2:9] = planted().spectra[:, [*PLANTED, 0]]
    step = MarginInfluence().fitted(data)
    without_constants = MarginInfluence(variables=5).fitted(table(data.spectra[:, 2:], data.y))
    assert step.columns_.tolist() == (without_constants.columns_ + 2).tolist()
    assert step.details()["margins"][0]["column"] in step.columns_
    assert step.settings_used()["variables"] == 5
    assert "2 wavelengths that never vary" in step.details()["notes"][0]
    assert "drew 5 wavelengths" in step.details()["notes"][1]


def test_an_svm_without_weights_has_no_margin():
    data = replace(planted(120, shift=0), y=(np.arange(120) < 20).astype(float))
    data.spectra[:20, PLANTED] += 0.02
    step = MarginInfluence(1500, 4).fitted(data)
    assert set(PLANTED) <= set(step.columns_)
    assert "every row in one class" in step.details()["notes"][0]


@pytest.mark.parametrize("data", [planted(192, shift=0.7), planted(points=12)])
def test_margins_that_favour_noise_are_pointed_out(data):
    step = MarginInfluence(500, 5).fitted(data)
    assert 5 not in step.columns_  # the method's own flaw, where most subsets cannot separate
    assert "came from worse fits" in step.details()["notes"][0]


def test_an_interruption_ends_the_search():
    def interrupt(share):
        shares.append(share)
        raise KeyboardInterrupt

    shares = []
    with pytest.raises(KeyboardInterrupt):
        MarginInfluence(100_000).fitted(replace(planted(), jobs=2, progress=interrupt))
    assert shares[0] < 0.01


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"classes": ()}, "not numbers"),
        ({"classes": ("a", "b", "c"), "y": np.arange(96) % 3.0}, "there are 3"),
        ({"y": np.zeros(96)}, "one class"),
        ({"spectra": np.ones((96, 114))}, "spectra are the same"),
        ({"group": np.arange(96) % 2}, "two samples of each class"),
    ],
)
def test_mia_names_what_is_wrong_with_a_table(change, message):
    with pytest.raises(TrainingError, match=message):
        MarginInfluence(rank=True).fitted(replace(planted(), **change))
