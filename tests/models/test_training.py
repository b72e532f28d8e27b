import json
import sys
from functools import partial

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression

from nird_drivers.formats import read_spectra
from nird_models import ModelError, TrainingError, dump_model, load_model, steps
from nird_models.figures import agreement
from nird_models.training import train
from nird_models.training.folds import assign_folds, group_rows
from tests.models.mixtures import AXIS_NM, absorbance, fit, mixtures, values, write_recipe
from tests.shared_files import shared

pytestmark = pytest.mark.filterwarnings("error")
SPECTRA, AMOUNTS = mixtures(40)
PROTEIN = AMOUNTS[:, 0]
train_pls = partial(train, recipe="pls")


def test_figures_match_a_worked_example():
    found = agreement(np.arange(10.0, 15), np.array([10.3, 11.1, 12.4, 13.0, 14.2]))
    expected = {"rmse": 0.2449, "bias": 0.2, "sep": 0.1581, "slope": 1.0211, "rpd": 10}
    more = {"r_squared": 0.97, "mse": 0.06, "mae": 0.2, "rsd": 2.0412, "r": 0.9952}
    assert found == pytest.approx(expected | more, abs=1e-4)
    assert agreement(np.ones(1), np.ones(1))["sep"] is None


def test_the_model_depends_on_the_seed_and_not_on_the_jobs():
    calls = []
    first = fit(SPECTRA, PROTEIN, progress=lambda *counts: calls.append(counts))
    assert dump_model(fit(SPECTRA, PROTEIN, jobs=3)) == dump_model(first)
    assert fit(SPECTRA, PROTEIN, seed=1).targets[0].half_width != first.targets[0].half_width
    shares = [share for stage, share in calls if stage == "protein: searching the grid"]
    assert (shares, shares[-1]) == (sorted(shares), 1)
    assert len(shares) >= 12


def test_test_rows_change_nothing_but_the_test_figures():
    is_test = np.arange(40) >= 30
    spectra, y = SPECTRA.copy(), PROTEIN + 5 * is_test
    spectra[-1] = np.nan
    with_test = fit(spectra, y, is_test=is_test).summary()
    figures, with_test["targets"][0]["figures"]["test"] = (
        with_test["targets"][0]["figures"]["test"],
        None,
    )
    assert with_test == fit(SPECTRA[:30], PROTEIN[:30]).summary()
    assert (figures["spectra"], figures["invalid"], figures["inside_interval"]) == (10, 1, 0)
    assert figures["bias"] == pytest.approx(-5, abs=0.05)


def test_a_test_row_of_a_training_sample_is_not_scored():
    ids = [f"S{row % 38}" for row in range(40)]
    summary = fit(SPECTRA, PROTEIN, sample_ids=ids, is_test=np.arange(40) >= 30).summary()
    assert summary["targets"][0]["figures"]["test"]["spectra"] == 8
    assert "leave out 2 rows" in summary["notes"][-1]


def test_nested_validation_equals_a_plain_double_loop(tmp_path):
    y = PROTEIN + np.random.default_rng(3).normal(0, 1, 40)
    spectra = SPECTRA * np.random.default_rng(4).uniform(0.97, 1.03, (40, 1))
    recipe = tmp_path / "two.toml"
    recipe.write_text(
        'pretreatments = [[], [{step = "msc"}]]\nmodel = {step = "pls", components = [2, 3, 5]}\n'
        "validation = {folds = 4, parsimony = 0}"
    )
    fold = assign_folds(np.arange(40), 4, seed=0)

    def errors(msc, components, fitted, held):
        treated = spectra
        if msc:
            slope, offset = np.polyfit(spectra[fitted].mean(axis=0), spectra.T, 1)
            treated = (spectra - offset[:, None]) / slope[:, None]
        peer = PLSRegression(components, scale=False).fit(treated[fitted], y[fitted])
        return peer.predict(treated[held]) - y[held]

    def choose(rows):
        def loss(setting):
            folds = [rows & (fold == index) for index in set(fold[rows])]
            return sum(np.sum(errors(*setting, rows & ~held, held) ** 2) for held in folds)

        return min(((msc, count) for msc in (False, True) for count in (2, 3, 5)), key=loss)

    nested = [errors(*choose(fold != index), fold != index, fold == index) for index in range(4)]
    summary = fit(spectra, y, recipe=recipe).summary()["targets"][0]
    expected = np.sqrt(np.mean(np.concatenate(nested) ** 2))
    assert summary["figures"]["validation"]["rmse"] == pytest.approx(expected)
    assert (len(summary["steps"]) == 2, summary["steps"][-1]["components"]) == choose(fold >= 0)


@pytest.mark.parametrize("link", ["sample ID", "copied spectrum"])
def test_replicates_of_meaningless_labels_do_no_better_than_chance(link):
    rng = np.random.default_rng(0)
    spectra = np.repeat(rng.normal(0.5, 0.05, (30, 100)), 3, axis=0)
    y = np.repeat(rng.normal(size=30), 3)
    options = {}
    if link == "sample ID":
        spectra += rng.normal(0, 1e-4, spectra.shape)
        options["sample_ids"] = [f"S{row // 3}" for row in range(90)]
    summary = fit(spectra, y, **options).summary()
    figures = summary["targets"][0]["figures"]
    assert figures["samples"] == 30
    assert figures["stated_error"] > 0.9 * y.std()
    assert "poorly predicted" in summary["notes"][0]


def test_folds_are_shuffled_and_keep_linked_rows_together():
    spectra = np.array([[1.0], [2], [2], [3], [4]])
    assert group_rows(np.array(list("aabbc")), spectra).tolist() == [0, 0, 0, 0, 1]
    fold = assign_folds(np.arange(100), 10, seed=0)
    assert np.bincount(fold).tolist() == [10] * 10
    assert all(np.ptp(np.flatnonzero(fold == index)) > 30 for index in range(10))


def test_intervals_hold_about_95_per_cent_of_new_values():
    inside = []
    for seed in range(8):
        spectra, amounts = mixtures(340, seed)
        y = amounts[:, 0] + np.random.default_rng(seed + 50).normal(0, 0.3, 340)
        test = fit(spectra, y, is_test=np.arange(340) >= 40).targets[0].figures["test"]
        inside.append(test["inside_interval"] / (test["spectra"] - test["invalid"]))
    assert 0.92 < np.mean(inside) < 0.985


def test_missing_labels_are_dropped_for_their_own_target_only():
    moisture = np.where(np.arange(40) % 4, AMOUNTS[:, 1], np.nan)
    both = fit(SPECTRA, {"protein": PROTEIN, "moisture": moisture}).summary()["targets"]
    known = ~np.isnan(moisture)
    assert both[0] == fit(SPECTRA, PROTEIN).summary()["targets"][0]
    assert both[1] == fit(SPECTRA[known], {"moisture": moisture[known]}).summary()["targets"][0]


def test_a_gross_training_outlier_does_not_set_the_limits():
    spectra = SPECTRA.copy()
    spectra[7] += 0.3 * np.sin(AXIS_NM / 9)
    model = fit(spectra, PROTEIN)
    assert model.targets[0].figures["outliers"] == ["S7"]
    assert "S7" in model.summary()["notes"][-1]
    foreign = absorbance([12, 12, 12]) + 0.02 * np.sin(AXIS_NM / 14)
    assert [each.status for each in model.predict(AXIS_NM, [foreign, spectra[7]])] == [
        "invalid"
    ] * 2


def test_classic_limits_are_an_option(tmp_path):
    recipe = write_recipe(tmp_path, bottom='checks = {limits = "classic"}')
    model = fit(SPECTRA, PROTEIN, recipe=recipe)
    assert (model.targets[0].limits.gh, model.targets[0].limits.nh) == (3, 1)
    assert "nh_high" in model.predict(AXIS_NM, absorbance([[12, 12, 21]]))[0].flags


def test_a_recipe_range_narrows_what_the_model_needs(tmp_path):
    spectra = SPECTRA.copy()
    spectra[:, 0] = np.nan
    model = fit(spectra, PROTEIN, recipe=write_recipe(tmp_path, top="range_nm = [1050, 1350]"))
    assert model.span_nm == (1052, 1348)
    assert values(model.predict(AXIS_NM[10:], spectra[:2, 10:])) == pytest.approx(
        PROTEIN[:2], abs=0.02
    )


@pytest.mark.parametrize(
    "axis_nm",
    [AXIS_NM[::-1], np.array([1100.0, 1190, 1300, 1390]), np.delete(AXIS_NM, range(55, 70))],
)
@pytest.mark.parametrize("noise", [0, 1e-4])
def test_short_falling_and_broken_axes_train_with_or_without_noise(axis_nm, noise):
    spectra, amounts = mixtures(30, noise=noise, axis_nm=axis_nm)
    model = load_model(dump_model(fit(spectra, amounts[:, 0], axis_nm)))
    (found,) = model.predict(axis_nm, absorbance([[12, 12, 12]], axis_nm))
    assert (found.status, found.results[0].value) == ("ok", pytest.approx(12, abs=0.02))


@pytest.mark.parametrize(
    ("spectra", "y", "options", "message"),
    [
        (SPECTRA[:9], PROTEIN[:9], {}, "9 independent"),
        (SPECTRA, PROTEIN, {"sample_ids": ["A", "B"] * 20}, "2 independent"),
        (SPECTRA, PROTEIN * np.nan, {}, "0 independent"),
        (SPECTRA, PROTEIN, {"is_test": [True] * 40}, "0 independent"),
        (SPECTRA, PROTEIN, {"is_test": ["train"] * 40}, "True or False"),
        (SPECTRA, PROTEIN * 0 + 4, {}, "protein = 4"),
        (SPECTRA, np.r_[np.inf, PROTEIN[1:]], {}, "infinite"),
        (SPECTRA, PROTEIN[1:], {}, "one value for each"),
        (SPECTRA, np.array(["rye", None] * 20), {"recipe": "fishmeal-ash"}, "holds text"),
        (SPECTRA, {}, {}, "at least one target"),
        (SPECTRA[:, 1:], PROTEIN, {}, "shape"),
        (SPECTRA * 0 + PROTEIN[:, None], PROTEIN, {}, "flat"),
        (np.where(AXIS_NM == 1008, np.nan, SPECTRA), PROTEIN, {}, "S0 has no value at 1008 nm"),
        (-SPECTRA, PROTEIN, {"quantity": "reflectance"}, "impossible reflectance"),
        (SPECTRA, PROTEIN, {"quantity": "percent"}, "Unknown quantity"),
        (SPECTRA, PROTEIN, {"units": {"fat": "%"}}, "fat, which is not a target"),
        (SPECTRA, PROTEIN, {"recipe": "best"}, "one of: .*pls"),
        (SPECTRA, PROTEIN, {"jobs": 0}, "jobs"),
    ],
)
def test_unusable_data_are_refused_with_the_cause(spectra, y, options, message):
    with pytest.raises(ModelError, match=message):
        fit(spectra, y, **options)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"steps": '{step = "os"}'}, "unknown step 'os'"),
        ({"steps": '{step = "pls"}'}, "not a transformer"),
        ({"steps": '{step = "snv", window = 3}'}, "no setting 'window'"),
        ({"steps": '{step = "savgol", window = 4}'}, "must be odd"),
        ({"components": '"3"'}, "pls.components cannot be '3'"),
        ({"components": "{from = 5, to = 1}"}, "a grid must have"),
        ({"components": "{from = 1, to = 1e300}"}, "a grid must have"),
        ({"bottom": "validation = {fold = 5}"}, "validation.fold"),
        ({"top": "range_nm = [400, 700]"}, "Only 0 wavelengths"),
        ({"top": "[["}, "line 1"),
    ],
)
def test_a_wrong_recipe_is_refused_with_the_cause(tmp_path, parts, message):
    with pytest.raises(TrainingError, match=message):
        fit(SPECTRA, PROTEIN, recipe=write_recipe(tmp_path, **parts))


RIDGE = """
from dataclasses import dataclass, field
import numpy as np
from nird_models.arrays import Floats
from nird_models.step import Regressor

@dataclass(eq=False, repr=False)
class Ridge(Regressor):
    penalty: float = 1.0
    coef_: Floats = field(init=False)
    intercept_: float = field(init=False)

    def learn(self, data):
        x = data.spectra - data.spectra.mean(axis=0)
        self.coef_ = x.T @ np.linalg.solve(x @ x.T + self.penalty * np.eye(len(x)), data.y)
        self.intercept_ = float(np.mean(data.y - data.spectra @ self.coef_))

    def apply(self, spectra):
        return spectra @ self.coef_ + self.intercept_
"""


def test_a_new_step_is_one_file(tmp_path, monkeypatch, request):
    (tmp_path / "trial_ridge.py").write_text(RIDGE)
    monkeypatch.setattr(steps, "__path__", [*steps.__path__, str(tmp_path)])
    request.addfinalizer(lambda: sys.modules.pop("nird_models.steps.trial_ridge"))
    recipe = tmp_path / "ridge.toml"
    recipe.write_text('model = {step = "trial_ridge", penalty = [10, 1e-4]}')
    model = load_model(dump_model(fit(SPECTRA, PROTEIN, recipe=recipe)))
    good, flat = model.predict(AXIS_NM, [absorbance([12, 12, 12]), AXIS_NM * 0 + 0.5])
    assert model.summary()["targets"][0]["steps"] == [{"step": "trial_ridge", "penalty": 1e-4}]
    assert good.results[0].value == pytest.approx(12, abs=0.02)
    assert "residual_extreme" in flat.flags


def test_real_meat_spectra_beat_plain_pls_and_are_rarely_flagged():
    table = read_spectra(shared("data/meat_tecator.csv"))
    fat, test = table.labels("fat"), table.is_test
    model = train_pls(
        table.wavelength_nm, table.spectra, {"fat": fat}, sample_ids=table.sample_ids, is_test=test
    )
    figures = json.loads(json.dumps(model.summary()))["targets"][0]["figures"]["test"]
    peer = PLSRegression(14, scale=False).fit(table.spectra[~test], fat[~test])
    assert figures["rmse"] < 0.5 * np.std(peer.predict(table.spectra[test]) - fat[test])
    assert figures["warning"] + figures["invalid"] <= 3


def test_real_soil_reflectance_cannot_pass_for_absorbance():
    # Soils are so varied and so nearly flat that GH and the residual let this through.
    table = read_spectra(shared("data/soil_nirsoil.csv"))
    labels, ids = {"Nt": table.labels("Nt")}, table.sample_ids
    model = train_pls(
        table.wavelength_nm, table.spectra, labels, sample_ids=ids, is_test=table.is_test
    )
    mistaken = model.predict(table.wavelength_nm, 10 ** -table.spectra[table.is_test])
    figures = model.targets[0].figures["test"]
    assert {each.status for each in mistaken} == {"invalid"}
    assert figures["warning"] + figures["invalid"] < 0.05 * figures["spectra"]


def test_centred_spectra_are_not_taken_for_foreign():
    spectra, amounts = mixtures(260)
    model = fit(spectra - spectra.mean(axis=0), amounts[:, 0], is_test=np.arange(260) >= 60)
    assert model.targets[0].figures["test"]["invalid"] == 0
