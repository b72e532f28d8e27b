"""What a laboratory manager needs to know of one target, in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import sqrt
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from nird_models.html_report.stages import all_steps, selections
from nird_models.html_report.wording import (
    counted,
    listed,
    number,
    percent,
    setting,
    spectra_count,
    with_unit,
)
from nird_models.training.run import Predictions, Run, TargetRun

Tone: TypeAlias = Literal["good", "fair", "poor"]

# The error as a share of the samples' standard deviation: RPDs of 3 and 2, with bias counted.
GOOD_ERROR_SHARE, FAIR_ERROR_SHARE = 1 / 3, 1 / 2
GOOD_CLASS_SHARE, FAIR_CLASS_SHARE = 0.95, 0.8
WORSE_TEST_FACTOR = 1.3
FEW_VALIDATION_SAMPLES = 20


class Fact(NamedTuple):
    label: str
    value: str
    detail: str


@dataclass(frozen=True)
class Verdict:
    tone: Tone
    headline: str
    facts: list[Fact]
    trained: str
    obtained: str
    cautions: list[str]
    adaptations: list[str]


def verdict(run: Run, target: TargetRun) -> Verdict:
    tone, headline = _judge_classes(target) if target.classes else _judge_numbers(target)
    facts = _class_facts(target) if target.classes else _number_facts(run, target)
    adaptations = list(dict.fromkeys(_adaptations(target)))
    notes = [note for note in target.notes if not any(each in note for each in adaptations)]
    cautions = [*_cautions(target), *notes]
    trained = _trained(target)
    return Verdict(
        tone, headline, list(facts), trained, target.validation.how, cautions, adaptations
    )


def table_notes(run: Run) -> list[str]:
    """The notes that belong to no single target."""
    own = [note for target in run.targets for note in target.notes]
    return [note for note in run.model.provenance.notes if not any(each in note for each in own)]


def _unseen(target: TargetRun) -> dict[str, Predictions]:
    return {"validation": target.validation} | ({"the test": target.test} if target.test else {})


def _judge_numbers(target: TargetRun) -> tuple[Tone, str]:
    """By the worse of validation and test, so that a good one never hides a bad one."""
    errors = {"stated error": target.figures["stated_error"]}
    if target.test and target.test.figures["rmse"] is not None:
        errors["test error"] = target.test.figures["rmse"]
    name, error = max(errors.items(), key=lambda each: each[1])
    share = error / float(np.std(target.y, ddof=1))
    reason = (
        f"Its {name} is {with_unit(f'{100 * share:.0f}', '%')} of the standard deviation of the "
        "training samples."
    )
    if share <= GOOD_ERROR_SHARE:
        return "good", f"The model follows the laboratory closely. {reason}"
    if share <= FAIR_ERROR_SHARE:
        return "fair", f"The model gives an approximate value, suited to screening. {reason}"
    if share < sqrt(0.8):
        return "poor", f"The model is too rough to replace the laboratory. {reason}"
    return "poor", f"The model does little or no better than guessing the average. {reason}"


def _judge_classes(target: TargetRun) -> tuple[Tone, str]:
    """By the weakest class, as accuracy hides a rare class that is always missed."""
    share, name, where = min(
        (each["sensitivity"], name, where)
        for where, predictions in _unseen(target).items()
        for name, each in zip(target.classes, predictions.figures["by_class"], strict=True)
        if each["sensitivity"] is not None
    )
    if share == 1:
        return "good", f"The model made no mistake in {' or '.join(_unseen(target))}."
    reason = f"Its weakest class is “{name}”, with {percent(share)} recognised in {where}."
    if share >= GOOD_CLASS_SHARE:
        return "good", f"The model tells the classes apart well. {reason}"
    if share >= FAIR_CLASS_SHARE:
        return "fair", f"The model makes some mistakes, and suits screening. {reason}"
    return "poor", f"The model does not tell the classes apart reliably. {reason}"


def _number_facts(run: Run, target: TargetRun) -> Iterator[Fact]:
    def amount(value: float) -> str:
        return with_unit(number(value), target.unit)

    summary = next(each for each in run.model.targets if each.name == target.name).summary()
    yield Fact("Stated error", amount(target.figures["stated_error"]), "root mean square")
    interval = "±" + amount(summary["half_width"])
    yield Fact("95 % interval", interval, "wider for an unusual sample")
    if target.test and target.test.figures["rmse"] is not None:
        answered = int(np.isfinite(target.test.predicted).sum())
        detail = f"RMSEP of {spectra_count(answered)}"
        yield Fact("Test error", amount(target.test.figures["rmse"]), detail)
    span = f"{number(target.y.min())} to {amount(target.y.max())}"
    yield Fact("Calibrated range", span, "results outside it are flagged")


def _class_facts(target: TargetRun) -> Iterator[Fact]:
    figures = target.validation.figures
    wrong = f"stated error: {percent(1 - figures['accuracy'])} not right"
    yield Fact("Accuracy", percent(figures["accuracy"]), wrong)
    found = cleared = "mean of the classes"
    if target.positive is not None:
        found, cleared = f"of “{target.positive}” found", "of the others cleared"
    yield Fact("Sensitivity", percent(figures["sensitivity"]), found)
    yield Fact("Specificity", percent(figures["specificity"]), cleared)
    if target.test:
        detail = spectra_count(int(np.sum(target.test.figures["confusion"])))
        yield Fact("Test accuracy", percent(target.test.figures["accuracy"]), detail)


def _trained(target: TargetRun) -> str:
    chain = " → ".join(step.kind() for step in all_steps(target))
    samples = counted(target.figures["samples"], "independent sample")
    text = f"{chain}, fitted on {samples} ({spectra_count(len(target.y))})."
    if chosen := selections(target):
        text += f" It chose {chosen[-1][1].wavelength_nm.size} of {chosen[0][0].size} wavelengths."
    if target.classes:
        text += f" The classes are {listed([f'“{name}”' for name in target.classes], 12)}."
    if target.positive is not None:
        text += f" The positive class is “{target.positive}”."
    return text


def _cautions(target: TargetRun) -> Iterator[str]:
    if (samples := len(set(target.validation.sample_ids))) < FEW_VALIDATION_SAMPLES:
        yield (
            f"Only {counted(samples, 'sample')} took part in validation, so the stated error "
            "could be well off."
        )
    if (test := target.test) is None:
        yield (
            "There were no test rows. The stated error holds for samples like the training set: "
            "check it on new ones before relying on it."
        )
        return
    withheld = np.isnan(test.predicted.reshape(len(test.y), -1)).any(axis=1).sum()
    if withheld:
        yield (
            f"The model withheld its result for {withheld} of {len(test.y)} test spectra. "
            + ("Each counts as a mistake." if target.classes else "The test error leaves them out.")
        )
    if target.classes:
        if unknown := int(np.sum(test.y < 0)):
            yield (
                f"The test figures leave out {spectra_count(unknown)} of classes that training "
                "never saw."
            )
    elif (test.figures["rmse"] or 0) > WORSE_TEST_FACTOR * target.figures["stated_error"] > 0:
        factor = test.figures["rmse"] / target.figures["stated_error"]
        yield (
            f"The test error is {factor:.1f} times the stated error. If routine samples resemble "
            "the test rows, expect the larger figure, and intervals that are too narrow."
        )


def _adaptations(target: TargetRun) -> Iterator[str]:
    for step in all_steps(target):
        notes = step.details().get("notes", [])
        yield from notes
        used = step.settings_used()
        for name, asked in step.get_params().items():
            if not notes and asked is not None and used.get(name, asked) != asked:
                yield f"{step.kind()} used {name} {setting(used[name])}, not {setting(asked)}."
    if skipped := sum(point.score is None for point in target.grid):
        yield f"{skipped:,} of the {len(target.grid):,} settings to try did not suit the table."
