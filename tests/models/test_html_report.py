import re
from dataclasses import dataclass, replace
from html.parser import HTMLParser

import matplotlib
import numpy as np
import pytest

from nird_models.figures import agreement, class_agreement
from nird_models.html_report import render
from nird_models.html_report.bonds import BANDS, band_at
from nird_models.html_report.verdict import verdict
from nird_models.html_report.wording import number, percent, score, span
from nird_models.step import Selector
from nird_models.training.build import run_training
from nird_models.training.run import GridPoint, Stage
from tests.models.mixtures import AXIS_NM, mixtures

ODD = '蛋白质 <script>alert("x")</script> $\\x$ & {{ 1 }}'
SNV = 'pretreatments = [[{ step = "snv" }]]\n'
PLS = 'model = { step = "pls", components = { from = 1, to = 5 } }\n'


class Page(HTMLParser):
    """The text, tags and table rows of a report."""

    def __init__(self, run):
        super().__init__()
        self.source, self.tags, self.rows, self.text, self._in_cell = render(run), [], [], "", False
        self.feed(self.source)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        if tag == "tr":
            self.rows.append([])
        if tag in ("td", "th"):
            self._in_cell = True
            self.rows[-1].append("")

    def handle_endtag(self, tag):
        self._in_cell = False

    def handle_data(self, data):
        data = data.replace("\N{NO-BREAK SPACE}", " ")
        self.text += data
        if self._in_cell:
            self.rows[-1][-1] += data

    def row(self, head):
        return next(row[1:] for row in self.rows if row[0] == head)


def train(folder, recipe, spectra, labels, **options):
    path = folder / "own.toml"
    path.write_text(recipe, encoding="utf-8")
    rows = np.arange(len(spectra))
    defaults = {"sample_ids": [f"S{row}" for row in rows], "is_test": rows % 5 == 4}
    return run_training(AXIS_NM, spectra, labels, recipe=path, **defaults | options)


def changed(run, **fields):
    return replace(run, targets=(replace(run.targets[0], **fields),))


def with_stated_error(run, error, **fields):
    return changed(run, figures=run.targets[0].figures | {"stated_error": error}, **fields)


def verdict_of(run):
    return verdict(run, run.targets[0])


@pytest.fixture(scope="module")
def numeric(tmp_path_factory):
    spectra, amounts = mixtures(80)
    folder, labels = tmp_path_factory.mktemp("numeric"), {"protein": amounts[:, 0]}
    recipe = 'pretreatments = [[], [{ step = "detrend", order = 1 }]]\n' + PLS
    return train(folder, recipe, spectra, labels, units={"protein": "%"}, compare=True)


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    spectra, amounts = mixtures(120)
    clear = np.abs(amounts[:, 0] - 12) > 1
    labels = {ODD: np.where(amounts[clear, 0] > 12, ODD + "有毒", "健康").tolist()}
    recipe = f'# {ODD}\npretreatments = [[]]\nmodel = {{ step = "pls_lda", components = 3 }}\n'
    folder = tmp_path_factory.mktemp("classes")
    return train(folder, recipe, spectra[clear], labels, positive=ODD + "有毒", instrument=ODD)


def test_the_figures_are_those_of_the_predictions(numeric):
    page, target = Page(numeric), numeric.targets[0]
    sets = target.calibration, target.validation, target.test
    expected = [np.sqrt(np.nanmean((each.predicted - each.y) ** 2)) for each in sets]
    assert [float(cell) for cell in page.row("RMSE")] == pytest.approx(expected, rel=6e-3)
    stated = re.search(r"Stated error([\d.]+) %", page.text)[1]
    assert float(stated) == pytest.approx(target.figures["stated_error"], rel=6e-3)
    assert page.text.index(target.validation.how) < page.text.index("Predicted against measured")
    assert "RMSECV (search score, optimistic)" in page.text
    assert "Error against components: pls" in page.text
    assert "Confusion matrix" not in page.text


def test_the_page_stands_alone(numeric):
    page = Page(numeric)
    assert not {tag for tag, _ in page.tags} & {"script", "link", "iframe", "object"}
    links = [to for _, found in page.tags for name, to in found.items() if name.endswith("href")]
    links += re.findall(r"url\((.*?)\)", page.source)
    ids = [found["id"] for _, found in page.tags if "id" in found]
    assert len(ids) == len(set(ids))
    assert {link[1:] for link in links if not link.startswith("data:image/png")} <= set(ids)


def test_the_page_depends_on_the_run_alone(numeric):
    with matplotlib.rc_context({"lines.linewidth": 9, "svg.image_inline": False}):
        styled = render(numeric)
    assert styled == render(numeric)


@pytest.mark.filterwarnings("error")
def test_the_users_text_stays_text(classifier):
    target = classifier.targets[0]
    page = Page(changed(classifier, removed_ids=(ODD,), removed_spectra=target.spectra[:1]))
    assert "script" not in {tag for tag, _ in page.tags}
    for context in ("from {}", "# {}", "1 sample: {}", "ROC for “{}有毒”", "class is “{}有毒”"):
        assert context.format(ODD) in page.text


def test_the_confusion_matrix_has_true_classes_in_rows(classifier):
    target = classifier.targets[0]
    y, answers = np.array([0.0] * 7 + [1] * 4), np.eye(3)[[0] * 4 + [1] * 2 + [2] + [1] * 4, :2]
    figures = class_agreement(y, answers, 0)
    run = changed(
        classifier, validation=replace(target.validation, y=y, predicted=answers, figures=figures)
    )
    assert Page(run).row(target.classes[0]) == ["4", "2", "1", "57.1 %"]
    assert verdict_of(run).judgement.tone == "poor"
    assert target.classes[0] in verdict_of(run).judgement.reason


@pytest.mark.parametrize(
    ("share", "tone", "words"),
    [
        (0.2, "good", "closely"),
        (0.4, "fair", "screening"),
        (0.7, "poor", "rough"),
        (1, "poor", "guessing"),
    ],
)
def test_the_verdict_follows_the_stated_error(numeric, share, tone, words):
    found = verdict_of(with_stated_error(numeric, share * numeric.targets[0].y.std())).judgement
    assert found.tone == tone
    assert words in found.headline


def test_a_bad_test_overrules_a_good_validation(numeric):
    assert verdict_of(numeric).judgement.tone == "good"
    test = numeric.targets[0].test
    shifted = test.y + 2
    figures = test.figures | agreement(test.y, shifted)
    shifted[:3] = np.nan
    run = with_stated_error(numeric, 0.5, test=replace(test, predicted=shifted, figures=figures))
    found = verdict_of(run)
    assert found.judgement.tone == "poor"
    assert "withheld its result for 3 of 16" in found.cautions[0]
    assert "4.0 times the stated error" in found.cautions[1]


def test_a_model_that_refuses_the_test_rows_is_not_called_good(numeric):
    test = numeric.targets[0].test
    refused = replace(test, predicted=np.where(np.arange(16) < 8, np.nan, test.predicted))
    assert verdict_of(changed(numeric, test=refused)).judgement.tone == "poor"


def test_few_samples_never_earn_a_good_verdict(numeric):
    validation = replace(numeric.targets[0].validation, sample_ids=("A", "B") * 32)
    found = verdict_of(changed(numeric, validation=validation))
    assert found.judgement.tone == "fair"
    assert "Only 2 samples" in found.cautions[0]


def test_every_note_is_shown_once_in_its_place(tmp_path):
    spectra, amounts = mixtures(20)
    recipe = (
        'replicates = "average"\npretreatments = [[{ step = "savgol", window = 201 }]]\n'
        'model = { step = "pls", components = 3 }'
    )
    twice = np.vstack([spectra, spectra + 1e-3])
    labels = {"protein": np.tile(amounts[:, 0], 2), "oil": np.tile(amounts[:, 2], 2)}
    run = train(tmp_path, recipe, twice, labels, sample_ids=[f"S{row % 20}" for row in range(40)])
    found, page = verdict_of(run), Page(run)
    assert any("only 16 training samples" in each for each in found.cautions)
    assert any("32 spectra were averaged" in each for each in found.adaptations)
    assert any("201" in each for each in found.adaptations)
    assert page.text.count("32 spectra were averaged") == 2
    assert page.text.index("Verdict on oil") < page.text.index("Predicted against measured")


@dataclass(eq=False, repr=False)
class Novel(Selector):
    def select(self, data):
        raise NotImplementedError

    def details(self):
        return {
            "search_rmse": 0.123,
            "frequency": np.linspace(0, 0.99, 100).tolist(),
            "history": [{"wavelengths": count, "error": 1 / count} for count in (1, 2, 3)],
            "margins": [{"column": 50, "with": [2, 3, 4], "without": [1, 1, 1]}],
        }


def test_an_unknown_step_gets_the_pictures_of_its_details(numeric):
    columns = [50, 95]
    stage = Stage(Novel(), AXIS_NM[columns], numeric.targets[0].spectra[:, columns])
    page = Page(changed(numeric, stages=(stage,)))
    for title in ("On the mean", "How often chosen", "Margin distributions", "Course of the"):
        assert title in page.text
    assert re.search(r"0\.123 for \w+\. It is optimistic", page.text)
    assert page.row("1200") == ["C-H, second overtone", "fat, carbohydrate", "50.0 %"]
    assert "1200*" in page.text


def test_an_unknown_grid_is_mapped_with_its_gaps(numeric):
    grid = tuple(
        GridPoint(
            ({"step": "novel", "reach": reach, "depth": depth, "shape": shape},),
            None if reach == 4 else reach + depth + len(shape),
            (reach, depth, shape) == (1, 0.1, "flat"),
        )
        for reach in (1, 2, 3, 4)
        for depth in (0.1, 0.2, 0.3)
        for shape in ("flat", "curved")
    )
    page = Page(changed(numeric, grid=grid))
    for text in ("Error over the grid: novel", "Chosen: reach 1, depth 0.1", "Not scored", "edge"):
        assert text in page.text
    assert page.row("novel (reach 1, depth 0.1, shape curved)") == ["7.10"]


def test_a_reduction_a_comparison_and_outliers_are_shown(tmp_path):
    spectra, amounts = mixtures()
    spectra[7] += np.sin(AXIS_NM / 20) / 5
    recipe = (
        f'{SNV}{PLS}reduction = [{{ step = "pca", components = 5 }}]\n'
        f'[outliers]\n{SNV}[compare.methods]\n"Untreated".pretreatments = [[]]'
    )
    run = train(tmp_path, recipe, spectra, {"protein": amounts[:, 0]}, compare=True)
    page = Page(run)
    assert "Embedding by pca" in page.text
    assert "Chosen wavelengths" not in page.text
    assert re.search(r"outlying spectra of \d+ samples?: [^.]*S7", page.text)
    for each in run.targets[0].comparisons:
        assert float(page.row(each.label)[1]) == pytest.approx(each.validation["rmse"], rel=6e-3)


def test_a_large_noisy_table_gives_a_small_page(numeric):
    rng, target = np.random.default_rng(0), numeric.targets[0]
    spectra, y = rng.normal(size=(20_000, 700)), rng.normal(size=20_000)
    axis_nm, ids = np.arange(1100.0, 2500, 2), tuple(map(str, range(20_000)))
    validation = replace(target.validation, sample_ids=ids, y=y, predicted=rng.permutation(y))
    stages = (Stage(Novel(), axis_nm, spectra),)
    stages[0].step.reduces, stages[0].step.details = False, dict
    fields = {"spectra": spectra, "y": y, "wavelength_nm": axis_nm, "validation": validation}
    page = Page(changed(numeric, stages=stages, **fields))
    assert len(page.source.encode()) < 2_000_000
    assert "of 20,000 spectra" in page.text


@pytest.mark.parametrize(("at_nm", "bond"), [(1510, "N-H"), (1360, "C-H"), (1450, "O-H")])
def test_well_known_bands(at_nm, bond):
    assert band_at(at_nm).bond == bond


def test_bands_do_not_overlap():
    edges = [edge for band in BANDS for edge in (band.low_nm, band.high_nm)]
    assert edges == sorted(edges)


def test_rounding_does_not_mislead():
    assert percent(0.99996).startswith("99.9")
    assert score(0.99996) == "0.999"
    assert [number(each) for each in (12345.6, 0.0012345, 1e-9)] == ["12346", "0.00123", "1.00e-09"]
    assert span(1.4701, 1.4712, None) == "1.4701 to 1.4712"
