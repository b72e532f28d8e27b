"""Standard normal variate: each spectrum gets mean 0 and sample standard deviation 1."""

from dataclasses import dataclass

import numpy as np

from nird_models.arrays import Floats
from nird_models.step import TrainingSet, Transformer

# Keeps a flat spectrum flat instead of blowing up its rounding error.
SMALLEST_SD = 1e-12


@dataclass(eq=False, repr=False)
class StandardNormalVariate(Transformer):
    learns_axis_only = True

    def learn(self, data: TrainingSet) -> None:
        """Each spectrum is scaled by its own statistics."""

    def apply(self, spectra: Floats) -> Floats:
        points = spectra.shape[1]
        centred: Floats = spectra - np.add.reduce(spectra, axis=1, keepdims=True) / points
        sd = np.sqrt(np.vecdot(centred, centred) / max(points - 1, 1))
        centred /= np.maximum(sd, SMALLEST_SD)[:, None]
        return centred
