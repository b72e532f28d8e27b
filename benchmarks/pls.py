"""The pls recipe beside its peers.

python benchmarks/pls.py accuracy FOLDER   # every numeric column of every table in FOLDER
python benchmarks/pls.py speed             # needs ikpls and chemotools
"""

import argparse
import contextlib
import io
import timeit
from collections import defaultdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.signal import savgol_filter
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from nird_drivers.formats import read_spectra
from nird_models.step import TrainingSet
from nird_models.steps.pls import PartialLeastSquares
from nird_models.training import train

FIXED_RECIPE = """
pretreatments = [[{ step = "savgol", window = 15, derivative = 1 }, { step = "snv" }]]
model = { step = "pls", components = 10 }
"""


def plain_pls(spectra, y, sample_ids, new_spectra):
    """scikit-learn's PLS with no pretreatment, and up to 25 components by grouped 10-fold CV."""
    loss = np.zeros(25)
    for fit, held in GroupKFold(10, shuffle=True, random_state=0).split(spectra, y, sample_ids):
        pls = PLSRegression(25, scale=False).fit(spectra[fit], y[fit])
        predicted = (
            np.cumsum(pls.transform(spectra[held]) * pls.y_loadings_, axis=1) + y[fit].mean()
        )
        loss += np.sum((predicted - y[held, None]) ** 2, axis=0)
    return PLSRegression(int(loss.argmin()) + 1, scale=False).fit(spectra, y).predict(new_spectra)


def blunders(wavelength_nm, spectra):
    rng = np.random.default_rng(0)
    spiked = spectra.copy()
    spiked[np.arange(len(spectra)), rng.integers(spectra.shape[1], size=len(spectra))] += 0.05
    return {
        "reflectance given as absorbance": 10**-spectra,
        "per cent reflectance given as absorbance": 100 * 10**-spectra,
        "absorbance times 100": 100 * spectra,
        "empty cup": rng.normal(0, 1e-3, spectra.shape),
        "flat": np.broadcast_to(spectra.mean(axis=1, keepdims=True), spectra.shape),
        "spike of 0.05": spiked,
        "shifted by 20 nm": [np.interp(wavelength_nm + 20, wavelength_nm, row) for row in spectra],
    }


def numeric_targets(folder):
    for path in sorted(folder.glob("*.csv")):
        table = read_spectra(path)
        for name in table.columns:
            if name not in ("sample_id", "split") and (y := table.labels(name)).dtype != object:
                yield path.stem, table, name, y


def accuracy(folder):
    def rms(error):
        return np.sqrt(np.mean(error**2))

    print("| Table | Target | Stated error | RMSEP | Plain PLS | Inside | Warning | Invalid |")
    print("|---|---|---|---|---|---|---|---|")
    counts, ratios, statuses = [], [], defaultdict(list)
    for stem, table, name, y in numeric_targets(folder):
        axis, spectra, ids = table.wavelength_nm, table.spectra, np.array(table.sample_ids)
        model = train(axis, spectra, {name: y}, sample_ids=ids, is_test=table.is_test)
        (target,) = model.targets
        fit, test = ~table.is_test & ~np.isnan(y), table.is_test & ~np.isnan(y)
        # Withheld rows count in this RMSEP, as they do in the peer's.
        rmsep = rms(target.pipeline.measure(spectra[test])[0] - y[test])
        peer = rms(plain_pls(spectra[fit], y[fit], ids[fit], spectra[test]) - y[test])
        keys = ("spectra", "inside_interval", "warning", "invalid")
        rows, inside, warning, invalid = (target.figures["test"][key] for key in keys)
        counts.append((rows, inside, warning, invalid))
        ratios.append(rmsep / peer)
        print(
            f"| {stem} | {name} | {target.figures['stated_error']:.3g} | {rmsep:.3g} | {peer:.3g} "
            f"| {inside}/{rows - invalid} | {warning} | {invalid} |"
        )
        for blunder, wrong in blunders(axis, spectra[test]).items():
            statuses[blunder] += [each.status for each in model.predict(axis, wrong)]

    rows, inside, warning, invalid = np.sum(counts, axis=0)
    print(f"\nRMSEP / plain PLS, geometric mean: {np.exp(np.mean(np.log(ratios))):.3f}")
    print(
        f"Of {rows} test results, {warning / rows:.1%} warn and {invalid / rows:.1%} are invalid; "
        f"{inside / (rows - invalid):.1%} of the intervals given hold the laboratory value.\n"
    )
    print("| Blunder | Flagged | Withheld |\n|---|---|---|")
    for blunder, found in statuses.items():
        flagged, withheld = 1 - found.count("ok") / rows, found.count("invalid") / rows
        print(f"| {blunder} | {flagged:.1%} | {withheld:.1%} |")


def mixtures(rows, points):
    rng = np.random.default_rng(0)
    amounts = rng.random((rows, 40))
    bands = savgol_filter(rng.random((40, points)), 15, 2)
    spectra = amounts @ bands / 20 + rng.normal(0, 1e-3, (rows, points))
    return TrainingSet(spectra, amounts[:, 0], np.linspace(900, 1700, points), np.arange(rows))


def compare(task, ours, theirs, number):
    ours_s, theirs_s = (
        min(timeit.repeat(call, number=number, repeat=7)) / number for call in (ours, theirs)
    )
    print(f"| {task} | {ours_s * 1e3:.4g} | {theirs_s * 1e3:.4g} | {theirs_s / ours_s:.1f} |")


def ikpls_held_out(data, fold, components):
    from ikpls.fast_cross_validation.numpy import PLS

    tall = len(fold) > 2 * data.wavelength_nm.size
    with contextlib.redirect_stdout(io.StringIO()):
        runs = PLS(algorithm=2 if tall else 1, scale_X=False, scale_Y=False).cross_validate(
            data.spectra, data.y, components, fold, lambda _, found: found, n_jobs=1, verbose=0
        )
    return [runs[index][:, :, 0].T for index in sorted(runs)]


def speed():
    from chemotools import derivative, scatter

    print("| Task, one core | nird, ms | Peer, ms | Ratio |\n|---|---|---|---|")
    for rows, points, folds, components in [
        (98, 125, 98, 15),
        (618, 700, 10, 30),
        (10_000, 700, 10, 30),
    ]:
        data, fold = mixtures(rows, points), np.arange(rows) % folds
        grid = [PartialLeastSquares(count + 1) for count in range(components)]
        held_out = fold == np.arange(folds)[:, None]
        ours = partial(PartialLeastSquares.predict_held_out, grid, data, held_out)
        theirs = partial(ikpls_held_out, data, fold, components)
        np.testing.assert_allclose(np.vstack(ours()), np.vstack(theirs()), atol=1e-5)
        compare(f"{folds}-fold PLS, {rows} x {points}; ikpls", ours, theirs, 1)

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
    task = "One spectrum with all checks; scikit-learn and chemotools with none"
    compare(task, partial(model.predict, axis, one), partial(peer.predict, one), 500)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="The pls recipe beside its peers.")
    parts = parser.add_subparsers(dest="part", required=True)
    parts.add_parser("accuracy").add_argument("folder", type=Path)
    parts.add_parser("speed")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        if arguments.part == "accuracy":
            accuracy(arguments.folder)
        else:
            speed()
