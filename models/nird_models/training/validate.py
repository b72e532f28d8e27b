"""Judging each method's choices on the rows that its splits held out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from nird_models.arrays import Floats, Indices, Mask
from nird_models.errors import TrainingError
from nird_models.figures import agreement, class_agreement
from nird_models.pipeline import pretreat
from nird_models.step import Classifier, Predictor, TrainingSet
from nird_models.training.chains import Chain, Prefixes
from nird_models.training.recipe import Method
from nird_models.training.samples import Samples
from nird_models.training.search import Choice, search
from nird_models.training.splits import Plan
from nird_models.training.workers import Workers


@dataclass(frozen=True)
class Outcome:
    choices: list[Choice]  # by split, the deciding one last
    scans: Indices  # those judged, once for each split that held them out
    predicted: Floats
    variables: float


def validate(
    methods: Sequence[Method], samples: Samples, plan: Plan, parsimony: float, workers: Workers
) -> list[Outcome | TrainingError]:
    """Each method's outcome, or the reason why it has none."""
    choices = search(methods, samples.data, plan.splits, parsimony, workers)
    scans = [np.flatnonzero(samples.scans_of(split.held)) for split in plan.judged]
    parts = [(split.fitted, choices[at], scans[at]) for at, split in enumerate(plan.judged)]
    judge = partial(_judge, spectra=samples.scans.spectra)
    answers = workers.map("validating", judge, parts, samples.data)

    def outcome(method: int) -> Outcome | TrainingError:
        own: list[Any] = [each[method] for each in choices]
        found: list[Any] = [each[method] for each in answers]
        for each in (*own, *found):
            if isinstance(each, TrainingError):
                return each
        predicted, variables = zip(*found, strict=True)
        return Outcome(
            own, np.concatenate(scans), np.concatenate(predicted), float(np.mean(variables))
        )

    return list(map(outcome, range(len(methods))))


def _judge(
    part: tuple[Mask, list[Choice | TrainingError], Indices], data: TrainingSet, spectra: Floats
) -> list[tuple[Floats, int] | TrainingError]:
    """Fit each of a split's choices on its fitting rows, and answer its held-out scans."""
    fitted, choices, scans = part
    prefixes = Prefixes(data.rows(fitted))
    found = []
    for done, choice in enumerate(choices):
        data.progress(done / len(choices))
        found.append(_fit_and_answer(choice, prefixes, spectra[scans]))
    return found


def _fit_and_answer(
    choice: Choice | TrainingError, prefixes: Prefixes, spectra: Floats
) -> tuple[Floats, int] | TrainingError:
    if isinstance(choice, TrainingError):
        return choice
    try:
        steps, treated = prefixes.fit(choice.chain)
        predictor = choice.predictor.fitted(treated)
    except TrainingError as error:
        return error
    return answer(steps, predictor, spectra), predictor.n_features_in_


def answer(steps: Chain, predictor: Predictor, spectra: Floats) -> Floats:
    """Values, or probabilities that are all zero where the method finds no class. No checks."""
    treated = pretreat(steps, spectra)
    if isinstance(predictor, Classifier):
        return predictor.apply(treated) * predictor.belongs(treated)[:, None]
    return predictor.apply(treated)


def figures_of(y: Floats, predicted: Floats, positive: int | None) -> dict[str, Any]:
    if predicted.ndim == 2:
        return class_agreement(y, predicted, positive)
    return agreement(y, predicted)


def error_of(figures: dict[str, Any]) -> float:
    """The RMSE, or the share of wrong classes."""
    return float(1 - figures["accuracy"] if "accuracy" in figures else figures["rmse"])
