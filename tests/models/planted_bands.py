"""Tables whose informative columns are known, and PLS cross-validation the slow way."""

import numpy as np
from sklearn.cross_decomposition import PLSRegression

from nird_models.step import TrainingSet

BANDS = [7, 23, 24, 41]


def table(spectra, y, group=None, **options):
    group = np.arange(len(y)) if group is None else group
    return TrainingSet(spectra, y, 900.0 + 2 * np.arange(spectra.shape[1]), group, **options)


def planted(rows=60, points=50, bands=BANDS, **options):
    rng = np.random.default_rng(3)
    spectra = 0.5 + rng.normal(0, 0.02, (rows, points))
    y = 50 * spectra[:, bands] @ np.resize([1.0, -1.0], len(bands)) + rng.normal(0, 0.1, rows)
    return table(spectra, y, **options)


def slow_errors(spectra, y, fold, components):
    """The RMSECV with 1 to `components` components."""
    squares = np.zeros(components)
    for index in np.unique(fold):
        held = fold == index
        pls = PLSRegression(components, scale=False).fit(spectra[~held], y[~held])
        terms = pls.transform(spectra[held]) * pls.y_loadings_
        squares += np.sum((terms.cumsum(axis=1) + y[~held].mean() - y[held, None]) ** 2, axis=0)
    return np.sqrt(squares / len(y))
