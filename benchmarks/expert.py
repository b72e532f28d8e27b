"""The peer for accuracy: what an expert would do, in scikit-learn and SciPy alone.

The best of twelve pretreatments and up to 25 PLS components, by 10-fold CV grouped by sample.
"""

import numpy as np
from scipy.signal import detrend, savgol_filter
from scipy.stats import zscore
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GroupKFold

COMPONENTS = 25
# The expert's choice, and so its error, turns on the draw of the folds. The project's accuracy goal
# was set on these errors, from another draw.
GOAL_RMSEP = {
    "cassava_qualityspec": {"carotenoids": 1.619, "dry_matter": 1.51},
    "corn_mp5": {"moisture": 0.1296, "oil": 0.1206, "protein": 0.1541},
    "corn_mp6": {"moisture": 0.2244, "oil": 0.1072, "protein": 0.1692},
    "meat_tecator": {"fat": 1.003, "protein": 0.5182, "water": 0.9232},
    "soil_nirsoil": {"CEC": 3.761, "Ciso": 0.6601, "Nt": 0.8523},
    "sugarcane_micronir": {"adf": 2.392, "crude_protein": 0.7688, "total_sugar": 7.375},
    "wheat_kernels": {"protein": 0.3982},
}


def pretreated(spectra, training_mean):
    def snv(rows):
        return zscore(rows, axis=1)

    def derivative(rows, order, window):
        return savgol_filter(rows, window, 2, order)

    gain, offset = np.polyfit(training_mean, spectra.T, 1)
    yield from (spectra, snv(spectra), (spectra - offset[:, None]) / gain[:, None])
    yield detrend(snv(spectra))
    yield from (derivative(spectra, *each) for each in ((1, 7), (1, 15), (2, 11), (2, 25)))
    for each in ((1, 15), (2, 11)):
        yield from (derivative(snv(spectra), *each), snv(derivative(spectra, *each)))


def _choose_and_predict(by_components, loss, spectra, y, sample_ids, new_spectra):
    folds = list(GroupKFold(10, shuffle=True, random_state=0).split(spectra, y, sample_ids))
    mean, best = spectra.mean(axis=0), (np.inf, None)
    for rows, new_rows in zip(
        pretreated(spectra, mean), pretreated(new_spectra, mean), strict=True
    ):
        losses = sum(
            loss(by_components(rows[fit], y[fit], rows[held]), y[held, None]).sum(axis=0)
            for fit, held in folds
        )
        if losses.min() < best[0]:
            best = losses.min(), by_components(rows, y, new_rows)[:, losses.argmin()]
    return best[1]


def expert_pls(*data):
    def by_components(rows, y, new_rows):
        pls = PLSRegression(COMPONENTS, scale=False).fit(rows, y)
        return np.cumsum(pls.transform(new_rows) * pls.y_loadings_, axis=1) + y.mean()

    return _choose_and_predict(by_components, lambda found, y: (found - y) ** 2, *data)


def expert_classes(*data):
    def by_components(rows, y, new_rows):
        pls = PLSRegression(COMPONENTS, scale=False).fit(rows, 1.0 * (y[:, None] == np.unique(y)))
        scores, new_scores = pls.transform(rows), pls.transform(new_rows)
        return np.column_stack(
            [
                LinearDiscriminantAnalysis()
                .fit(scores[:, :count], y)
                .predict(new_scores[:, :count])
                for count in range(1, COMPONENTS + 1)
            ]
        )

    return _choose_and_predict(by_components, np.not_equal, *data)
