"""Accuracy, intervals and alarms on the test rows of every table in a folder.

python benchmarks/accuracy.py FOLDER [--recipe auto]
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path
from time import perf_counter

import numpy as np
from expert import GOAL_RMSEP, expert_classes, expert_pls
from joblib import cpu_count

from nird_drivers.formats import read_spectra
from nird_models.training import train

LEFT_OUT_OF_MEAN = "corn_m5"  # its unusually low errors would flatter any mean


def blunders(name, tables, spectra):
    """Spectra that must not come out as ok, each made from or as many as the test spectra."""
    axis_nm, rng = tables[name].wavelength_nm, np.random.default_rng(0)
    spiked = spectra.copy()
    spiked[np.arange(len(spectra)), rng.integers(spectra.shape[1], size=len(spectra))] += 0.05
    others = [
        np.interp(axis_nm, other.wavelength_nm, row)
        for other_name, other in tables.items()
        if other_name.partition("_")[0] != name.partition("_")[0]
        and other.wavelength_nm[0] <= axis_nm[0] <= axis_nm[-1] <= other.wavelength_nm[-1]
        for row in other.spectra[other.is_test]
    ]
    shifts_nm = rng.choice([-20, 20], len(spectra))
    return {
        "Another material, where a table covers the range": rng.permutation(others)[: len(spectra)],
        "Empty cup, bright": rng.normal(0, 1e-3, spectra.shape),
        "Empty cup, dark": rng.normal(3, 1e-2, spectra.shape),
        "Spike of 0.05": spiked,
        "Shifted by 20 nm, either way": [
            np.interp(axis_nm + shift_nm, axis_nm, row)
            for shift_nm, row in zip(shifts_nm, spectra, strict=True)
        ],
        "Reflectance given as absorbance": 10**-spectra,
        "Absorbance times 100": 100 * spectra,
    }


def rms(error):
    return np.sqrt(np.mean(error**2))


def main(folder, recipe):
    tables = {path.stem: read_spectra(path) for path in sorted(folder.glob("*.csv"))}
    numbers, classes, ratios, statuses = [], [], [], defaultdict(Counter)
    to_goal, inside, answered = [], 0, 0
    for name, table in tables.items():
        axis_nm, spectra, ids = table.wavelength_nm, table.spectra, np.array(table.sample_ids)
        for target in (each for each in table.columns if each not in ("sample_id", "split")):
            y = table.labels(target)
            known = np.array([value is not None and value == value for value in y])
            fit, test = ~table.is_test & known, table.is_test & known
            started_s = perf_counter()
            model = train(
                axis_nm,
                spectra[fit],
                {target: y[fit]},
                sample_ids=ids[fit],
                recipe=recipe,
                jobs=cpu_count(),
            )
            seconds = perf_counter() - started_s
            results = [each.results[0] for each in model.predict(axis_nm, spectra[test])]
            found = Counter(result.status for result in results)
            statuses["Ordinary test spectra"] += found
            for blunder, wrong in blunders(name, tables, spectra[test]).items():
                if len(wrong):
                    statuses[blunder].update(each.status for each in model.predict(axis_nm, wrong))
            rest = f"{found['warning']} | {found['invalid']} | {seconds:.1f} |"
            peer_input = spectra[fit], y[fit], ids[fit], spectra[test]
            if y.dtype == object:
                right = np.mean([result.value for result in results] == y[test])
                peer = np.mean(expert_classes(*peer_input) == y[test])
                classes.append(f"| {name} | {target} | {right:.3f} | {peer:.3f} | {rest}")
                continue
            value, low, high = np.array([(r.value, r.low, r.high) for r in results], float).T
            given, truth = np.isfinite(value), y[test]
            rmsep, peer = (rms((each - truth)[given]) for each in (value, expert_pls(*peer_input)))
            held = int(np.sum((low <= truth) & (truth <= high)))
            inside, answered = inside + held, answered + int(given.sum())
            ratios += [rmsep / peer] * (name != LEFT_OUT_OF_MEAN)
            if target in GOAL_RMSEP.get(name, ()):
                to_goal.append(rmsep / GOAL_RMSEP[name][target])
            numbers.append(
                f"| {name} | {target} | {model.targets[0].figures['stated_error']:.3g} "
                f"| {rmsep:.3g} | {peer:.3g} | {rmsep / peer:.2f} | {held}/{given.sum()} | {rest}"
            )

    tail = "Warning | Invalid | Seconds |"
    print(f"| Table | Target | Stated error | RMSEP | Expert PLS | Ratio | Inside | {tail}")
    print("|---" * 10 + "|", *numbers, sep="\n")
    print(
        f"\nOver the {len(ratios)} targets outside {LEFT_OUT_OF_MEAN}, the ratio's geometric mean "
        f"is {np.exp(np.mean(np.log(ratios))):.3f} and its worst {max(ratios):.2f}.\n"
        f"Beside the {len(to_goal)} fixed errors in expert.py, they are "
        f"{np.exp(np.mean(np.log(to_goal))):.3f} and {max(to_goal):.2f}.\n"
        f"Of all {answered} intervals, {inside / answered:.1%} hold the laboratory value.\n"
    )
    print(f"| Table | Target | Accuracy | Expert's | {tail}", "|---" * 7 + "|", *classes, sep="\n")
    print("\n| Spectra | Count | Flagged | Withheld |\n|---|---|---|---|")
    for kind, found in statuses.items():
        count = found.total()
        print(
            f"| {kind} | {count} | {1 - found['ok'] / count:.1%} | {found['invalid'] / count:.1%} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--recipe", default="auto")
    main(**vars(parser.parse_args()))
