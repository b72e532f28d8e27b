"""The saved form of one target: its final fit, its limits and its stated error."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from nird_models.arrays import Floats, Mask
from nird_models.calibration import Calibration
from nird_models.class_centres import ClassCentres
from nird_models.classification import Classification
from nird_models.pipeline import Pipeline, pretreat
from nird_models.results import INVALID_FACTOR
from nird_models.step import TrainingSet
from nird_models.training.companion import learn_companion, linear_answers, needs_companion
from nird_models.training.limits import calibrated_range, largest_ordinary, learn_limits
from nird_models.training.recipe import Checks
from nird_models.training.samples import MIN_SAMPLES, Samples
from nird_models.training.search import Choice
from nird_models.training.separations import held_out_separations, learn_separations
from nird_models.training.skill import is_proven
from nird_models.training.splits import Plan
from nird_models.training.validate import answer, error_of, figures_of
from nird_models.training.workers import Workers

DOUBT_MARGIN = 1.2  # the folds keep the blend's tuning, so their models agree a little too well


@dataclass(frozen=True)
class Goal:
    name: str
    unit: str | None
    positive: int | None


def calibrate(
    goal: Goal,
    samples: Samples,
    plan: Plan,
    choice: Choice,
    validation: dict[str, Any],
    checks: Checks,
    workers: Workers,
) -> Calibration | Classification:
    data = samples.data.rows(plan.kept)
    pipeline = Pipeline.fit(choice.chain, choice.predictor, data)

    def measure(held: Mask, data: TrainingSet) -> tuple[Floats, ...]:
        # The chosen wavelengths are kept. Distances are measured before them, so they stay honest.
        rest, spectra = data.rows(plan.kept & ~held), samples.scans.spectra[samples.scans_of(held)]
        fit = Pipeline.fit(choice.chain, pipeline.predictor, rest)
        whole = pretreat(fit.pretreatment, spectra)
        to_class = np.zeros(len(whole))
        if data.classes:
            to_class = ClassCentres.fit(fit.space, rest.y).distance(whole)
        predicted = answer(fit.reduction, fit.predictor, whole)
        doubt = fit.predictor.apply_with_doubt(pretreat(fit.reduction, whole))[1]
        if needs_companion(fit) and not data.classes:
            further = linear_answers(fit, rest, spectra)
        else:
            further = held_out_separations(fit, samples.scan_rows(plan.kept & ~held), spectra)
        return predicted, doubt, *fit.space.distances(whole), to_class, further

    by_fold = workers.map("setting limits", measure, list(plan.check_folds), samples.data)
    columns = map(np.concatenate, zip(*by_fold, strict=True))
    predicted, doubt, gh, nh, residual, to_class, further = columns
    scans = np.concatenate([np.flatnonzero(samples.scans_of(held)) for held in plan.check_folds])
    limits = learn_limits(checks, gh, nh, residual, float(np.sum(pipeline.space.loadings**2)))
    gross = (gh > INVALID_FACTOR * limits.gh) | (residual > INVALID_FACTOR * limits.residual)

    search_error = error_of(figures_of(samples.scans.y[scans], predicted, goal.positive))
    # The search's own score errs low, so a validation error below even that is luck.
    stated_error = max(error_of(validation), search_error)
    count = len(np.unique(data.group))
    figures = {
        "samples": count,
        "spectra": len(scans),
        "stated_error": stated_error,
        "search_error": search_error,
        "validation": validation,
        "removed": sorted(set(samples.ids(~plan.kept))),
        "outliers": sorted(set(samples.scan_ids[scans[gross]].tolist())),
        "test": None,
    }
    common = goal.name, goal.unit, pipeline, limits, figures
    if data.classes:
        judged = samples.scan_rows(np.any([split.held for split in plan.judged], axis=0))
        return Classification(
            *common,
            data.classes,
            None if goal.positive is None else data.classes[goal.positive],
            ClassCentres.fit(pipeline.space, data.y),
            largest_ordinary(to_class, floor=1.0),
            checks.lowest_probability,
            learn_separations(pipeline, samples.scan_rows(plan.kept), further),
            is_proven(validation, judged, goal.positive),
        )
    freedom = max(count - pipeline.space.factors - 1, MIN_SAMPLES // 2)
    # Each result's own doubt is added to its interval, and the stated error already holds its mean.
    certain_error = max(stated_error**2 - float(np.mean(doubt**2)), stated_error**2 / 2) ** 0.5
    half_width = float(stdtrit(freedom, 0.975)) * certain_error
    companion = None
    if needs_companion(pipeline):
        companion = learn_companion(pipeline, data, samples.scans.y[scans], predicted, further)
    doubt_limit = DOUBT_MARGIN * largest_ordinary(doubt, stated_error / 2) if doubt.any() else None
    return Calibration(*common, *calibrated_range(data.y), half_width, companion, doubt_limit)
