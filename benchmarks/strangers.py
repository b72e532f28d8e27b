"""How many spectra of unknown oils pass a classifier that was trained on two other oils.

python benchmarks/strangers.py FOLDER [--recipe NAME]
"""

import argparse
import os
from pathlib import Path

import numpy as np

from nird_drivers.formats import read_spectra
from nird_models import NO_CLASS
from nird_models.training import train

RECIPES = ["pls", "mussel-toxin", "camellia-oil"]
PAIRS = [("soybean", "olive"), ("soybean", "canola"), ("soybean", "sunflower")]


def row(table, recipe, pair):
    oil = table.labels("oil_type")
    known = np.isin(oil, pair)
    model = train(
        table.wavelength_nm,
        table.spectra,
        {"oil": np.where(known, oil, None)},
        sample_ids=table.sample_ids,
        is_test=table.is_test,
        recipe=recipe,
        jobs=os.cpu_count(),
    )
    found = model.predict(table.wavelength_nm, table.spectra)
    # An unproven model warns of every spectrum, which says nothing about its other checks.
    passed = np.array([set(each.flags) <= {"model_unproven"} for each in found])
    refused = np.array([each.results[0].value in (None, NO_CLASS) for each in found])
    own = known & table.is_test
    cells = [
        f"`{recipe}`",
        ", ".join(pair),
        f"{passed[own].sum()} of {own.sum()}",
        f"{passed[~known].sum()} of {(~known).sum()}",
        f"{refused[~known].sum()}",
        "yes" if model.targets[0].proven else "no",
    ]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Pass rates of classes that training never saw.")
    parser.add_argument("folder", type=Path, help="holds the public tables")
    parser.add_argument("--recipe", action="append", help="run only this one; may repeat")
    arguments = parser.parse_args()
    oils = read_spectra(arguments.folder / "mayonnaise_oil.csv")
    print("| Recipe | Trained on | Own test spectra pass | Others pass | None of these | Proven |")
    print("|---" * 6 + "|")
    for recipe in arguments.recipe or RECIPES:
        for pair in PAIRS:
            print(row(oils, recipe, pair), flush=True)
