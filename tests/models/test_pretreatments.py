import numpy as np
import pytest
import pywt

from nird_models.errors import TrainingError, UnsuitableSetting
from nird_models.steps.crop import Crop
from nird_models.steps.moving_average import MovingAverage
from nird_models.steps.wavelet import WaveletSmoothing
from tests.models.fitted_steps import reloaded, table

SPECTRA = np.random.default_rng(0).normal(size=(6, 128)).cumsum(axis=1)
DATA = table(SPECTRA)  # 1000 to 1254 nm


def test_crop_includes_both_ends():
    step = Crop(1010, 1020).fitted(DATA)
    assert step.output_axis(DATA.wavelength_nm).tolist() == [1010, 1012, 1014, 1016, 1018, 1020]
    np.testing.assert_array_equal(step.apply(SPECTRA), SPECTRA[:, 5:11])
    assert step.details() == {}


def test_crop_says_when_the_table_covers_less():
    (note,) = Crop(500, 1101).fitted(DATA).details()["notes"]
    assert "keeps 1000 to 1100 nm, not 500 to 1101 nm" in note


def test_crop_refuses_a_range_that_is_not_there():
    with pytest.raises(UnsuitableSetting, match="cover 1000 to 1254 nm"):
        Crop(400, 700).fitted(DATA)
    with pytest.raises(ValueError, match="below high_nm"):
        Crop(1100, 1050).fitted(DATA)


@pytest.mark.parametrize("window", [1, 5, 21])
def test_moving_average_is_the_mean_of_the_points_in_reach(window):
    reach = window // 2
    expected = [SPECTRA[:, max(at - reach, 0) : at + reach + 1].mean(axis=1) for at in range(128)]
    found = MovingAverage(window).fit_transform(SPECTRA)
    np.testing.assert_allclose(found.T, expected, atol=1e-11)


def test_moving_average_shortens_a_window_that_is_longer_than_the_axis():
    step = MovingAverage(9).fit(SPECTRA[:, :6])
    assert "window = 5, not 9" in step.details()["notes"][0]
    np.testing.assert_allclose(step.transform(SPECTRA[:, :6])[:, 2], SPECTRA[:, :5].mean(axis=1))


@pytest.mark.parametrize("points", [100, 125, 127, 128])
@pytest.mark.parametrize(("name", "levels"), [("sym4", 2), ("haar", 5), ("bior2.2", 3), ("db8", 1)])
def test_wavelet_equals_pywavelets(points, name, levels):
    spectra = SPECTRA[:, :points]
    approximation, *details = pywt.wavedec(spectra, name, level=levels)
    expected = pywt.waverec([approximation, *map(np.zeros_like, details)], name)[:, :points]
    found = WaveletSmoothing(name, levels).fit_transform(spectra)
    np.testing.assert_allclose(found, expected, atol=1e-11)


@pytest.mark.parametrize("points", [3, 13, 14, 27, 28, 128])
def test_wavelet_goes_no_deeper_than_the_axis_allows(points):
    step = WaveletSmoothing("sym4", 9).fit(SPECTRA[:, :points])
    assert f"levels = {pywt.dwt_max_level(points, 'sym4')}, not 9" in step.details()["notes"][0]


def test_an_unknown_wavelet_is_named():
    with pytest.raises(TrainingError, match="'sim4'"):
        WaveletSmoothing("sim4").fit(SPECTRA)


def test_mismatched_wavelet_filters_are_refused_on_loading():
    with pytest.raises(ValueError, match="filters"):
        reloaded(WaveletSmoothing().fitted(DATA), {"synthesis_": lambda taps: taps[2:]})
