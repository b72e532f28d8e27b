"""Time and memory of `nird train` on a large made-up table, and the time to serve its model.

python auto_cost.py [ROWS [OPTIONS OF nird train]]
"""

import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from timeit import repeat

import numpy as np

from nird_models import load_model

AXIS_NM = np.arange(1100, 2500, 2.0)
CONSTITUENTS = 30


def made_up(rows):
    """Mixtures with scatter and noise, and a target that is curved in their amounts."""
    rng = np.random.default_rng(0)
    centres_nm, widths_nm = rng.uniform([[1100], [15]], [[2500], [80]], (2, CONSTITUENTS))
    bands = np.exp(-(((AXIS_NM - centres_nm[:, None]) / widths_nm[:, None]) ** 2))
    amounts = rng.lognormal(0, 0.3, (rows, CONSTITUENTS))
    spectra = rng.normal(0.1, 0.01, (rows, 1)) * (amounts @ bands) + rng.normal(
        0.3, 0.03, (rows, 1)
    )
    y = 10 * amounts[:, 0] / (1 + amounts[:, 1]) + rng.normal(0, 0.1, rows)
    return spectra + rng.normal(0, 1e-4, spectra.shape), y


def main(folder, rows="20000", *options):
    spectra, y = made_up(int(rows))
    table, out = folder / "table.csv", folder / "model.nird"
    heading = ",".join(["y", *map(str, AXIS_NM)])
    np.savetxt(table, np.column_stack([y, spectra]), "%.6g", ",", header=heading, comments="")
    started_s = perf_counter()
    command = [sys.executable, "-m", "nird", "train", table, "--target", "y", "--out", out]
    subprocess.run([*command, *options], check=True)
    seconds = perf_counter() - started_s
    peak_gib = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
    model = load_model(out)
    serve_s = np.median(repeat(lambda: model.predict(AXIS_NM, spectra[:1]), number=1, repeat=500))
    size_mb = out.stat().st_size / 1e6
    print("| Rows | Training, s | Peak memory, GiB | File, MB | One spectrum, ms |")
    print("|---|---|---|---|---|")
    print(f"| {rows} | {seconds:.0f} | {peak_gib:.2f} | {size_mb:.1f} | {1000 * serve_s:.2f} |")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch), *sys.argv[1:])
