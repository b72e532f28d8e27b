"""Which columns carry anything to select."""

import numpy as np

from nird_models.arrays import Floats, Indices, Mask
from nird_models.errors import TrainingError

# A range this small beside the column's values is rounding error, which scaling would magnify.
CONSTANT_TOLERANCE = 1e-12


def varies(spectra: Floats) -> Mask:
    return np.asarray(np.ptp(spectra, axis=0) > CONSTANT_TOLERANCE * abs(spectra).max(axis=0))


def varying_columns(spectra: Floats) -> Indices:
    columns = np.flatnonzero(varies(spectra))
    if not len(columns):
        raise TrainingError("All the spectra are the same. Check the table and the pretreatment.")
    return columns
