"""Transfer of a corn model from m5 to mp5 and mp6 on 20 samples, judged on the test rows.

python benchmarks/transfer.py FOLDER [--recipe pls]
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from accuracy import blunders

from nird_drivers.formats import read_spectra
from nird_models.training import train
from nird_models.transfer.build import transfer
from nird_models.transfer.pairs import Scans
from nird_models.transfer.search import METHODS

TARGETS = ("moisture", "oil", "protein", "starch")
OWN = "trained there"
RANGE_FLAGS = {"below_range", "above_range"}


def trained(table, recipe):
    labels = {name: table.labels(name) for name in TARGETS}
    rows = {"sample_ids": table.sample_ids, "is_test": table.is_test}
    return train(table.wavelength_nm, table.spectra, labels, recipe=recipe, **rows)


def scans(table):
    return Scans(table.wavelength_nm, table.spectra, table.sample_ids, table.is_test)


def main(folder, recipe):
    tables = {path.stem: read_spectra(path) for path in sorted(folder.glob("*.csv"))}
    primary = trained(tables["corn_m5"], recipe)
    rmsep, counts, caught = defaultdict(list), defaultdict(Counter), defaultdict(list)
    print(f"| Instrument | Method | {' | '.join(TARGETS)} |", "|---" * 6 + "|", sep="\n")
    for name in ("corn_mp5", "corn_mp6"):
        table = tables[name]
        axis_nm, spectra = table.wavelength_nm, table.spectra[table.is_test]
        truth = np.array([table.labels(each)[table.is_test] for each in TARGETS])
        pair = scans(tables["corn_m5"]), scans(table)
        models = {method: transfer(primary, *pair, method=method, samples=20) for method in METHODS}
        for method, model in ({OWN: trained(table, recipe)} | models).items():
            found = model.predict(axis_nm, spectra)
            numbers = [[(r.value, r.low, r.high) for r in each.results] for each in found]
            value, low, high = np.array(numbers, dtype=float).T
            errors = np.sqrt(np.nanmean((value - truth) ** 2, axis=1))
            rmsep[method].append(errors)
            counts[method].update(
                spectra=len(found),
                inside=np.sum((low <= truth) & (truth <= high)) / len(TARGETS),
                flagged=sum(each.status != "ok" for each in found),
                outlier=sum(bool(set(each.flags) - RANGE_FLAGS) for each in found),
                withheld=sum(each.status == "invalid" for each in found),
            )
            for wrong in blunders(name, tables, spectra).values():
                caught[method] += [each.status != "ok" for each in model.predict(axis_nm, wrong)]
            chosen = f": {model.transfer.figures['method']}" if method == "auto" else ""
            print(f"| {name} | {method}{chosen} |", *(f"{each:.3f} |" for each in errors))

    print(
        "\n| Method | RMSEP ratio | Inside | Flagged | As an outlier | Withheld | Faults flagged |"
    )
    print("|---" * 7 + "|")
    for method, count in counts.items():
        ratio = np.exp(np.log(np.divide(rmsep[method], rmsep[OWN])).mean())
        shares = [count[key] / count["spectra"] for key in list(count)[1:]]
        cells = (f"{share:.1%} |" for share in (*shares, np.mean(caught[method])))
        print(f"| {method} | {ratio:.3f} |", *cells)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--recipe", default="pls")
    main(**vars(parser.parse_args()))
