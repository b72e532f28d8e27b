"""Class distances in the directions that tell the classes apart.

Principal components of the whole spectrum hold what varies most, which is seldom what a classifier
goes by. A class that training never saw can look ordinary in them, and lie far from every known
class at the chosen wavelengths.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nird_models.arrays import Floats
from nird_models.class_centres import ClassCentres, Separation
from nird_models.pipeline import Pipeline, pretreat
from nird_models.step import TrainingSet
from nird_models.steps.pls_lda import PlsLda
from nird_models.training.limits import largest_ordinary

MOST_FACTORS, SCANS_PER_FACTOR = 10, 4


def held_out_separations(pipeline: Pipeline, scans: TrainingSet, spectra: Floats) -> Floats:
    """(rows of `spectra`, separations), where the pipeline was fitted on the samples of `scans`."""
    whole = pretreat(pipeline.pretreatment, spectra)
    seen = whole, pretreat(pipeline.reduction, whole)
    found = [centres.distance(seen[reduced]) for reduced, centres in _fit(pipeline, scans)]
    return np.reshape(found, (len(found), len(spectra))).T


def learn_separations(
    pipeline: Pipeline, scans: TrainingSet, held_out: Floats
) -> tuple[Separation, ...]:
    return tuple(
        Separation(reduced, centres, largest_ordinary(distances, floor=1.0))
        for (reduced, centres), distances in zip(_fit(pipeline, scans), held_out.T, strict=True)
    )


def _fit(pipeline: Pipeline, scans: TrainingSet) -> Iterator[tuple[bool, ClassCentres]]:
    predictor = pipeline.predictor
    # Without a reduction, the scores of a large PLS-LDA are already the class distance's space.
    covered = isinstance(predictor, PlsLda) and predictor.components >= MOST_FACTORS
    if not scans.classes or (covered and not pipeline.reduction):
        return
    whole = pretreat(pipeline.pretreatment, scans.spectra)
    yield False, _centres(replace(scans, spectra=whole))
    if pipeline.reduction:
        yield True, _centres(replace(scans, spectra=pretreat(pipeline.reduction, whole)))


def _centres(data: TrainingSet) -> ClassCentres:
    factors = min(max(len(data.y) // SCANS_PER_FACTOR, 1), MOST_FACTORS)
    return ClassCentres.fit(PlsLda(factors).fitted(data).score_space(data), data.y)
