"""Writes format_1.nird: python -m tests.models.make_format_1. Never after that format's release."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from nird_models import save_model
from tests.models.mixtures import absorbance, fit
from tests.models.quick_recipes import written

RECIPE = """
pretreatments = [[{ step = "detrend" }, { step = "savgol", window = 5, derivative = 1 }]]
model = { step = "pls", components = 3 }
"""

if __name__ == "__main__":
    amounts = np.random.default_rng(0).uniform(8, 16, (12, 3))
    with TemporaryDirectory() as folder:
        model = fit(absorbance(amounts), amounts[:, 0], recipe=written(Path(folder), RECIPE))
    save_model(model, Path(__file__).with_name("format_1.nird"))
