from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.cross_decomposition import PLSRegression

from nird_models import SpectrumError
from tests.models.mixtures import AXIS_NM, absorbance, fit, mixtures, values, write_recipe

pytestmark = pytest.mark.filterwarnings("error")
ORDINARY = absorbance([[12, 11, 13], [10, 14, 12], [13, 12, 10]])


def test_result_follows_the_textbook_formulas(tmp_path):
    spectra, amounts = mixtures()
    model = fit(spectra, amounts[:, 0], recipe=write_recipe(tmp_path))
    result = model.predict(AXIS_NM, ORDINARY)[0].results[0]

    peer = PLSRegression(3, scale=False).fit(spectra, amounts[:, 0])
    scores, score = peer.x_scores_, peer.transform(ORDINARY[:1])
    leverage = (score @ np.linalg.inv(scores.T @ scores) @ score.T).item()
    nearest = cdist(score, scores, "mahalanobis", VI=np.linalg.inv(np.cov(scores.T))).min()
    error = model.targets[0].figures["stated_error"]
    margin = stats.t.ppf(0.975, 60 - 3 - 1) * error * np.sqrt(1 + leverage)
    assert result.value == pytest.approx(peer.predict(ORDINARY)[0])
    assert result.value == pytest.approx(12, abs=0.02)
    assert (result.value - result.low, result.high - result.value) == pytest.approx((margin,) * 2)
    assert result.gh == pytest.approx(59 * leverage / 3)
    assert result.nh == pytest.approx(nearest**2 / 3)
    assert result.residual == pytest.approx(
        np.sum((ORDINARY[:1] - peer.inverse_transform(score)) ** 2)
    )
    assert (result.status, result.flags, type(result.value)) == ("ok", (), float)


@pytest.mark.parametrize(
    ("axis_nm", "spectra", "quantity"),
    [
        (AXIS_NM[::-1], ORDINARY[:, ::-1], None),
        (AXIS_NM + 0.04, ORDINARY, None),
        (AXIS_NM.tolist(), ORDINARY.tolist(), "absorbance"),
        (AXIS_NM, 10**-ORDINARY, "reflectance"),
        (AXIS_NM, 10**-ORDINARY, "transmittance"),
        (np.r_[990, AXIS_NM, 1500], np.c_[[np.nan] * 3, 10**-ORDINARY, [-1] * 3], "reflectance"),
        (np.r_[1500, AXIS_NM[::-1]], np.c_[[np.inf] * 3, ORDINARY[:, ::-1]], None),
    ],
)
def test_the_same_spectrum_in_another_form_gives_the_same_value(model, axis_nm, spectra, quantity):
    found = model.predict(axis_nm, spectra, quantity)
    assert values(found) == pytest.approx(values(model.predict(AXIS_NM, ORDINARY)), abs=1e-9)
    assert {(each.status, each.flags) for each in found} == {("ok", ())}


def test_a_reflectance_model_converts_absorbance():
    spectra, amounts = mixtures()
    model = fit(10**-spectra, amounts[:, 0], quantity="reflectance")
    own = values(model.predict(AXIS_NM, 10**-ORDINARY))
    assert own == pytest.approx([12, 10, 13], abs=0.1)
    assert values(model.predict(AXIS_NM, ORDINARY, "absorbance")) == pytest.approx(own)
    assert model.predict(AXIS_NM, -ORDINARY)[0].flags == ("non_positive",)


@pytest.mark.parametrize("direction", [1, -1])
def test_resampling_is_linear_and_is_recorded(model, direction):
    axis_nm = np.arange(990.3, 1420, 1.3)
    spectrum = absorbance([12, 11, 13], axis_nm)
    (found,) = model.predict(axis_nm[::direction], [spectrum[::direction]])
    expected = model.predict(AXIS_NM, [np.interp(AXIS_NM, axis_nm, spectrum)])
    assert values([found]) == pytest.approx(values(expected), abs=1e-9)
    assert (found.status, found.flags) == ("ok", ("resampled",))


@pytest.mark.parametrize(
    ("axis_nm", "quantity", "message"),
    [
        (np.arange(900, 1201), None, "1200-1396 nm is missing"),
        (AXIS_NM[5:-5], None, "1000-1020 nm and 1376-1396 nm"),
        (AXIS_NM + 0.3, None, "1000-1000.3 nm is missing"),
        (AXIS_NM + 1000, None, "1000-1396 nm is missing"),
        (np.arange(1000, 1401, 20), None, "too far to interpolate"),
        (np.delete(AXIS_NM, range(40, 50)), None, "between 1156 and 1200 nm"),
        (np.r_[1000, AXIS_NM], None, "1000 nm is repeated"),
        (np.r_[AXIS_NM, 1001], None, "1001 nm is out of order"),
        (np.r_[AXIS_NM, np.nan], None, "missing"),
        ([], None, "shape"),
        (AXIS_NM[None], None, "shape"),
        (AXIS_NM, "counts", "cannot be converted"),
        (AXIS_NM, "percent", "Unknown quantity"),
    ],
)
def test_unsuitable_input_is_refused(model, axis_nm, quantity, message):
    with pytest.raises(SpectrumError, match=message):
        model.require_input(axis_nm, quantity)
    with pytest.raises(SpectrumError, match=message):
        model.predict(axis_nm, np.ones((1, len(axis_nm))), quantity)


@pytest.mark.parametrize("spectra", [ORDINARY[0], ORDINARY[:, 1:], [[1, 2], [3]], [["a"] * 100]])
def test_badly_shaped_spectra_are_refused(model, spectra):
    with pytest.raises(SpectrumError, match="The spectra"):
        model.predict(AXIS_NM, spectra)


@pytest.mark.parametrize("axis_nm", [AXIS_NM, np.arange(1000.0, 1400.0)])
@pytest.mark.parametrize(
    ("quantity", "bad", "flag"),
    [
        ("absorbance", np.nan, "non_finite"),
        ("absorbance", -np.inf, "non_finite"),
        ("reflectance", np.inf, "non_finite"),
        ("reflectance", 0.0, "non_positive"),
        ("transmittance", -0.1, "non_positive"),
    ],
)
def test_a_bad_number_spoils_only_its_own_row(model, axis_nm, quantity, bad, flag):
    spectra = absorbance([[12, 11, 13]] * 3, axis_nm)
    spectra = spectra if quantity == "absorbance" else 10**-spectra
    clean = model.predict(axis_nm, spectra, quantity)
    spectra[1, 17] = bad
    given = spectra.copy()
    found = model.predict(axis_nm, spectra, quantity)
    assert found[::2] == clean[::2]
    assert (found[1].status, found[1].flags[-1]) == ("invalid", flag)
    assert {(r.value, r.low, r.high, r.gh, r.nh, r.residual) for r in found[1].results} == {
        (None,) * 6
    }
    np.testing.assert_array_equal(spectra, given)


@pytest.mark.parametrize("scale", [1e100, 1e153, 1e308])
def test_overflow_never_reaches_a_result(model, scale):
    for result in model.predict(AXIS_NM, ORDINARY * scale)[0].results:
        assert (result.status, result.value) == ("invalid", None)
        assert all(x is None or np.isfinite(x) for x in (result.gh, result.nh, result.residual))


@pytest.mark.parametrize(
    "steps", ['{step="snv"}', '{step="msc"}', '{step="savgol", derivative=2}, {step="snv"}']
)
def test_pretreatment_does_not_hide_a_wrong_scale(tmp_path, steps):
    spectra, amounts = mixtures()
    model = fit(spectra, amounts[:, 0], recipe=write_recipe(tmp_path, steps))
    good = ORDINARY[0]
    wrong = [
        100 * good,
        good / 100,
        good + 2,
        10**-good,
        100 * 10**-good,
        0 * good,
        0 * good + good.mean(),
        (good - good.mean()) / 50 + good.mean(),
        np.random.default_rng(0).normal(0, 1e-3, good.size),
    ]
    assert model.predict(AXIS_NM, [good])[0].status == "ok"
    assert [each.status for each in model.predict(AXIS_NM, wrong)] == ["invalid"] * len(wrong)


def test_a_foreign_band_warns_and_then_withholds(tmp_path):
    spectra, amounts = mixtures()
    model = fit(spectra, amounts[:, 0], recipe=write_recipe(tmp_path))
    band = np.exp(-(((AXIS_NM - 1020) / 12) ** 2))
    space = model.targets[0].pipeline.space
    unexplained = band - band @ space.rotations @ space.loadings
    band *= np.sqrt(model.targets[0].limits.residual) / np.linalg.norm(unexplained)
    found = model.predict(AXIS_NM, ORDINARY[0] + np.sqrt([[0.8], [1.2], [2.8], [3.2]]) * band)
    assert [each.status for each in found] == ["ok", "warning", "warning", "invalid"]
    assert [each.flags for each in found[2:]] == [("residual_high",), ("residual_extreme",)]
    result = found[3].results[0]
    assert (result.value, result.low, result.high) == (None, None, None)
    assert result.residual > 0


def test_a_value_outside_the_range_warns_for_its_own_target_and_is_not_clipped(model):
    high, low = model.predict(AXIS_NM, absorbance([[16.5, 12, 12], [7.5, 12, 12]]))
    assert values([high, low]) == pytest.approx([16.5, 7.5], abs=0.05)
    assert [result.status for result in high.results] == ["warning", "ok"]
    assert (high.status, low.status) == ("warning", "warning")
    assert "above_range" in high.flags
    assert "below_range" in low.flags


def test_an_interferent_far_beyond_training_raises_gh(model):
    near, far = model.predict(AXIS_NM, absorbance([[12, 12, 20.5], [12, 12, 30]]))
    assert (near.status, far.status) == ("warning", "invalid")
    assert "gh_high" in near.flags
    assert "gh_extreme" in far.flags


def test_batches_and_threads_agree_with_single_rows(model):
    spectra, _ = mixtures(6000, seed=5)
    batch = values(model.predict(AXIS_NM, spectra))
    with ThreadPoolExecutor(4) as pool:
        singles = pool.map(lambda row: model.predict(AXIS_NM, [row])[0], spectra[::7])
    assert values(singles) == pytest.approx(batch[::7], abs=1e-10)
    assert model.predict(AXIS_NM, spectra[:0]) == []


def test_picking_the_models_columns_from_a_finer_axis_is_not_resampling(model):
    finer_nm = np.arange(AXIS_NM[0], AXIS_NM[-1] + 0.5)
    finer = np.interp(finer_nm, AXIS_NM, ORDINARY[0])
    assert model.predict(finer_nm, [finer]) == model.predict(AXIS_NM, ORDINARY[:1])
