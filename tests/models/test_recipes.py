import threading

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression

from nird_models import TrainingError, dump_model
from nird_models.report import comparison_lines
from nird_models.steps.msc import MultiplicativeScatterCorrection
from nird_models.training import recipe_names
from tests.models.mixtures import AXIS_NM, absorbance, mixtures, values
from tests.models.quick_recipes import FOR_CLASSES, FOR_NUMBERS, grains, quick, run, written

pytestmark = pytest.mark.filterwarnings("error")
SPECTRA, AMOUNTS = mixtures(40)
PROTEIN = AMOUNTS[:, 0]
PLS = 'model = {step = "pls", components = 3}\n'
STUDIES = {
    "mussel-toxin": 8,
    "auto": 2,
    "fishmeal-ash": 3,
    "camellia-oil": 8,
    "flour-protein": 6,
    "pine-nut-protein": 17,
}


def table_for(name):
    return grains() if name in FOR_CLASSES else (SPECTRA, PROTEIN)


def test_every_built_in_recipe_is_tested():
    assert set(recipe_names()) == {*FOR_NUMBERS, *FOR_CLASSES}


@pytest.mark.parametrize(("name", "methods"), STUDIES.items())
def test_neither_jobs_nor_comparisons_change_a_study_model(name, methods, tmp_path):
    options = {"recipe": quick(name, tmp_path), "is_test": np.arange(40) >= 34}
    plain = run(*table_for(name), **options)
    compared = run(*table_for(name), **options, jobs=3, compare=True)
    assert dump_model(compared.model) == dump_model(plain.model)

    (target,) = compared.targets
    own, pls, *_ = target.comparisons
    assert (len(target.comparisons), own.validation) == (methods, target.validation.figures)
    assert (pls.label.startswith("Full-spectrum PLS"), pls.variables) == (True, 100)
    assert all(each.test or "xgboost" in each.note.lower() for each in target.comparisons)
    # SNV hides the total of the three constituents, so no method is near exact on the numbers.
    assert own.validation["accuracy"] > 0.9 if target.classes else own.validation["r_squared"] > 0.5
    assert sum(line.startswith("| ") for line in comparison_lines(target)) == methods + 2


@pytest.mark.parametrize("name", STUDIES)
def test_a_small_table_with_faults_gives_a_model_or_a_clear_message(name, tmp_path):
    spectra, y = (each[:24].copy() for each in table_for(name))
    spectra[:, 40:50] = 0.5
    y = y.astype(object)
    y[3] = None
    recipe = quick(name, tmp_path)
    found = run(spectra, y, recipe=recipe)
    assert found.targets[0].figures["samples"] + len(found.targets[0].removed_ids) == 23
    assert np.isfinite(found.targets[0].validation.predicted).all()
    with pytest.raises(TrainingError, match="8 independent training samples"):
        run(spectra[:9], y[:9], recipe=recipe)


@pytest.mark.parametrize("scheme", ["random", "kennard_stone", "spxy"])
def test_a_hold_out_states_the_error_and_the_model_is_refitted_on_all_rows(scheme, tmp_path):
    y = PROTEIN + np.random.default_rng(0).normal(0, 0.3, 40)
    found = run(SPECTRA, y, recipe=written(tmp_path, PLS + f'validation.scheme = "{scheme}"'))
    validation = found.targets[0].validation
    held = np.isin(found.targets[0].sample_ids, validation.sample_ids)
    split, whole = (
        PLSRegression(3, scale=False).fit(SPECTRA[r], y[r]) for r in (~held, held | ~held)
    )
    assert held.sum() == 10
    np.testing.assert_allclose(validation.predicted, split.predict(SPECTRA[held]))
    np.testing.assert_allclose(
        values(found.model.predict(AXIS_NM, SPECTRA)), whole.predict(SPECTRA)
    )


def test_repeated_folds_judge_every_row_once_in_each_repeat(tmp_path):
    recipe = 'model = {step = "pls_lda"}\nvalidation = {folds = 5, repeats = 3}'
    validation = run(*grains(), recipe=written(tmp_path, recipe)).targets[0].validation
    assert set(np.unique(validation.sample_ids, return_counts=True)[1]) == {3}
    assert validation.y.reshape(15, 8).sum(axis=1).tolist() == [4] * 15
    assert validation.how.startswith("3 x 5-fold stratified")


def test_outliers_leave_the_fit_but_not_the_stated_error_or_the_test(tmp_path):
    spectra = SPECTRA.copy()
    spectra[[7, 39]] += 0.2 * np.sin(AXIS_NM / 9)
    y = np.where(np.arange(40) == 7, 30, PROTEIN)
    recipe = written(tmp_path, PLS + 'outliers.pretreatments = [[], [{step = "snv"}]]')
    found = run(spectra, y, recipe=recipe, is_test=np.arange(40) >= 36)
    (target,) = found.targets
    assert target.removed_ids == ("S7",)
    assert (len(target.y), len(target.validation.y), len(target.test.y)) == (35, 36, 4)
    assert target.figures["stated_error"] > 1 > 0.05 > target.test.figures["rmse"]
    assert found.model.targets[0].highest_value < 16
    assert "without outlying spectra of S7" in " ".join(target.notes)


def test_a_model_of_averaged_replicates_is_judged_on_single_scans(tmp_path):
    scans = SPECTRA.repeat(4, axis=0) + np.random.default_rng(0).normal(0, 5e-3, (160, 100))
    recipe = written(tmp_path, PLS + 'replicates = "average"')
    ids = [f"S{row // 4:02}" for row in range(160)]
    found = run(scans, PROTEIN.repeat(4), sample_ids=ids, recipe=recipe)
    np.testing.assert_allclose(found.targets[0].spectra, scans.reshape(40, 4, -1).mean(axis=1))
    new, amounts = mixtures(400, seed=5, noise=5e-3)
    predictions = found.model.predict(AXIS_NM, new)
    error = np.std(values(predictions) - amounts[:, 0])
    assert found.targets[0].figures["stated_error"] == pytest.approx(error, rel=0.2)
    assert np.mean(["residual_high" in each.flags for each in predictions]) < 0.05


def test_a_fault_outside_the_chosen_wavelengths_is_still_seen(tmp_path):
    recipe = written(tmp_path, PLS + 'reduction = [{step = "spa", max_wavelengths = 4}]')
    found = run(SPECTRA, PROTEIN, recipe=recipe)
    unused = ~np.isin(AXIS_NM, found.targets[0].stages[-1].wavelength_nm)
    spectrum = absorbance([12, 12, 12])
    good, bad = found.model.predict(AXIS_NM, [spectrum, spectrum + unused * np.sin(AXIS_NM) / 200])
    assert (good.status, bad.flags) == ("ok", ("jagged", "residual_extreme"))


@pytest.mark.parametrize(
    ("crop", "span_nm", "note"),
    [
        ("low_nm = 1050, high_nm = 1350", (1052, 1348), "keeps 1052-1348 nm"),
        ("low_nm = 500, high_nm = 1300", (1000, 1300), "500-1300 nm keeps 1000-1300 nm"),
        ("low_nm = 400, high_nm = 700", (1000, 1396), "not applied"),
    ],
)
def test_a_leading_crop_sets_the_range_that_the_model_needs(crop, span_nm, note, tmp_path):
    recipe = written(tmp_path, PLS + f'pretreatments = [[{{step = "crop", {crop}}}]]')
    model = run(SPECTRA, PROTEIN, recipe=recipe).model
    assert model.span_nm == span_nm
    assert note in model.provenance.notes[-1]


def test_grid_points_that_are_too_large_are_skipped_with_a_note(tmp_path):
    text = 'model = {step = "ridge"}\nreduction = [{step = "ltsa", neighbours = %s}]'
    (found,) = run(SPECTRA, PROTEIN, recipe=written(tmp_path, text % [90, 10])).targets
    assert [(each.score is None, each.chosen) for each in found.grid] == [
        (True, False),
        (False, True),
    ]
    assert "1 of 2 grid points" in " ".join(found.notes)
    for neighbours in (90, [80, 90]):
        with pytest.raises(TrainingError, match="fewer neighbours"):
            run(SPECTRA, PROTEIN, recipe=written(tmp_path, text % neighbours))


def test_a_shared_beginning_is_fitted_once_for_a_whole_grid(tmp_path, monkeypatch):
    fits, learn = [], MultiplicativeScatterCorrection.learn
    monkeypatch.setattr(
        MultiplicativeScatterCorrection, "learn", lambda *both: fits.append(1) or learn(*both)
    )
    text = PLS + 'pretreatments = [[{step = "msc"}, {step = "pca", components = %s}]]'
    counts = []
    for grid in ([3, 4], [3, 4, 5, 6]):
        run(SPECTRA, PROTEIN, recipe=written(tmp_path, text % grid))
        counts.append(len(fits))
    assert counts[1] == 2 * counts[0]


def test_a_comparison_that_cannot_run_says_why_and_spares_the_rest(tmp_path):
    text = PLS + 'compare.reductions.Huge = [{step = "mlle", neighbours = 90}]'
    (found,) = run(SPECTRA, PROTEIN, recipe=written(tmp_path, text), compare=True).targets
    assert [each.validation is None for each in found.comparisons] == [False, False, True]
    assert "90 neighbours" in found.comparisons[-1].note


def test_frequencies_count_repeated_runs_or_splits(tmp_path):
    (flour,) = run(SPECTRA, PROTEIN, recipe=quick("flour-protein", tmp_path), compare=True).targets
    assert [each.label for each in flour.frequencies] == [
        "Repeated AE-BDA (2 runs)",
        "Repeated single BDA (2 runs)",
    ]
    assert set(flour.frequencies[0].share) <= {0, 0.5, 1}
    (mussel,) = run(*grains(), recipe=quick("mussel-toxin", tmp_path)).targets
    (found,) = mussel.frequencies
    assert found.label == "mussel-toxin (11 searches)"
    assert found.share[np.isin(AXIS_NM, mussel.stages[-1].wavelength_nm)].min() >= 1 / 11


def test_an_interruption_stops_every_thread(tmp_path):
    def interrupt(stage, share):
        raise KeyboardInterrupt

    before = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        run(*grains(), recipe="mussel-toxin", jobs=2, progress=interrupt)
    assert threading.active_count() == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLS + 'validation = {scheme = "spxy", repeats = 3}', "no setting repeats"),
        (PLS + "validation = {held_share = 0.3}", "no setting held_share"),
        (PLS + 'reduction = [{step = "pca"}, {step = "spa"}]', "cannot be chosen after"),
        (PLS + 'classifier = {step = "ridge"}', "classifier classes"),
        (PLS + 'compare.models.LDA = {step = "pls_lda"}', "compare mixes"),
        (PLS + 'compare.methods.Odd.reduction = [{step = "magic"}]', "unknown step"),
        ('model = {step = "snv"}', "not a predictor"),
    ],
)
def test_a_wrong_recipe_is_refused_before_any_work(text, message, tmp_path):
    with pytest.raises(TrainingError, match=message):
        run(SPECTRA, PROTEIN, recipe=written(tmp_path, text))
