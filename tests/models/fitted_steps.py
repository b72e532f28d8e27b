"""Helpers for testing single steps."""

import numpy as np

from nird_models.archive import pack, unpack
from nird_models.codec import decode, encode
from nird_models.step import Step, TrainingSet


def table(spectra, y=None, group=None, **more):
    rows, points = spectra.shape
    y = np.zeros(rows) if y is None else np.asarray(y, dtype=float)
    group = np.arange(rows) if group is None else group
    return TrainingSet(spectra, y, 1000 + 2.0 * np.arange(points), group, **more)


def packed(step):
    arrays = {}
    return pack({"step": encode(step, "step", arrays)}, arrays)


def reloaded(step, damage=None):
    """The step after a trip through a model file. `damage` maps array names to changes."""
    content, arrays = unpack(packed(step))
    for name, change in (damage or {}).items():
        arrays[f"step/{name}.npy"] = change(arrays[f"step/{name}.npy"])
    return decode(Step, content["step"], "step", arrays)


def assert_grid_equals_separate_fits(grid, data, held_out):
    found = grid[0].predict_held_out(grid, data, held_out)
    for held, predicted in zip(held_out, found, strict=True):
        apart = [step.fitted(data.rows(~held)).apply(data.spectra[held]) for step in grid]
        np.testing.assert_allclose(predicted, np.stack(apart, axis=1), atol=1e-8, rtol=0)
