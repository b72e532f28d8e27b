"""Support vector machines for any number of classes: a duel for each pair of them."""

from itertools import combinations
from math import comb

import numpy as np

from nird_models.arrays import Floats


def fit_duels(kernel: Floats, y: Floats, cost: float) -> tuple[Floats, Floats]:
    """The weights (rows, pairs) and biases of margins that favour a pair's first class."""
    from sklearn import config_context
    from sklearn.svm import SVC

    classes = int(y.max()) + 1
    weights = np.zeros((len(y), comb(classes, 2)))
    if classes == 1:
        return weights, np.zeros(0)
    # scikit-learn's checks take longer than a small fit. Its seed is unused, but if none is
    # given it draws on NumPy's global generator.
    with config_context(assume_finite=True, skip_parameter_validation=True):
        svm = SVC(C=cost, kernel="precomputed", random_state=0).fit(kernel, y.astype(np.intp))
    # A support vector has a coefficient against each other class, in order.
    for pair, (first, second) in enumerate(combinations(range(classes), 2)):
        for own, against in ((first, second - 1), (second, first)):
            members = y[svm.support_] == own
            weights[svm.support_[members], pair] = svm.dual_coef_[against, members]
    sign = -1 if classes == 2 else 1  # scikit-learn turns a lone pair round
    return sign * weights, sign * svm.intercept_


def worst_margins(margins: Floats, classes: int) -> Floats:
    """Each class's margin in its hardest duel: positive only if it wins them all.

    Unlike a count of votes, this shows how narrow the win was.
    """
    if classes == 1:
        return np.zeros((len(margins), 1))
    table = np.full((len(margins), classes, classes), np.inf)
    first, second = zip(*combinations(range(classes), 2), strict=True)
    table[:, first, second], table[:, second, first] = margins, -margins
    worst: Floats = table.min(axis=2)
    return worst
