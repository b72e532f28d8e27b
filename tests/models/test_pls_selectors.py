"""What BDA, AE-BDA, UVE and CARS promise alike."""

from dataclasses import replace

import numpy as np
import pytest

from nird_models.codec import decode, encode
from nird_models.errors import TrainingError
from nird_models.step import Transformer
from nird_models.steps import step_class
from tests.models.planted_bands import BANDS, planted, slow_errors, table


@pytest.fixture(params=["bda", "ae_bda", "uve", "cars"])
def step(request):
    return step_class(request.param)(components=5)


def test_planted_bands_are_found_in_every_run(step):
    step = step.set_params(runs=4).fitted(planted())
    details = step.details()
    frequency = np.array(details["frequency"])
    assert set(BANDS) <= set(step.columns_)
    assert frequency[BANDS].tolist() == [1] * 4
    assert np.delete(frequency, BANDS).mean() < 0.4
    assert details["search_rmse"] == min(run["error"] for run in details["runs"])
    assert {"wavelengths": len(step.columns_), "error": details["search_rmse"]} in details[
        "history"
    ]


def test_two_classes_are_regressed_on_their_index(step):
    data = planted(rows=150, bands=[7, 23], classes=("a", "b"))
    assert {7, 23} <= set(step.fitted(replace(data, y=(data.y > 0) * 1.0)).columns_)


def test_the_score_leaves_out_a_sample_with_all_its_scans(step):
    data = planted(rows=15)
    group = np.repeat(3 * np.arange(15), np.resize([1, 3, 2], 15))
    scans = data.spectra[group // 3] + np.random.default_rng(0).normal(0, 1e-3, (30, 50))
    if "folds" in step.get_params():
        step.set_params(folds=15)
    step = step.fitted(table(scans, data.y[group // 3], group))
    count = min(5, len(step.columns_))
    expected = slow_errors(scans[:, step.columns_], data.y[group // 3], group, count).min()
    assert step.details()["search_rmse"] == pytest.approx(expected, rel=1e-7)


def test_the_seed_decides_and_the_jobs_do_not(step):
    found = [
        step.set_params(runs=2).fitted(planted(rows=170, **options)).details()
        for options in ({}, {"jobs": 3}, {"seed": 1})
    ]
    assert found[0] == found[1] != found[2]


def test_progress_rises_to_one_and_can_stop_the_search(step):
    shares = []
    step.set_params(runs=2).fitted(planted(progress=shares.append))
    assert shares == sorted(shares)
    assert shares[0] < 0.2 and shares[-1] == 1

    def interrupt(share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        step.fitted(planted(progress=interrupt, jobs=2))


def test_constant_columns_are_never_chosen(step):
    data = planted()
    data.spectra[:, :6] = 0.3
    step = step.set_params(runs=2).fitted(data)
    assert set(BANDS) <= set(step.columns_)
    assert step.details()["frequency"][:6] == [0] * 6
    assert "constant wavelengths: 6" in step.details()["notes"][0]


def test_a_tiny_table_gives_a_finite_score_and_says_what_was_lowered(step):
    details = step.fitted(planted(rows=3)).details()
    assert 0 < details["search_rmse"] < 100
    assert any("at most 1 of the 5 components" in note for note in details["notes"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"classes": ("a", "b", "c")}, "3 classes. Keep two"),
        ({"group": np.arange(60) % 2}, "has 2 samples. Add"),
        ({"y": np.ones(60)}, "same target"),
        ({"spectra": np.full((60, 50), 0.3)}, "same spectrum"),
    ],
)
def test_refusals_name_the_cause(step, change, message):
    with pytest.raises(TrainingError, match=message):
        step.fitted(replace(planted(), **change))


def test_every_setting_must_be_positive(step):
    for name in step.get_params():
        with pytest.raises(ValueError, match=name):
            type(step)(**{name: 0}).check_settings()


@pytest.mark.parametrize("damaged", [[], [3, 50], [-1], [4, 3], [[3]]])
def test_a_saved_selection_is_checked(step, damaged):
    step, arrays = step.fitted(planted()), {}
    saved = encode(step, "step", arrays)
    loaded = decode(Transformer, saved, "step", arrays)
    assert loaded.columns_.tolist() == step.columns_.tolist() and loaded.details() == {}
    with pytest.raises(ValueError, match="do not match"):
        decode(Transformer, saved, "step", {saved["columns_"]: np.array(damaged, dtype=np.intp)})
