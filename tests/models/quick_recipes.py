"""The built-in recipes with small searches, and made-up classes to run them on."""

import re

import numpy as np

from nird_models.training import recipe_text, run_training
from tests.models.mixtures import AXIS_NM, absorbance

FOR_NUMBERS = ["auto", "pls", "fishmeal-ash", "flour-protein", "pine-nut-protein"]
FOR_CLASSES = ["pls", "mussel-toxin", "camellia-oil"]
SMALLER = {
    r"subsets = \d+": "subsets = 120",
    r"variables = \d+": "variables = 8",
    r"max_wavelengths = \d+": "max_wavelengths = 4",
    r"individuals = \d+, iterations = \d+": "individuals = 12, iterations = 2",
    r"folds = 10": "folds = 3",
    r"to = 25": "to = 6",
    r"runs = 8": "runs = 2",
    r"repeats = \d+": "repeats = 2",
    r"neighbours = .*\]": "neighbours = [12, 90], components = 3",
    r"variance = \[.*?\]": "variance = 0.99",
    r"trees = \d+": "trees = 5",
}
COMPOSITIONS = {"rye": [9, 12, 12], "wheat": [15, 12, 12], "oat": [12, 17, 12]}


def quick(name, folder):
    text = recipe_text(name)
    for pattern, smaller in SMALLER.items():
        text = re.sub(pattern, smaller, text)
    return written(folder, text, name)


def written(folder, text, name="own"):
    (folder / f"{name}.toml").write_text(text)
    return folder / f"{name}.toml"


def grains(samples=40, kinds=("rye", "wheat"), seed=0, spread=0.3):
    rng = np.random.default_rng(seed)
    names = np.resize(kinds, samples)
    spectra = absorbance(
        [COMPOSITIONS[name] for name in names] + rng.normal(0, spread, (samples, 3))
    )
    return spectra + rng.normal(0, 2e-4, spectra.shape), names


def run(spectra, y, **options):
    options.setdefault("sample_ids", [f"S{row}" for row in range(len(spectra))])
    options.setdefault("recipe", "pls")
    return run_training(AXIS_NM, spectra, y if isinstance(y, dict) else {"y": y}, **options)
