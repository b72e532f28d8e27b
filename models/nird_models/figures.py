"""How well predictions agree with the laboratory. An error is prediction minus laboratory."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nird_models.arrays import Floats
from nird_models.results import Result


def agreement(laboratory: Floats, predicted: Floats) -> dict[str, float | None]:
    """RMSE, bias, SEP, slope (laboratory on prediction), R squared and RPD; None if undefined."""
    count = len(laboratory)
    error = predicted - laboratory
    with np.errstate(all="ignore"):
        bias = error.sum() / count
        spread = laboratory - laboratory.sum() / count
        predicted_spread = predicted - predicted.sum() / count
        sep = np.sqrt(np.sum((error - bias) ** 2) / max(count - 1, 0))
        figures = {
            "rmse": np.sqrt(error @ error / count),
            "bias": bias,
            "sep": sep,
            "slope": spread @ predicted_spread / (predicted_spread @ predicted_spread),
            "r_squared": 1 - error @ error / (spread @ spread),
            "rpd": np.sqrt(spread @ spread / (count - 1)) / sep,
        }
    return {name: float(value) if np.isfinite(value) else None for name, value in figures.items()}


def score_results(laboratory: Floats, results: Sequence[Result]) -> dict[str, Any]:
    """Agreement and interval coverage over the results that were given, and what was flagged."""
    numbers = np.array([(each.value, each.low, each.high) for each in results], dtype=np.float64)
    answered = ~np.isnan(numbers[:, 0])
    (value, low, high), truth = numbers[answered].T, laboratory[answered]
    return {
        "spectra": len(results),
        "warning": sum(each.status == "warning" for each in results),
        "invalid": sum(each.status == "invalid" for each in results),
        "inside_interval": int(np.sum((low <= truth) & (truth <= high))),
        **agreement(truth, value),
    }
