"""Reporting on the rows marked as test, as the finished model would serve them."""

from typing import Any

import numpy as np

from nird_models.classification import Classification
from nird_models.figures import class_agreement, count_statuses, score_results
from nird_models.model import Model
from nird_models.results import NO_CLASS
from nird_models.training.run import Predictions
from nird_models.training.table import Table

_HOW = "The saved model, with all its checks, on the rows marked as test."


def predict_test_rows(model: Model, index: int, test: Table) -> Predictions | None:
    target = model.targets[index]
    rows = test.labelled(target.name)
    if not len(rows.spectra):
        return None
    y = rows.labels[target.name]
    results = [each.results[index] for each in model.predict(rows.wavelength_nm, rows.spectra)]
    figures: dict[str, Any]
    if isinstance(target, Classification):
        predicted = np.full((len(y), len(target.classes)), np.nan)
        given = np.array([each.value is not None for each in results])
        nowhere = np.array([each.value == NO_CLASS for each in results])
        if given.any():
            predicted[given] = target.pipeline.measure(rows.spectra[given])[0]
        predicted[nowhere] = 0
        positive = None if target.positive is None else target.classes.index(target.positive)
        figures = count_statuses(results) | class_agreement(y, predicted, positive)
        figures["strangers"] = int(np.sum(y < 0))
        figures["strangers_refused"] = int(np.sum((y < 0) & (nowhere | ~given)))
    else:
        predicted = np.array([each.value for each in results], dtype=np.float64)
        figures = score_results(y, results)
    return Predictions(_HOW, tuple(rows.sample_ids.tolist()), y, predicted, figures)
