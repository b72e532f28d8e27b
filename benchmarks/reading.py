"""Reading a 50 MB text table, beside pandas.

python benchmarks/reading.py   # needs pandas
"""

import timeit
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from nird_drivers.formats import read_spectra

FORMS = {
    "6 decimals": (8000, {"float_format": "%.6f"}, {}),
    "full precision": (3700, {}, {}),
    "decimal commas": (8000, {"float_format": "%.6f"}, {"sep": ";", "decimal": ","}),
}


def best_s(call):
    return min(timeit.repeat(call, number=1, repeat=5))


def main():
    print("form, MB, nird s, pandas s")
    for name, (rows, digits, dialect) in FORMS.items():
        spectra = np.random.default_rng(0).uniform(0.1, 1.5, (rows, 700))
        ids = pd.Index([f"S{row}" for row in range(rows)], name="sample_id")
        with TemporaryDirectory() as folder:
            path = Path(folder, "table.csv")
            pd.DataFrame(spectra, ids, range(1100, 2500, 2)).to_csv(path, **digits, **dialect)
            theirs = partial(pd.read_csv, path, index_col=0, **dialect)
            np.testing.assert_allclose(read_spectra(path).spectra, theirs(), rtol=1e-14)
            times_s = map(best_s, (partial(read_spectra, path), theirs))
            print(name, path.stat().st_size // 10**6, *(f"{s:.2f}" for s in times_s), sep=", ")


if __name__ == "__main__":
    main()
