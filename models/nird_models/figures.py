"""How well predictions agree with the laboratory. An error is prediction minus laboratory."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nird_models.arrays import Floats, Mask
from nird_models.results import Result


def agreement(laboratory: Floats, predicted: Floats) -> dict[str, float | None]:
    """None where undefined. The slope is of laboratory on prediction; RSD is RMSE / mean, in %."""
    count = len(laboratory)
    error = predicted - laboratory
    with np.errstate(all="ignore"):
        bias = error.sum() / count
        spread = laboratory - laboratory.sum() / count
        predicted_spread = predicted - predicted.sum() / count
        sep = np.sqrt(np.sum((error - bias) ** 2) / max(count - 1, 0))
        figures = {
            "rmse": np.sqrt(error @ error / count),
            "mse": error @ error / count,
            "mae": np.abs(error).sum() / count,
            "rsd": 100 * np.sqrt(error @ error * count) / abs(laboratory.sum()),
            "r": _cosine(spread, predicted_spread),
            "bias": bias,
            "sep": sep,
            "slope": spread @ predicted_spread / (predicted_spread @ predicted_spread),
            "r_squared": 1 - error @ error / (spread @ spread),
            "rpd": np.sqrt(spread @ spread / (count - 1)) / sep,
        }
    return {name: float(value) if np.isfinite(value) else None for name, value in figures.items()}


def _cosine(first: Floats, second: Floats) -> Any:
    return first @ second / np.sqrt((first @ first) * (second @ second))


def class_agreement(truth: Floats, probabilities: Floats, positive: int | None) -> dict[str, Any]:
    """Figures for class indices. A row with no positive probability is in no class, and wrong.

    `confusion` has a row for each true class and a column for each answer, "none of these" last.
    Without a positive class, sensitivity, specificity and AUC are means over the classes present.
    """
    classes = probabilities.shape[1]
    known = truth >= 0
    actual, scores = truth[known].astype(int), np.nan_to_num(probabilities[known])
    answer = np.where(scores.any(axis=1), scores.argmax(axis=1), classes)
    confusion = np.zeros((classes, classes + 1), dtype=int)
    np.add.at(confusion, (actual, answer), 1)
    by_class = [
        {
            "sensitivity": _mean(answer[actual == index] == index),
            # A sample in no class has not been cleared, so it is not a true negative.
            "specificity": _mean(~np.isin(answer[actual != index], (index, classes))),
            "auc": _area(actual == index, scores[:, index]),
        }
        for index in range(classes)
    ]
    counted = [by_class[index] for index in (np.unique(actual) if positive is None else [positive])]
    return {
        "accuracy": _mean(answer == actual),
        **{
            name: _mean([each[name] for each in counted if each[name] is not None])
            for name in by_class[0]
        },
        "confusion": confusion.tolist(),
        "by_class": by_class,
    }


def roc_curve(is_positive: Mask, score: Floats) -> tuple[Floats, Floats]:
    """False and true positive rates as the threshold falls. Both kinds of row must be present."""
    thresholds, rank = np.unique(-score, return_inverse=True)
    false, true = (
        np.append(0, np.bincount(rank[rows], minlength=thresholds.size).cumsum()) / rows.sum()
        for rows in (~is_positive, is_positive)
    )
    return false, true


def _area(is_positive: Mask, score: Floats) -> float | None:
    if is_positive.all() or not is_positive.any():
        return None
    false, true = roc_curve(is_positive, score)
    return float(np.trapezoid(true, false))


def _mean(values: Any) -> float | None:
    return float(np.mean(values)) if len(values) else None


def count_statuses(results: Sequence[Result]) -> dict[str, Any]:
    return {
        "spectra": len(results),
        "warning": sum(each.status == "warning" for each in results),
        "invalid": sum(each.status == "invalid" for each in results),
    }


def score_results(laboratory: Floats, results: Sequence[Result]) -> dict[str, Any]:
    """Agreement and interval coverage over the results that were given, and what was flagged."""
    numbers = np.array([(each.value, each.low, each.high) for each in results], dtype=np.float64)
    answered = ~np.isnan(numbers[:, 0])
    (value, low, high), truth = numbers[answered].T, laboratory[answered]
    return {
        **count_statuses(results),
        "inside_interval": int(np.sum((low <= truth) & (truth <= high))),
        **agreement(truth, value),
    }
