"""Test rows whose spectrum is an exact copy of a training row's."""

from collections.abc import Iterator

import numpy as np

from nird_models.training.run import Predictions
from nird_models.training.table import Table
from nird_models.training.validate import figures_of


def twin_notes(
    name: str, training: Table, test: Table, tested: Predictions | None
) -> Iterator[str]:
    """The copies stay in the test figures, as they do in published ones."""
    seen = {spectrum.tobytes() for spectrum in training.labelled(name).spectra}
    is_twin = np.array([spectrum.tobytes() in seen for spectrum in test.labelled(name).spectra])
    if tested is None or not is_twin.any():
        return
    by_class = tested.predicted.ndim == 2
    others = ~is_twin & (tested.y >= 0 if by_class else ~np.isnan(tested.predicted))
    without = "No other test spectrum can be scored."
    if others.any():
        label, key, form = ("accuracy", "accuracy", ".1%") if by_class else ("RMSEP", "rmse", ".3g")
        figure = figures_of(tested.y[others], tested.predicted[others], None)[key]
        without = f"The {label} is {tested.figures[key]:{form}} with them, {figure:{form}} without."
    yield (
        f"{name}: {is_twin.sum()} of the {len(is_twin)} test spectra are exact copies of training "
        f"spectra, which can flatter the test figures. {without}"
    )
