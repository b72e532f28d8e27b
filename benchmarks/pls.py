"""The pls recipe beside its peers.

python benchmarks/pls.py accuracy FOLDER   # every numeric column of every table in FOLDER
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GroupKFold
from threadpoolctl import threadpool_limits

from nird_drivers.formats import read_spectra
from nird_models.training import train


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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="The pls recipe beside its peers.")
    parts = parser.add_subparsers(dest="part", required=True)
    parts.add_parser("accuracy").add_argument("folder", type=Path)
    arguments = parser.parse_args()
    with threadpool_limits(1):
        accuracy(arguments.folder)
