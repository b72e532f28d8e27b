"""Each study's recipe at its full settings on a public table, served by a daemon, beside PLS.

python benchmarks/studies.py FOLDER [--recipe NAME] [--compare] [--reports FOLDER]
"""

import argparse
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np

from nird_drivers.formats import read_spectra
from nird_models import dump_model
from nird_models.html_report import render
from nird_models.report import comparison_lines
from nird_models.training import recipe_text, run_training
from nird_models.training.validate import answer, error_of, figures_of

TWO_OILS = ("soybean", "sunflower")
CASES = [
    ("flour-protein", "sugarcane_micronir", "crude_protein"),
    ("flour-protein", "wheat_kernels", "protein"),
    ("fishmeal-ash", "soil_nirsoil", "Nt"),
    ("pine-nut-protein", "meat_tecator", "protein"),
    ("mussel-toxin", "mayonnaise_oil", "oil_type"),
    ("camellia-oil", "mayonnaise_oil", "oil_type"),
]
HEADER = (
    "| Recipe | Table, target | Variables | Validation | PLS | Test | PLS | `pls` recipe "
    "| Flagged | Seconds |\n" + "|---" * 10 + "|"
)


@contextmanager
def daemon(folder):
    (folder / "nird.toml").write_text("[server]\nport = 0\n")
    log = folder / "nird.log"
    with log.open("w") as output:
        command = [sys.executable, "-m", "nird", "serve", "--config", "nird.toml"]
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
    try:
        while not (url := re.search(r" at (http://\S+)\n", log.read_text())):
            if process.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.05)
        with httpx.Client(base_url=url[1], timeout=60, trust_env=False) as client:
            yield client
    finally:
        process.terminate()
        process.wait()


def require_same_when_served(client, model, wavelength_nm, spectra):
    client.put("/v1/models/study", content=dump_model(model)).raise_for_status()
    body = {"wavelengths": wavelength_nm.tolist(), "spectra": spectra.tolist()}
    served = client.post("/v1/models/study/predict", json=body).raise_for_status().json()
    for got, own in zip(served["predictions"], model.predict(wavelength_nm, spectra), strict=True):
        for name, value in got["results"][0].items():
            expected = getattr(own.results[0], name)
            if isinstance(value, float):
                np.testing.assert_allclose(value, expected, rtol=0, atol=1e-8)
            else:
                np.testing.assert_equal(value, expected)


def unchecked_test_error(run, table, y):
    """Over every test row, withheld or not, so that all methods answer for the same rows."""
    (target,) = run.targets
    rows = table.is_test & np.array([each is not None and each == each for each in y])
    spectra = table.spectra[rows][:, np.isin(table.wavelength_nm, target.wavelength_nm)]
    predicted = answer([stage.step for stage in target.stages], target.predictor, spectra)
    return error_of(figures_of(target.test.y, predicted, None))


def measure(case, arguments, scratch, client):
    name, stem, column = case
    table = read_spectra(arguments.folder / f"{stem}.csv")
    y = table.labels(column)
    if y.dtype == object:
        y = np.where(np.isin(y, TWO_OILS), y, None)
    # Without its own comparisons, a recipe is still compared with full-spectrum PLS.
    text, recipe = recipe_text(name), scratch / f"{name}.toml"
    recipe.write_text(text if arguments.compare else text.partition("[compare")[0])
    data = table.wavelength_nm, table.spectra, {column: y}
    common = {"sample_ids": table.sample_ids, "is_test": table.is_test, "jobs": os.cpu_count()}

    start = time.perf_counter()
    run = run_training(*data, recipe=recipe, compare=True, **common)
    seconds = time.perf_counter() - start
    default = unchecked_test_error(run_training(*data, recipe="pls", **common), table, y)
    require_same_when_served(client, run.model, table.wavelength_nm, table.spectra[table.is_test])
    if arguments.reports:
        (arguments.reports / f"{name}-{stem}.html").write_text(render(run), encoding="utf-8")

    (target,) = run.targets
    own, pls, *_ = target.comparisons
    errors = [*map(error_of, (own.validation, pls.validation, own.test, pls.test)), default]
    test = target.test.figures
    cells = [
        f"`{name}`",
        f"{stem}, {column}",
        f"{target.predictor.n_features_in_} of {target.wavelength_nm.size}",
        *(f"{error:.1%}" if target.classes else f"{error:.3f}" for error in errors),
        f"{test['warning'] + test['invalid']} of {test['spectra']}",
        f"{seconds:.0f}",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)
    return target


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="The studies' recipes beside full-spectrum PLS.")
    parser.add_argument("folder", type=Path, help="holds the public tables")
    parser.add_argument("--recipe", action="append", help="run only this one; may repeat")
    parser.add_argument("--compare", action="store_true", help="add each study's comparisons")
    parser.add_argument("--reports", type=Path, help="a folder for the HTML reports")
    arguments = parser.parse_args()
    if arguments.reports:
        arguments.reports.mkdir(parents=True, exist_ok=True)
    cases = [case for case in CASES if not arguments.recipe or case[0] in arguments.recipe]
    print(HEADER)
    with TemporaryDirectory() as scratch, daemon(Path(scratch)) as client:
        targets = [measure(case, arguments, Path(scratch), client) for case in cases]
    for target in targets if arguments.compare else ():
        print("", *comparison_lines(target), sep="\n")
