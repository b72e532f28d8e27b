import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import constants
from sklearn.cross_decomposition import PLSRegression

from nird_drivers.base import Settings, Target
from nird_drivers.errors import InstrumentError, InstrumentTimeout
from nird_drivers.simulator import physics
from nird_drivers.simulator.flour import calibration_set
from tests.drivers.simulated import lit, measure, read, reflectance


def test_the_lamp_follows_planck():
    metres = np.array([900e-9, 1700e-9])
    photons = metres**-4 / np.expm1(constants.h * constants.c / (metres * constants.k * 2800))
    lamp = physics.black_body_photons(metres * 1e9, 2800)
    assert lamp[1] / lamp[0] == pytest.approx(photons[1] / photons[0], rel=1e-5)


@pytest.mark.parametrize("ends_nm", [(850, 1048), (908, 1676), (1100, 2498), (350, 2500)])
def test_the_tile_fills_three_quarters_of_the_scale_on_any_axis(ends_nm):
    instrument = physics.Spectrometer(np.linspace(*ends_nm, 300), 0, np.random.default_rng(0))
    white, dark = (instrument.read_out(instrument.collect(r, 10)) for r in (1.0, 0.0))
    assert white.max() / 65535 == pytest.approx(0.75, abs=0.01)
    assert (white - dark).min() > 0.25 * (white - dark).max()


def test_noise_is_that_of_a_good_array():
    driver = lit()
    dark = measure(driver, Target.DARK, 500)
    assert dark.std(axis=0).mean() == pytest.approx(4, rel=0.03)
    assert_array_equal(dark, dark.round())
    driver.configure(Settings(13.2))
    white = measure(driver, Target.WHITE, 500)
    bright = white[:, white.mean(axis=0) > 62000]
    assert 65535 / bright.std(axis=0).mean() == pytest.approx(12000, rel=0.05)
    assert measure(lit(noise=3), Target.DARK, 500).std(axis=0).mean() == pytest.approx(12, rel=0.03)


def test_counts_are_linear_in_time_until_they_saturate():
    driver = lit(noise=0)

    def counts(target, integration_ms):
        driver.configure(Settings(integration_ms))
        return measure(driver, target)[0]

    for target in Target.DARK, Target.WHITE:
        one, two, five = (counts(target, ms) for ms in (1, 2, 5))
        assert (two > one).all()
        assert_allclose(five - one, 4 * (two - one))
    assert (counts(Target.WHITE, 200) == 65535).all()
    assert driver.configure(Settings(5000)) == Settings(200)


def test_one_frame_after_a_change_has_the_old_exposure():
    driver = lit(noise=0)
    before = measure(driver, Target.WHITE)[0]
    driver.configure(Settings(5))
    stale, fresh, later = read(driver, 3)
    assert_array_equal(stale, before)
    assert (fresh < 0.6 * before).all()
    assert_array_equal(fresh, later)


def test_lamp_off_and_an_empty_window():
    driver = lit(noise=0)
    empty = read(driver, 1)[0]
    dark, white = measure(driver, Target.DARK)[0], measure(driver, Target.WHITE)[0]
    assert_allclose((empty - dark) / (white - dark), 0.0005)
    driver.set_lamp(False)
    assert_array_equal(read(driver, 2), [white, dark])


def test_drift_is_small_and_follows_the_exposures():
    driver = lit()
    driver.configure(Settings(10))
    start = measure(driver, Target.WHITE, 32).mean()
    driver.configure(Settings(200))
    read(driver, 9000)  # half an hour
    driver.configure(Settings(10))
    assert 2e-5 < abs(measure(driver, Target.WHITE, 32).mean() / start - 1) < 4e-4


def test_a_cold_lamp_is_dim_and_a_warm_one_exact():
    warm = measure(lit(noise=0), Target.WHITE)
    cold = measure(lit(noise=0, realtime=True, warmup_s=3600), Target.WHITE)
    assert cold.sum() / warm.sum() == pytest.approx(0.9, abs=0.02)
    assert_array_equal(measure(lit(noise=0, realtime=True, warmup_s=0.005), Target.WHITE), warm)


def test_description_follows_the_options():
    described = lit().open()
    assert described.wavelength_nm[[0, 124]].tolist() == [908.1, 1676.2]
    assert (described.warmup_s, described.own_references) == (0, {Target.DARK})
    other = lit(realtime=True, shutter=False, internal_reference=True).open()
    assert (other.warmup_s, other.own_references) == (3, {Target.WHITE})


def test_own_references_ignore_the_window():
    driver = lit(noise=0, internal_reference=True)
    driver.bench.place("foreign")
    for target in Target.DARK, Target.WHITE:
        assert_array_equal(measure(driver, target), measure(lit(noise=0, shutter=False), target))


def test_a_short_timeout_and_a_closed_driver_fail():
    driver = lit(realtime=True)
    with pytest.raises(InstrumentTimeout):
        driver.read_frame(0.001)
    driver.close()
    assert not driver.bench.state().lamp_on
    with pytest.raises(InstrumentError, match="not open"):
        driver.read_frame(1)


def test_a_seed_repeats_a_run():
    assert_array_equal(reflectance(lit(seed=5)), reflectance(lit(seed=5)))
    assert not np.array_equal(reflectance(lit(seed=5)), reflectance(lit(seed=6)))


@pytest.mark.parametrize(("name", "limit"), [("protein", 0.15), ("moisture", 0.15), ("ash", 0.03)])
def test_the_calibration_set_predicts_the_flours_on_the_bench(name, limit):
    def snv(spectra):
        return (spectra - spectra.mean(axis=1, keepdims=True)) / spectra.std(axis=1, keepdims=True)

    table, driver = calibration_set(150, seed=2), lit()
    labels = table.labels(name)
    model = PLSRegression(9, scale=False).fit(snv(table.spectra), labels)
    spectra, truth = [], []
    for _ in range(30):
        spectra.append(-np.log10(reflectance(driver, 32)))
        truth.append(driver.bench.state().composition[name])
    error = np.sqrt(np.mean((model.predict(snv(np.array(spectra))) - truth) ** 2))
    assert limit / 20 < error < limit
    assert labels.min() < min(truth) < max(truth) < labels.max()
