"""Learning an imported model's limits, range and interval from its training table."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from nird_models.arrays import Floats
from nird_models.errors import TrainingError
from nird_models.figures import agreement
from nird_models.imported.target import Domain, ImportedTarget
from nird_models.score_space import ScoreSpace, principal_components
from nird_models.target import Limits
from nird_models.training.folds import assign_folds, group_rows
from nird_models.training.limits import learn_limits
from nird_models.training.recipe import Checks
from nird_models.training.samples import MIN_SAMPLES

FOLDS = 10


def learn_space(spectra: Floats, sample_ids: NDArray[np.str_]) -> tuple[ScoreSpace, Limits]:
    group = group_rows(sample_ids, spectra)
    if group.max() + 1 < MIN_SAMPLES:
        raise TrainingError(
            f"The table has {group.max() + 1} independent training samples, and the checks need "
            f"{MIN_SAMPLES}. Add samples, or import without the table."
        )
    space, fold = principal_components(spectra), assign_folds(group, FOLDS, seed=0)
    by_fold = [
        principal_components(spectra[fold != each], space.factors).distances(spectra[fold == each])
        for each in range(FOLDS)
    ]
    gh, nh, residual = map(np.concatenate, zip(*by_fold, strict=True))
    return space, learn_limits(Checks(), gh, nh, residual, float(np.sum(space.loadings**2)))


def with_checks(
    target: ImportedTarget,
    space: ScoreSpace,
    limits: Limits,
    predicted: Floats,
    laboratory: Floats,
    sample_ids: NDArray[np.str_],
) -> ImportedTarget:
    """`laboratory` is NaN where a row has no value."""
    known = ~np.isnan(laboratory)
    samples = len(set(sample_ids[known]))
    if 0 < samples < MIN_SAMPLES:
        raise TrainingError(
            f"Only {samples} training samples have a value of {target.name}, and an interval needs "
            f"{MIN_SAMPLES}. Add values, or remove that column."
        )
    values, slack = (laboratory[known], 0.0) if samples else (predicted, target.rounding)
    domain = Domain(space, limits, float(values.min()) - slack, float(values.max()) + slack)
    if not samples:
        return replace(target, domain=domain)
    on_table = agreement(laboratory[known], predicted[known])
    error = on_table["rmse"] or 0.0
    figures = target.figures | {"samples": samples, "table": on_table}
    # Errors on the rows that a model was fitted to run low, so they may only raise a given error.
    if error <= (target.figures["stated_error"] or 0):
        return replace(target, domain=domain, figures=figures)
    return replace(
        target,
        domain=domain,
        half_width=float(stdtrit(samples - 1, 0.975)) * error,
        standing_flags=("interval_unvalidated",),
        figures=figures | {"stated_error": error, "error_source": "table"},
    )
