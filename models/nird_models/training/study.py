"""Following a recipe for one target, and recording what was found on the way."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil

from nird_models.calibration import Calibration
from nird_models.classification import Classification
from nird_models.errors import TrainingError
from nird_models.pipeline import Pipeline
from nird_models.step import TrainingSet
from nird_models.training.calibrate import Goal, calibrate
from nird_models.training.compare import comparison, distinct_frequencies
from nird_models.training.notes import cautions, search_notes
from nird_models.training.recipe import Recipe
from nird_models.training.run import Predictions, Stage, TargetRun
from nird_models.training.samples import gather
from nird_models.training.splits import describe, make_plan
from nird_models.training.suspects import suspect_values
from nird_models.training.table import Table, usable_rows
from nird_models.training.validate import answer, figures_of, validate
from nird_models.training.workers import Workers

SEARCH_SHARE = 0.6  # of the budget; the rest is for setting limits and comparing


def study(
    goal: Goal,
    training: Table,
    test: Table,
    recipe: Recipe,
    compare: bool,
    seed: int,
    budget_s: float,
    workers: Workers,
) -> tuple[Calibration | Classification, TargetRun]:
    """The test rows only add figures to a comparison."""
    samples = gather(training, goal.name, seed, recipe.averages_replicates)
    methods = recipe.classifications if samples.data.classes else recipe.regressions
    compare = compare or (recipe.always_compares and len(methods) > 1)
    methods = methods if compare else methods[:1]
    plan = make_plan(recipe, samples.data)
    # Each fit gets an equal share, so that the folds judge the method as the saved model had it.
    rounds = ceil(len(plan.judged) / workers.jobs) + 1
    samples = replace(
        samples, data=replace(samples.data, budget_s=SEARCH_SHARE * budget_s / rounds)
    )
    parsimony = recipe.validation.parsimony
    if samples.data.classes and recipe.validation.class_parsimony is not None:
        parsimony = recipe.validation.class_parsimony
    outcomes = validate(methods, samples, plan, parsimony, workers)
    own = outcomes[0]
    if isinstance(own, TrainingError):
        raise own
    choice, kept, scans = own.choices[-1], samples.data.rows(plan.kept), samples.scans

    scheme = describe(recipe.validation, [split.held for split in plan.judged], samples.data)
    validation = Predictions(
        f"{scheme}. No selection, tuning or fit saw the rows that judge it.",
        tuple(samples.scan_ids[own.scans].tolist()),
        scans.y[own.scans],
        own.predicted,
        figures_of(scans.y[own.scans], own.predicted, goal.positive),
    )
    target = calibrate(goal, samples, plan, choice, validation.figures, recipe.checks, workers)
    pipeline = target.pipeline
    fitted = answer((*pipeline.pretreatment, *pipeline.reduction), pipeline.predictor, kept.spectra)
    calibration = Predictions(
        "The saved model on the rows that it was fitted on, which flatters it.",
        samples.ids(plan.kept),
        kept.y,
        fitted,
        figures_of(kept.y, fitted, goal.positive),
    )
    target.figures |= {"scheme": scheme, "calibration": calibration.figures}
    target.figures["suspect_values"] = {
        name: list(both) for name, both in suspect_values(validation).items()
    }

    usable = test.rows(usable_rows(test))
    on_test = usable.spectra, usable.labels[goal.name]
    saved = replace(choice, predictor=pipeline.predictor)
    outcomes[0] = replace(own, choices=[*own.choices[:-1], saved])
    labelled = list(zip((method.label for method in methods), outcomes, strict=True))
    comparisons = workers.map(
        "comparing",
        lambda each, data: comparison(*each, scans.y, data, on_test, goal.positive),
        labelled if compare else [],
        kept,
    )
    one_part = len(plan.deciding.tuning) == 1
    rmse_name = "RMSE on the tuning split" if one_part else "RMSECV"
    return target, TargetRun(
        name=goal.name,
        unit=goal.unit,
        kind=target.kind,
        classes=kept.classes,
        positive=None if goal.positive is None else kept.classes[goal.positive],
        sample_ids=calibration.sample_ids,
        wavelength_nm=kept.wavelength_nm,
        spectra=kept.spectra,
        y=kept.y,
        removed_ids=samples.ids(~plan.kept),
        removed_spectra=samples.data.spectra[~plan.kept],
        stages=tuple(_stages(pipeline, kept)),
        predictor=pipeline.predictor,
        calibration=calibration,
        validation=validation,
        test=None,
        figures=target.figures,
        grid=choice.grid(methods[0]),
        score_name="Brier score" if kept.classes else rmse_name,
        comparisons=tuple(comparisons),
        frequencies=distinct_frequencies(labelled, kept.wavelength_nm),
        notes=(*cautions(target), *search_notes(target, choice, samples)),
    )


def _stages(pipeline: Pipeline, data: TrainingSet) -> Iterator[Stage]:
    spectra, axis_nm = data.spectra, data.wavelength_nm
    for step in (*pipeline.pretreatment, *pipeline.reduction):
        spectra, axis_nm = step.apply(spectra), step.output_axis(axis_nm)
        yield Stage(step, axis_nm, spectra)
