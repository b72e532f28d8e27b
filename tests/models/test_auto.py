import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct, Matern

from nird_drivers.formats import read_spectra
from nird_models import TrainingError, dump_model, load_model
from nird_models.html_report import render
from nird_models.parts.evidence import Kernel, negative_log_evidence
from nird_models.parts.robust_ridge import robust_ridge
from nird_models.step import TrainingSet
from nird_models.steps import gaussian_process
from nird_models.steps.bin import Bin
from nird_models.steps.blend import Blend
from nird_models.steps.gaussian_process import GaussianProcess
from nird_models.training import train
from tests.models.mixtures import AXIS_NM, absorbance, fit, mixtures, values
from tests.models.quick_recipes import run
from tests.shared_files import shared

pytestmark = pytest.mark.filterwarnings("error")
RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 6)) / 6**0.5
Y = np.sin(3 * X[:, 0]) + X[:, 1] + RNG.uniform(-0.1, 0.1, 60)
SPECTRA, AMOUNTS = mixtures(60)


@pytest.fixture(autouse=True)
def same_draws_in_any_order():
    RNG.bit_generator.state = np.random.default_rng(1).bit_generator.state


def data_of(spectra, y, group=None):
    rows, points = spectra.shape
    return TrainingSet(
        spectra, y, np.arange(float(points)), np.arange(rows) if group is None else group
    )


def scikit_learn_kernel(kernel):
    return (
        kernel.linear * DotProduct(0, "fixed") + kernel.curved * Matern(3**0.5 / kernel.rate) + 100
    )


def test_the_evidence_is_a_normal_likelihood_and_its_gradient_is_right():
    def kernel_at(logs):
        return Kernel(*np.exp(logs[:2]), np.exp(logs[2] / 2), np.exp(logs[3:]))

    def likelihood(logs):
        kernel = kernel_at(logs)
        covariance = scikit_learn_kernel(kernel)(X * kernel.column_weights**0.5) + np.eye(60)
        best_scale = Y @ np.linalg.solve(covariance, Y) / 60
        return -multivariate_normal(cov=best_scale * covariance).logpdf(Y)

    first, second = RNG.normal(size=(2, 9))
    (value, *gradient), (other, *_) = (
        negative_log_evidence(kernel_at(at), X, Y) for at in (first, second)
    )
    assert value - other == pytest.approx(likelihood(first) - likelihood(second))
    expected = approx_fprime(first, likelihood, 1e-6)
    np.testing.assert_allclose(np.concatenate(gradient), expected, atol=1e-3)


def test_the_process_predicts_as_scikit_learns_does():
    x, y = X[:, :2], np.linspace(-0.3, 0.3, 60) + X[:, 0] ** 2  # no gross error to weigh down
    step = GaussianProcess(scaling=0).fitted(data_of(x, y))
    scale = (step._kernel.column_weights / x.var(axis=0).sum()) ** 0.5
    peer = GaussianProcessRegressor(
        scikit_learn_kernel(step._kernel), alpha=1, optimizer=None, normalize_y=True
    )
    peer.fit((x - step.mean_) * scale, y)
    new = RNG.normal(size=(9, 2))
    np.testing.assert_allclose(step.apply(new), peer.predict((new - step.mean_) * scale), atol=1e-5)


def test_held_out_predictions_leave_out_whole_samples():
    group = RNG.integers(25, size=60)
    weight = 1 / np.bincount(group)[group]
    expected = np.empty(60)
    for sample in np.unique(group):
        rest = group != sample
        weighted = X[rest].T * weight[rest]
        expected[~rest] = X[~rest] @ np.linalg.solve(
            weighted @ X[rest] + np.eye(6), weighted @ Y[rest]
        )
    np.testing.assert_allclose(robust_ridge(X.copy(), Y, group).held_out, expected)


def test_a_gross_laboratory_error_hardly_moves_the_fit():
    truth = np.arange(6.0)
    y = 30 * X @ truth + RNG.normal(size=60)
    y[7] += 300
    plain = np.linalg.lstsq(30 * X, y)[0]
    robust = robust_ridge(30 * X, y, np.arange(60)).coefficients
    assert np.linalg.norm(robust - truth) < 0.2 * np.linalg.norm(plain - truth)


def test_a_table_larger_than_the_caps_is_fitted_nearly_as_well(monkeypatch):
    x = RNG.normal(size=(700, 4))
    y = np.sin(x[:, 0]) + x[:, 1]
    monkeypatch.setattr(gaussian_process, "TUNING_SAMPLES", 100)
    monkeypatch.setattr(gaussian_process, "CENTRES", 60)
    step = GaussianProcess().fitted(data_of(x[:600], y[:600] + RNG.normal(0, 0.1, 600)))
    assert len(step.centres_) == 60
    assert np.std(step.apply(x[600:]) - y[600:]) < 0.05


def test_bins_are_means_of_equal_runs():
    step = Bin(3).fit(np.arange(8.0)[None])
    assert step.transform(np.arange(8.0)[None]).tolist() == [[1, 4, 6.5]]


def test_the_weight_goes_to_a_planted_band():
    amount = RNG.normal(size=80)
    clutter = RNG.normal(size=(80, 120)).cumsum(axis=1) / 20
    spectra = clutter + np.outer(amount, np.exp(-(((np.arange(120) - 90) / 3) ** 2)))
    relevance = Blend().fitted(data_of(spectra, amount)).details()["relevance"]["share"]
    assert relevance[78:103].sum() > 0.6


def test_auto_is_the_default_and_repeats_with_any_jobs():
    ids = [f"S{row}" for row in range(60)]
    model = train(AXIS_NM, SPECTRA, {"protein": AMOUNTS[:, 0]}, sample_ids=ids)
    saved = dump_model(fit(SPECTRA, AMOUNTS[:, 0], recipe="auto", jobs=3))
    assert dump_model(model) == saved
    assert load_model(saved).predict(AXIS_NM, SPECTRA) == model.predict(AXIS_NM, SPECTRA)


def test_a_curved_relation_beats_pls_with_honest_intervals_that_widen():
    spectra, amounts = mixtures(400)
    y = (amounts[:, 0] - 12) ** 2 + amounts[:, 1] + np.random.default_rng(1).normal(0, 0.2, 400)
    auto, pls = (fit(spectra[:100], y[:100], recipe=name) for name in ("auto", "pls"))
    found = auto.predict(AXIS_NM, spectra[100:])
    error, pls_error = (
        np.nanstd(np.array(values(each), float) - y[100:])
        for each in (found, pls.predict(AXIS_NM, spectra[100:]))
    )
    assert error < 0.2 * pls_error
    low, high = np.array([(p.results[0].low, p.results[0].high) for p in found], float).T
    assert 0.9 < np.mean((low < y[100:]) & (y[100:] < high)) < 0.995
    (edge,) = auto.predict(AXIS_NM, absorbance([[19, 18, 6]]))[0].results
    assert edge.high - edge.low > 1.3 * np.nanmedian(high - low)


def test_the_report_names_the_choice_the_bands_the_suspects_and_plain_pls():
    spectra, y = SPECTRA.copy(), AMOUNTS[:, 0] + RNG.normal(0, 0.1, 60)
    y[5] += 3
    spectra[9] += 0.05 * np.sin(AXIS_NM / 7)
    found = run(spectra, y, recipe="auto")
    figures = found.targets[0].figures
    assert "S5" in figures["suspect_values"]
    assert figures["suspect_values"].keys() <= {"S5", "S9"}
    assert figures["outliers"] == ["S9"]
    page = render(found)
    for words in ("Share of the result", "Weight along", "Laboratory value", "Full-spectrum PLS"):
        assert words in page


def test_a_spent_budget_still_gives_a_sound_model_and_says_so():
    found = run(SPECTRA, AMOUNTS[:, 0], recipe="auto", budget_s=1e-6)
    assert any("allowed 1 of its 10" in note for note in found.model.provenance.notes)
    assert values(found.model.predict(AXIS_NM, absorbance([[11, 12, 13]]))) == pytest.approx(
        [11], abs=0.1
    )
    with pytest.raises(TrainingError, match="fixed size"):
        run(SPECTRA, AMOUNTS[:, 0], recipe="pls", budget_s=5)


@pytest.mark.parametrize(
    ("table", "target", "pls_rmsep"),
    [("meat_tecator", "fat", 0.80), ("sugarcane_micronir", "total_sugar", 6.8)],
)
def test_real_test_rows_are_predicted_well_and_their_faults_flagged(table, target, pls_rmsep):
    found = read_spectra(shared(f"data/{table}.csv"))
    axis_nm, spectra = found.wavelength_nm, found.spectra[found.is_test]
    labels = {target: found.labels(target)}
    model = train(
        axis_nm, found.spectra, labels, sample_ids=found.sample_ids, is_test=found.is_test
    )
    assert model.targets[0].figures["test"]["rmse"] < 0.7 * pls_rmsep

    def share_with(flag, wrong):
        return np.mean([flag in each.flags for each in model.predict(axis_nm, wrong)])

    spiked = spectra + 0.05 * np.eye(len(axis_nm))[RNG.integers(1, len(axis_nm) - 1, len(spectra))]
    shifted = [np.interp(axis_nm + 20, axis_nm, row) for row in spectra]
    assert share_with("jagged", spectra) == share_with("axis_shifted", spectra) == 0
    assert min(share_with("jagged", spiked), share_with("axis_shifted", shifted)) > 0.8
    assert "ok" not in {each.status for each in model.predict(axis_nm, [*spiked, *shifted])}


def forty_corn_samples(target, noise=0.0):
    table = read_spectra(shared("data/corn_mp5.csv"))
    spectra = table.spectra[~table.is_test] + RNG.normal(0, noise, (56, 700))
    return table.wavelength_nm, spectra, table.labels(target)[~table.is_test]


def test_a_kernel_that_has_learned_noise_is_not_believed():
    _, spectra, y = forty_corn_samples("oil", noise=0.003)
    members = Blend().fitted(data_of(spectra[:40], RNG.permutation(y[:40]))).details()["members"]
    assert min(each["rmse"] for each in members) > 0.85 * y[:40].std()


def test_a_faint_fringe_that_moves_the_result_is_flagged():
    axis_nm, spectra, y = forty_corn_samples("protein")
    model = fit(spectra[:40], y[:40], axis_nm, recipe="auto", jobs=2)
    fringed = model.predict(axis_nm, spectra[40:] + 0.002 * np.sin(np.arange(700) / 8))
    assert all("models_disagree" in each.flags for each in fringed)


def test_a_slipped_decimal_point_does_not_widen_the_calibrated_range():
    y = AMOUNTS[:, 0].copy()
    y[3] *= 10
    assert fit(SPECTRA, y).targets[0].highest_value == np.delete(y, 3).max()
