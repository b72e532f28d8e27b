"""From spectra and laboratory values to a finished model."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from nird_models.calibration import Calibration
from nird_models.errors import TrainingError
from nird_models.figures import score_results
from nird_models.model import Model, Provenance
from nird_models.training.calibrate import calibrate
from nird_models.training.limits import learn_raw_check
from nird_models.training.recipe import load_recipe
from nird_models.training.table import Table, make_table, require_trainable, split_table

# Called with the number of finished parts of the search, and their total.
Progress: TypeAlias = Callable[[int, int], None]

PROBES = 5
ADVISED_SAMPLES = 24
POOR_RPD = 2.0


def train(
    wavelength_nm: ArrayLike,
    spectra: ArrayLike,
    labels: Mapping[str, ArrayLike],
    *,
    sample_ids: Sequence[str],
    is_test: ArrayLike | None = None,
    quantity: str = "absorbance",
    recipe: str | Path = "pls",
    units: Mapping[str, str] | None = None,
    instrument: str | None = None,
    seed: int = 0,
    jobs: int = 1,
    progress: Progress | None = None,
) -> Model:
    """Build a model for each entry of `labels`, in which NaN marks a missing value.

    Rows with the same sample ID are replicates. Rows marked in `is_test` are only reported on.
    """
    units = units or {}
    if unknown := sorted(units.keys() - labels.keys()):
        raise TrainingError(f"A unit is given for {unknown[0]}, which is not a target. Remove it.")
    if seed < 0 or jobs < 1:
        raise TrainingError("The seed must be 0 or more, and the number of jobs 1 or more.")
    plan = load_recipe(recipe)
    table = make_table(wavelength_nm, spectra, labels, sample_ids, plan.range_nm)
    training, test = split_table(table, is_test)
    require_trainable(training, quantity)
    finished = count(1)

    def advance() -> None:
        if progress:
            progress(next(finished), len(labels) * len(plan.pretreatments))

    # BLAS rounds differently with each thread count, and the model must depend on the seed alone.
    with threadpool_limits(1):
        targets = tuple(
            calibrate(training.labelled(name), name, units.get(name), plan, seed, jobs, advance)
            for name in labels
        )
        notes = [note for target in targets for note in _cautions(target)]
        seen = np.isin(test.sample_ids, training.sample_ids)
        if seen.any():
            notes.append(
                f"The test figures leave out {seen.sum()} rows whose samples are also among the "
                f"training rows, such as {test.sample_ids[seen][0]}."
            )
        versions = {name: version(name) for name in ("nird", "numpy", "scipy", "scikit-learn")}
        probe_rows = np.linspace(0, len(training.spectra) - 1, PROBES).astype(int)
        model = Model(
            training.wavelength_nm,
            quantity,
            instrument,
            targets,
            learn_raw_check(training.spectra),
            training.spectra[probe_rows],
            Provenance(plan.name, plan.text, int(seed), training.sha256(), versions, tuple(notes)),
        )
        return replace(model, targets=tuple(_with_test_figures(model, test.rows(~seen))))


def _with_test_figures(model: Model, test: Table) -> Iterator[Calibration]:
    for index, target in enumerate(model.targets):
        rows, figures = test.labelled(target.name), None
        if len(rows.spectra):
            predictions = model.predict(rows.wavelength_nm, rows.spectra)
            results = [prediction.results[index] for prediction in predictions]
            figures = score_results(rows.labels[target.name], results)
        yield replace(target, figures=target.figures | {"test": figures})


def _cautions(target: Calibration) -> Iterator[str]:
    name, figures = target.name, target.figures
    if figures["samples"] < ADVISED_SAMPLES:
        yield (
            f"{name} has only {figures['samples']} training samples, so its stated error and "
            f"limits are rough. Collect at least {ADVISED_SAMPLES}."
        )
    rpd = figures["cross_validation"]["rpd"]
    if rpd is not None and rpd < POOR_RPD:
        yield f"{name} is poorly predicted: its RPD is {rpd:.1f}, below {POOR_RPD:g}."
    if outliers := figures["outliers"]:
        shown = ", ".join(outliers[:10]) + (" and more" if len(outliers) > 10 else "")
        yield (
            f"{name} was fitted with spectra far from all others: {shown}. "
            "Check them, and train again without any that are faulty."
        )
