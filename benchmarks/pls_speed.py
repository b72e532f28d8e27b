"""PLS cross-validation and prediction beside their peers, on one core.

python benchmarks/pls_speed.py   # needs ikpls and chemotools
"""

import contextlib
import io
import timeit
from functools import partial
from itertools import combinations_with_replacement
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.signal import savgol_filter
from sklearn.cross_decomposition import PLSRegression
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from nird_models.parts.pls_components import fit_on_rows
from nird_models.step import TrainingSet
from nird_models.steps.pls import PartialLeastSquares
from nird_models.training import train

HEADER = "| Task | nird | Peer | Ratio | Goal |\n|---|---|---|---|---|"
FIXED_RECIPE = """
pretreatments = [[{ step = "savgol", window = 15, derivative = 1 }, { step = "snv" }]]
model = { step = "pls", components = 10 }
"""


def mixtures(rows, points):
    rng = np.random.default_rng(0)
    amounts = rng.random((rows, 40))
    bands = savgol_filter(rng.random((40, points)), 15, 2)
    spectra = amounts @ bands / 20 + rng.normal(0, 1e-3, (rows, points))
    return TrainingSet(spectra, amounts[:, 0], np.linspace(900, 1700, points), np.arange(rows))


def fastest_s(*calls, number=1, repeat=9):
    """Each call's best time. They take turns, so that a busy spell slows them all."""
    turns = [[timeit.timeit(call, number=number) for call in calls] for _ in range(repeat)]
    return np.min(turns, axis=0) / number


def report(task, ours_s, theirs_s, goal):
    times = f"{ours_s * 1e3:.4g} ms | {theirs_s * 1e3:.4g} ms"
    print(f"| {task} | {times} | {theirs_s / ours_s:.2f} | {goal} |", flush=True)


def ikpls_held_out(data, fold, components):
    from ikpls.fast_cross_validation.numpy import PLS

    tall = len(fold) > 2 * data.wavelength_nm.size
    with contextlib.redirect_stdout(io.StringIO()):
        runs = PLS(algorithm=2 if tall else 1, scale_X=False, scale_Y=False).cross_validate(
            data.spectra, data.y, components, fold, lambda _, found: found, n_jobs=1, verbose=0
        )
    return [runs[index][:, :, 0].T for index in sorted(runs)]


def held_out_call(data, held_out, components):
    grid = [PartialLeastSquares(count + 1) for count in range(components)]
    return partial(PartialLeastSquares.predict_held_out, grid, data, held_out)


def cross_validation(rows, points, folds, components, goal):
    data, fold = mixtures(rows, points), np.arange(rows) % folds
    ours = held_out_call(data, fold == np.arange(folds)[:, None], components)
    theirs = partial(ikpls_held_out, data, fold, components)
    np.testing.assert_allclose(np.vstack(ours()), np.vstack(theirs()), atol=1e-8)
    ours_s, theirs_s, gram_s = fastest_s(ours, theirs, lambda: data.spectra.T @ data.spectra)
    task = f"PLS {folds}-fold, {rows:,} x {points}, {components} components"
    report(f"{task}; ikpls", ours_s, theirs_s, goal)
    if rows > 2 * points:
        report(f"{task}; one Gram product", ours_s, gram_s, "0.67 (within 1.5 times)")


def nested_validation():
    data, fold = mixtures(10_000, 700), np.arange(10_000) % 10
    pairs = combinations_with_replacement(range(10), 2)
    held_out = np.array([np.isin(fold, pair) for pair in pairs])
    ours = held_out_call(data, held_out, 30)
    unshared = partial(fit_on_rows, data.spectra, data.y, held_out, 30)
    np.testing.assert_allclose(np.vstack(ours()), unshared()[1][:, 1:], atol=1e-8)
    task = "PLS, 55 nested hold-outs, 10,000 x 700; nird without shared Gram blocks"
    report(task, *fastest_s(ours, unshared, repeat=3), "none")


def one_spectrum():
    from chemotools import derivative, scatter

    data = mixtures(98, 125)
    axis, one = data.wavelength_nm, data.spectra[:1]
    with TemporaryDirectory() as folder:
        recipe = Path(folder, "fixed.toml")
        recipe.write_text(FIXED_RECIPE)
        ids = data.group.astype(str)
        model = train(axis, data.spectra, {"y": data.y}, sample_ids=ids, recipe=recipe)
    peer = make_pipeline(
        derivative.SavitzkyGolay(15, 2, 1, mode="interp"),
        scatter.StandardNormalVariate(),
        PLSRegression(10, scale=False),
    ).fit(data.spectra, data.y)
    np.testing.assert_allclose(model.predict(axis, one)[0].results[0].value, peer.predict(one)[0])
    calls = partial(model.predict, axis, one), partial(peer.predict, one)
    task = "One spectrum with all checks; scikit-learn and chemotools with none"
    report(task, *fastest_s(*calls, number=500), 10)


if __name__ == "__main__":
    print(HEADER)
    with threadpool_limits(1):
        cross_validation(98, 125, 98, 15, goal=10)
        cross_validation(618, 700, 10, 30, goal=2)
        cross_validation(10_000, 700, 10, 30, goal="above 1")
        nested_validation()
        one_spectrum()
