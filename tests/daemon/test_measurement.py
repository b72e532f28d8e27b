import numpy as np
import pytest

from nird.measurement.correction import absorbance
from nird.measurement.exposure import choose_integration_ms
from nird.measurement.faults import spikes
from nird.measurement.presence import PresenceDetector, Window
from nird_drivers.formats import read_spectra
from tests.shared_files import shared

REAL_SETS = [
    "cassava_qualityspec", "coffee_blends", "corn_mp5", "mayonnaise_oil",
    "meat_tecator", "soil_nirsoil", "sugarcane_micronir", "wheat_kernels",
]  # fmt: skip


def test_absorbance_by_hand():
    sample, dark = np.array([13e3, 13e3, 900, 5e3]), np.full(4, 1e3)
    white, tile = np.array([49e3, 49e3, 49e3, 1e3]), np.array([1, 0.8, 1, 1])
    found = absorbance(sample, dark, white, tile)
    np.testing.assert_allclose(found, [0.60206, 0.69897, np.nan, np.nan], atol=1e-5)


@pytest.mark.parametrize("name", REAL_SETS)
def test_real_spectra_have_no_spike_until_one_is_planted(name):
    spectra = read_spectra(shared(f"data/{name}.csv")).spectra.copy()
    assert not spikes(spectra).any()
    point = spectra.shape[1] // 3
    spectra[:, point] += 0.2
    assert spikes(spectra)[:, point].all()


@pytest.mark.parametrize("level_per_ms", [0.001, 0.02, 0.07, 0.3, 5])
def test_the_exposure_search_lands_on_a_good_level(level_per_ms):
    def trial(time_ms):
        return time_ms, min(0.05 + level_per_ms * time_ms, 1)

    assert 0.5 <= trial(choose_integration_ms(trial, 10, (0.1, 1000)))[1] <= 0.9


def test_the_exposure_search_takes_the_safe_side_of_a_coarse_step():
    def trial(time_ms):
        used_ms = min([17, 34, 68, 136], key=lambda step: abs(step - time_ms))
        return used_ms, min(0.014 * used_ms, 1)

    assert choose_integration_ms(trial, 17, (17, 136)) == 34


def test_presence_follows_a_placement():
    detector = PresenceDetector(empty_below=0.02, steady_s=0.25)
    clock = iter(np.arange(100) / 10)

    def see(*levels):
        return [detector.see(np.full(8, level), next(clock)) for level in levels]

    assert set(see(0.001, 0.001, 1.0, 1.01, 1.0, 1.0, 1.0)) == {Window.EMPTY}  # nothing, the tile
    assert set(see(0.2, 0.4, 0.45, 0.47, 0.49, 0.5, 0.5, 0.5)) == {Window.SETTLING}
    assert see(0.501) == [Window.STEADY]
    detector.note_measured(np.full(8, 0.5))
    assert set(see(0.5, 0.001, 0.5, 0.51, 0.51, 0.51, 0.51, 0.51)) == {
        Window.MEASURED
    }  # only bumped
    assert see(0.001, 0.001)[-1] is Window.EMPTY
    detector.note_measured(np.full(8, 0.5))
    assert see(0.4, 0.4, 0.4, 0.4) == [Window.SETTLING] * 3 + [Window.STEADY]  # exchanged
