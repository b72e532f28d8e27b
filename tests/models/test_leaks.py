"""Noise has nothing to teach, so any skill in a stated error has leaked from the judging rows."""

import numpy as np
import pytest

from nird_models.steps.spa import SuccessiveProjections
from tests.models.mixtures import AXIS_NM, absorbance
from tests.models.quick_recipes import FOR_CLASSES, FOR_NUMBERS, quick, run, written

SAMPLES = 40
IDS = [f"S{row // 2}" for row in range(2 * SAMPLES)]


def shuffled(seed, labels):
    """More noisy wavelengths than samples, each scanned twice: the easiest table to overfit."""
    rng = np.random.default_rng(seed)
    spectra = absorbance(np.full((SAMPLES, 3), 12)) + rng.normal(0, 0.01, (SAMPLES, AXIS_NM.size))
    scans = spectra.repeat(2, axis=0) + rng.normal(0, 1e-4, (2 * SAMPLES, AXIS_NM.size))
    return scans, rng.permutation(labels).repeat(2)


def validations(name, labels, folder, judged_rows):
    """On fresh tables, until enough rows have judged for chance to average out."""
    recipe, found = quick(name, folder), []
    while sum(len(each.validation.y) for each in found) < judged_rows:
        table = shuffled(len(found), labels)
        found += run(*table, sample_ids=IDS, recipe=recipe).targets
    return found


@pytest.mark.parametrize("name", FOR_NUMBERS)
def test_shuffled_numbers_are_predicted_no_better_than_by_their_mean(name, tmp_path):
    found = validations(name, np.linspace(-1, 1, SAMPLES), tmp_path, 160)
    chance = np.mean([np.mean(each.validation.y**2) for each in found])
    assert np.mean([each.validation.figures["mse"] for each in found]) > 0.95 * chance
    assert all(each.figures["stated_error"] >= each.validation.figures["rmse"] for each in found)


@pytest.mark.parametrize("name", FOR_CLASSES)
def test_shuffled_classes_are_named_no_better_than_by_a_coin(name, tmp_path):
    found = validations(name, np.resize(["a", "b"], SAMPLES), tmp_path, 320)
    assert np.mean([each.validation.figures["accuracy"] for each in found]) < 0.58
    assert np.mean([each.figures["stated_error"] for each in found]) > 0.42


def test_the_same_tables_do_flatter_a_search_that_is_judged_on_its_own_rows(tmp_path):
    found = validations("flour-protein", np.linspace(-1, 1, SAMPLES), tmp_path, 80)
    scores = [each.stages[-1].step.details()["search_rmse"] for each in found]
    assert np.mean(scores) < 0.8 * np.linspace(-1, 1, SAMPLES).std()


@pytest.mark.parametrize("scheme", ["random", "kennard_stone"])
def test_the_labels_of_held_out_rows_change_no_choice_and_no_prediction(scheme, tmp_path):
    recipe = written(
        tmp_path,
        'pretreatments = [[{step = "msc"}], []]\nreduction = [{step = "spa"}]\noutliers = {}\n'
        'model = {step = "ls_svm", gamma = [1, 10, 100], sigma = [0.01, 0.1, 1]}\n'
        f'validation = {{scheme = "{scheme}"}}',
    )
    spectra, y = shuffled(0, np.linspace(-1, 1, SAMPLES))
    (first,) = run(spectra, y, sample_ids=IDS, recipe=recipe).targets
    altered = np.where(np.isin(IDS, first.validation.sample_ids), 5 - y, y)
    (second,) = run(spectra, altered, sample_ids=IDS, recipe=recipe).targets
    np.testing.assert_allclose(second.validation.predicted, first.validation.predicted, atol=1e-9)
    assert [point.score for point in second.grid] == pytest.approx([p.score for p in first.grid])
    np.testing.assert_array_equal(second.stages[-1].wavelength_nm, first.stages[-1].wavelength_nm)
    assert len(second.y) + len(second.removed_ids) == len(y)


def test_a_search_runs_once_for_each_split_and_never_sees_the_rows_that_judge_it(
    tmp_path, monkeypatch
):
    seen, select = [], SuccessiveProjections.select
    monkeypatch.setattr(
        SuccessiveProjections, "select", lambda *both: seen.append(set(both[1].y)) or select(*both)
    )
    recipe = written(
        tmp_path,
        'reduction = [{step = "spa"}]\nmodel = {step = "pls", components = [1, 2]}\n'
        'validation = {folds = 4}\ncompare.models.ridge = {step = "ridge"}',
    )
    spectra, y = shuffled(0, np.linspace(-1, 1, SAMPLES))
    (found,) = run(spectra, y, sample_ids=IDS, recipe=recipe, compare=True).targets
    judging = [set(part) for part in np.split(found.validation.y, 4)]
    assert seen == [set(y) - part for part in judging] + [set(y)]
