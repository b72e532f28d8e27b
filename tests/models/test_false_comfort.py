"""Results that would look trustworthy, and are not."""

import numpy as np
import pytest

from nird_drivers.formats import read_spectra
from nird_models import TrainingError, dump_model, load_model
from nird_models.figures import class_agreement
from nird_models.step import TrainingSet
from nird_models.steps.mia import MarginInfluence
from nird_models.steps.pls_lda import PlsLda
from nird_models.steps.spa import SuccessiveProjections
from nird_models.training import run_training
from nird_models.training.skill import is_proven
from tests.models.mixtures import AXIS_NM, absorbance, mixtures
from tests.models.quick_recipes import grains, run, written
from tests.shared_files import shared

pytestmark = pytest.mark.filterwarnings("error")
SPECTRA, AMOUNTS = mixtures()
LDA = 'model = {step = "pls_lda", components = 2}'


def trained_on(table, rows, y, recipe):
    ids = np.array(table.sample_ids)[rows].tolist()
    found = run_training(
        table.wavelength_nm, table.spectra[rows], {"y": y[rows]}, sample_ids=ids, recipe=recipe
    )
    return load_model(dump_model(found.model))


def passed(model, table, rows):
    found = model.predict(table.wavelength_nm, table.spectra[rows])
    return sum(set(each.flags) <= {"model_unproven"} for each in found)


@pytest.mark.parametrize(
    "text",
    [
        'model = {step = "svr", cost = 1, gamma = 30}',
        'model = {step = "ls_svm", gamma = 1, sigma = 0.2}',
        'model = {step = "xgboost"}',
        'reduction = [{step = "ltsa", neighbours = 12}]\nmodel = {step = "ridge", alpha = 50}',
    ],
)
def test_a_model_that_flattens_warns_beyond_its_range(text, tmp_path):
    if "xgboost" in text:
        pytest.importorskip("xgboost")
    model = run(SPECTRA, AMOUNTS[:, 0], recipe=written(tmp_path, text)).model
    found = load_model(dump_model(model)).predict(AXIS_NM, absorbance([[17, 12, 12], [12, 12, 12]]))
    beyond, inside = (each.results[0] for each in found)
    assert beyond.value < AMOUNTS[:, 0].max()
    assert (beyond.status, inside.status) == ("warning", "ok")
    assert "linear_out_of_range" in beyond.flags


def test_a_linear_model_has_no_companion(tmp_path):
    recipe = written(tmp_path, 'model = {step = "ridge"}')
    assert run(SPECTRA, AMOUNTS[:, 0], recipe=recipe).model.targets[0].companion is None


def test_wheat_far_above_the_calibrated_range_does_not_pass(tmp_path):
    wheat = read_spectra(shared("data/wheat_kernels.csv"))
    protein, even = wheat.labels("protein"), np.arange(len(wheat.spectra)) % 2 == 0
    text = """
        pretreatments = [[{step = "snv"}, {step = "savgol", derivative = 1}, {step = "wavelet"}]]
        reduction = [{step = "mlle", neighbours = 60, components = 10}]
        model = {step = "svr"}
        validation = {scheme = "random"}"""
    model = trained_on(wheat, (protein <= 10.4) & even, protein, written(tmp_path, text))
    found = model.predict(wheat.wavelength_nm, wheat.spectra[protein > 13])
    assert all(each.status != "ok" for each in found)
    assert any("linear_disagrees" in each.flags for each in found)
    ordinary = model.predict(wheat.wavelength_nm, wheat.spectra[(protein <= 10.4) & ~even])
    assert np.mean([any("linear" in flag for flag in each.flags) for each in ordinary]) <= 0.05


def test_most_spectra_of_unknown_oils_do_not_pass_a_selector():
    oils = read_spectra(shared("data/mayonnaise_oil.csv"))
    oil = oils.labels("oil_type")
    known = np.isin(oil, ("soybean", "olive"))
    model = trained_on(oils, known & ~oils.is_test, oil, "camellia-oil")
    assert passed(model, oils, ~known) <= 13  # of 96; principal components alone pass 89
    assert passed(model, oils, known & oils.is_test) >= 22  # of 24


def test_a_classifier_that_learned_nothing_clears_no_sample(tmp_path):
    labels = np.random.default_rng(0).permutation(["tox"] * 12 + ["fine"] * 48)
    model = run(SPECTRA, labels, recipe=written(tmp_path, LDA)).model
    found = load_model(dump_model(model)).predict(AXIS_NM, SPECTRA[labels == "tox"])
    assert any(each.flags == ("model_unproven",) for each in found)
    assert {each.status for each in found} == {"warning"}
    assert any("model_unproven" in note for note in model.provenance.notes)
    rare = grains(40, ("rye",) * 4 + ("wheat",))
    assert run(*rare, recipe=written(tmp_path, LDA)).model.targets[0].proven


@pytest.mark.parametrize(
    ("found", "cleared", "scans", "positive", "expected"),
    [
        (7, 30, 1, 1, True),
        (0, 32, 1, 1, False),
        (5, 20, 1, 1, False),  # a balanced accuracy of 0.625, where chance reaches 0.663
        (5, 20, 10, 1, False),
        (3, 32, 1, 1, False),
        (3, 32, 1, 0, True),
    ],
)
def test_proof_takes_more_than_chance_and_half_of_the_positives(
    found, cleared, scans, positive, expected
):
    y = np.repeat([1.0, 0.0], [8, 32]).repeat(scans)
    answers = np.repeat([1, 0, 0, 1], [found, 8 - found, cleared, 32 - cleared]).repeat(scans)
    judged = TrainingSet(y[:, None], y, np.zeros(1), np.arange(40).repeat(scans))
    assert is_proven(class_agreement(y, np.eye(2)[answers], positive), judged, positive) is expected


def test_copies_among_the_test_rows_are_counted_and_noted(tmp_path):
    meat = read_spectra(shared("data/meat_tecator.csv"))
    found = run_training(
        meat.wavelength_nm,
        meat.spectra,
        {"fat": meat.labels("fat")},
        sample_ids=meat.sample_ids,
        is_test=meat.is_test,
        recipe=written(tmp_path, 'model = {step = "pls", components = 10}'),
    )
    (target,), training = found.targets, meat.spectra[~meat.is_test].tolist()
    new = [row not in training for row in meat.spectra[meat.is_test].tolist()]
    squares = (target.test.predicted - target.test.y) ** 2
    (note,) = (each for each in found.model.provenance.notes if "copies" in each)
    assert note in target.notes
    assert "7 of the 43" in note
    assert (
        f"{squares.mean() ** 0.5:.3g} with them, {squares[new].mean() ** 0.5:.3g} without" in note
    )


def test_copies_are_noted_for_classes_and_only_where_there_are_any(tmp_path):
    spectra, names = grains()
    options = {"is_test": np.arange(40) >= 36, "recipe": written(tmp_path, LDA)}
    assert not any("copies" in note for note in run(spectra, names, **options).targets[0].notes)
    spectra[36] = spectra[0]
    assert "100.0% with them, 100.0% without" in run(spectra, names, **options).targets[0].notes[-1]
    spectra[36:] = spectra[:4]
    assert "No other test spectrum" in run(spectra, names, **options).targets[0].notes[-1]


@pytest.mark.parametrize(
    ("step", "setting", "value"),
    [
        ("ls_svm", "sigma", 1e-200),
        ("ls_svm", "sigma", 1e200),
        ("svr", "gamma", 1e308),
        ("svr", "cost", 1e30),
        ("linear_svm", "cost", 1e30),
        ("pls", "components", 10**25),
        ("xgboost", "depth", 10**18),
    ],
)
def test_an_absurd_setting_is_refused_by_name(step, setting, value, tmp_path):
    recipe = written(tmp_path, f'model = {{step = "{step}", {setting} = {value}}}')
    with pytest.raises(TrainingError, match=f"{step}, {setting} must be"):
        run(SPECTRA, AMOUNTS[:, 0], recipe=recipe)


def test_a_split_with_one_value_is_not_blamed_on_the_whole_table(tmp_path):
    text = 'reduction = [{step = "ae_bda", individuals = 4, iterations = 1}]\nmodel.step = "pls"'
    with pytest.raises(TrainingError, match="only one split of the table, have the same target"):
        run(SPECTRA[:30], np.eye(30)[4], recipe=written(tmp_path, text))


@pytest.mark.parametrize("selector", [MarginInfluence(100, 8), SuccessiveProjections(3)])
@pytest.mark.parametrize("columns", [[], [-1], [100], [3, 3]])
def test_a_selector_checks_its_columns(selector, columns):
    selector.n_features_in_, selector.columns_ = 100, np.array(columns, dtype=np.intp)
    with pytest.raises(ValueError, match="do not match its input"):
        selector.prepare()


@pytest.mark.parametrize("points", [4, 100])
def test_pls_lda_holds_out_as_separate_fits_would(points):
    spectra, names = grains(30, ("rye", "wheat", "oat"), spread=2)
    y, group = np.unique(names, return_inverse=True)[1] * 1.0, np.arange(30) % 15
    step = 100 // points
    data = TrainingSet(spectra[:, ::step], y, AXIS_NM[::step], group, classes=("a", "b", "c"))
    grid, held_out = [PlsLda(count) for count in (1, 3, 9)], np.array([group < 4, y == 1])
    for held, found in zip(held_out, PlsLda.predict_held_out(grid, data, held_out), strict=True):
        apart = [each.fitted(data.rows(~held)).apply(data.spectra[held]) for each in grid]
        np.testing.assert_allclose(found, np.stack(apart, axis=1), atol=1e-5)


def test_the_default_classifier_matches_an_expert_with_few_warnings():
    flagged = []
    for stem, column, expert in (
        ("coffee_blends", "blend", 0.905),
        ("mayonnaise_oil", "oil_type", 1),
    ):
        table = read_spectra(shared(f"data/{stem}.csv"))
        y = table.labels(column)
        model = trained_on(table, ~table.is_test, y, "auto")
        found = model.predict(table.wavelength_nm, table.spectra[table.is_test])
        assert np.mean([each.results[0].value for each in found] == y[table.is_test]) >= expert
        flagged += [each.status != "ok" for each in found]
    assert np.mean(flagged) <= 0.05
