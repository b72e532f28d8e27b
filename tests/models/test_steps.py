import subprocess
import sys
import warnings
from importlib.util import find_spec

import numpy as np
import pytest
from scipy.signal import savgol_filter
from scipy.stats import zscore
from sklearn.cross_decomposition import PLSRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

from nird_models.step import TrainingSet
from nird_models.steps import step_class, step_kinds
from nird_models.steps.detrend import Detrend
from nird_models.steps.msc import MultiplicativeScatterCorrection
from nird_models.steps.pls import PartialLeastSquares
from nird_models.steps.savgol import SavitzkyGolay
from nird_models.steps.snv import StandardNormalVariate
from tests.models.fitted_steps import packed

SPECTRA = np.random.default_rng(0).normal(size=(30, 300)).cumsum(axis=1)
Y = SPECTRA[:, 50] - SPECTRA[:, 200] + np.random.default_rng(1).normal(size=30)
UNEVEN_NM = 900 + np.random.default_rng(2).uniform(1, 5, 300).cumsum()


with warnings.catch_warnings():
    # Inheriting from it would make serving import scikit-learn.
    warnings.filterwarnings("ignore", ".*does not inherit from `sklearn.base.BaseEstimator`")
    estimator_checks = parametrize_with_checks([step_class(kind)() for kind in step_kinds()])


@estimator_checks
def test_steps_are_scikit_learn_estimators(estimator, check):
    if estimator.kind() == "xgboost":
        pytest.importorskip("xgboost")
    check(estimator)


SERVE_WITH_NUMPY_ALONE = """
import sys
from pathlib import Path

sys.modules.update(dict.fromkeys(["scipy", "sklearn", "numba", "pywt", "xgboost", "joblib"]))
import numpy as np
from nird_models.archive import unpack
from nird_models.codec import decode
from nird_models.step import Step

spectra = np.load("spectra.npy")
for path in Path().glob("*.step"):
    content, arrays = unpack(path.read_bytes())
    step = decode(Step, content["step"], "step", arrays)
    np.save(path.stem, np.concatenate([step.apply(row[None]) for row in spectra]))
"""


def test_every_step_is_served_row_by_row_with_numpy_alone(tmp_path):
    spectra, expected = SPECTRA[:, ::10], {}
    np.save(tmp_path / "spectra.npy", spectra)
    for kind in step_kinds():
        if kind != "xgboost" or find_spec(kind):
            step = step_class(kind)()
            step.fit(spectra[:24], (np.median(Y) < Y if step.takes_classes else Y)[:24])
            expected[kind] = step.apply(spectra)
            (tmp_path / f"{kind}.step").write_bytes(packed(step))
    subprocess.run([sys.executable, "-c", SERVE_WITH_NUMPY_ALONE], cwd=tmp_path, check=True)
    for kind, values in expected.items():
        served = np.load(tmp_path / f"{kind}.npy")
        np.testing.assert_allclose(served, values, atol=1e-8, rtol=0, err_msg=kind)


@pytest.mark.parametrize(("window", "derivative"), [(5, 0), (7, 1), (25, 2)])
def test_savgol_equals_scipy(window, derivative):
    step = SavitzkyGolay(window, 2, derivative)
    found = step.fit_transform(SPECTRA, wavelength_nm=np.arange(1000, 1600, 2))
    expected = savgol_filter(SPECTRA, window, 2, derivative, delta=2)
    np.testing.assert_allclose(found, expected, atol=1e-10)


def test_savgol_differentiates_by_wavelength_on_an_uneven_axis():
    found = SavitzkyGolay(9, 2, 1).fit_transform([UNEVEN_NM**2], wavelength_nm=UNEVEN_NM)
    np.testing.assert_allclose(found[0], 2 * UNEVEN_NM)


def test_savgol_shortens_a_window_that_is_longer_than_the_axis():
    step = SavitzkyGolay(25, 2, 1).fit(SPECTRA[:, :9])
    assert step.settings_used()["window"] == 9
    expected = savgol_filter(SPECTRA[:, :9], 9, 2, 1)
    np.testing.assert_allclose(step.transform(SPECTRA[:, :9]), expected, atol=1e-10)


def test_snv_equals_scipy_and_keeps_a_flat_spectrum_flat():
    step = StandardNormalVariate().fit(SPECTRA)
    np.testing.assert_allclose(step.transform(SPECTRA), zscore(SPECTRA, axis=1, ddof=1))
    assert abs(step.transform(np.full((1, 300), 0.3))).max() < 1e-3


def test_msc_regresses_on_the_training_mean():
    slope, offset = np.polyfit(SPECTRA[:20].mean(axis=0), SPECTRA[25], 1)
    found = MultiplicativeScatterCorrection().fit(SPECTRA[:20]).transform(SPECTRA[25:])
    np.testing.assert_allclose(found[0], (SPECTRA[25] - offset) / slope)


def test_detrend_removes_a_parabola_in_wavelength():
    trend = np.polyval(np.polyfit(UNEVEN_NM, SPECTRA[0], 2), UNEVEN_NM)
    found = Detrend().fit_transform(SPECTRA, wavelength_nm=UNEVEN_NM)
    np.testing.assert_allclose(found[0], SPECTRA[0] - trend, atol=1e-9)


@pytest.mark.parametrize("scale", [1e-9, 1.0, 6e4])
def test_pls_equals_scikit_learn_at_any_scale(scale):
    expected = PLSRegression(8, scale=False).fit(SPECTRA[:20], Y[:20]).predict(SPECTRA[20:])
    step = PartialLeastSquares(8).fit(scale * SPECTRA[:20], Y[:20])
    np.testing.assert_allclose(step.predict(scale * SPECTRA[20:]), expected, atol=1e-8)


def test_batched_folds_equal_separate_scikit_learn_fits():
    held_out = np.arange(30) % 4 == np.arange(4)[:, None]
    counts = [1, 12, 4]
    data = TrainingSet(SPECTRA, Y, UNEVEN_NM, np.arange(30))
    grid = [PartialLeastSquares(count) for count in counts]
    found = PartialLeastSquares.predict_held_out(grid, data, held_out)
    for held, predicted in zip(held_out, found, strict=True):
        for count, column in zip(counts, predicted.T, strict=True):
            peer = PLSRegression(count, scale=False).fit(SPECTRA[~held], Y[~held])
            np.testing.assert_allclose(column, peer.predict(SPECTRA[held]), atol=1e-8)


def test_pls_stops_at_the_rank_of_the_spectra():
    amounts = SPECTRA[:, [10, 100, 250]]
    spectra = amounts @ SPECTRA[:3] + 5
    step = PartialLeastSquares(25).fit(spectra, Y)
    design = np.column_stack([np.ones(30), amounts])
    assert step.settings_used() == {"components": 3}
    np.testing.assert_allclose(step.predict(spectra), design @ np.linalg.lstsq(design, Y)[0])
