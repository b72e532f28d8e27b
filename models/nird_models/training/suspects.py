"""Training samples whose laboratory value looks wrong."""

import numpy as np

from nird_models.sampling import sample_means
from nird_models.training.run import Predictions

SUSPECT_ERRORS = 4.0
ORDINARY_SHARE = 0.95
# The RMS of the smallest 95 % of normal errors, in standard deviations.
_TRIMMED_RMS = 0.871


def suspect_values(validation: Predictions) -> dict[str, tuple[float, float]]:
    """Laboratory and predicted values of those that models which never saw them miss by far."""
    if validation.predicted.ndim != 1:
        return {}
    names, sample = np.unique(validation.sample_ids, return_inverse=True)
    y, predicted = (sample_means(each, sample) for each in (validation.y, validation.predicted))
    error = np.abs(predicted - y)
    order = np.argsort(error, kind="stable")
    # Without the worst, so that a few wrong values cannot hide each other.
    ordinary = error[order[: max(int(ORDINARY_SHARE * len(error)), 1)]]
    usual = max(np.sqrt(np.mean(ordinary**2)) / _TRIMMED_RMS, 1e-6 * y.std())
    return {
        str(names[each]): (float(y[each]), float(predicted[each]))
        for each in order[::-1]
        if error[each] > SUSPECT_ERRORS * usual
    }
