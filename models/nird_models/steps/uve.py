"""Uninformative variable elimination: keep what is more stable in PLS than any added noise."""

from dataclasses import dataclass

import numpy as np

from nird_models.arrays import Indices
from nird_models.parts.pls_selector import PlsSelector, Run
from nird_models.step import TrainingSet

# Beside the spectra the noise is too small to change the model, and stability has no scale.
NOISE_SCALE = 1e-10


@dataclass(eq=False, repr=False)
class UninformativeElimination(PlsSelector):
    components: int = 10
    runs: int = 1

    def search(self, data: TrainingSet, fold: Indices, rng: np.random.Generator) -> Run:
        from nird_models.search.pls_fitness import PlsFitness

        points = data.spectra.shape[1]
        everything = np.ones((1, points), dtype=bool)
        fitness = PlsFitness(data.spectra, data.y, fold, self.components)
        (full_errors,) = fitness.by_components(everything)
        data.progress(0.3)

        noise = rng.normal(0, NOISE_SCALE * data.spectra.std(axis=0).mean(), data.spectra.shape)
        components = int(full_errors.argmin()) + 1
        with_noise = PlsFitness(np.hstack([data.spectra, noise]), data.y, fold, components)
        coefficients = with_noise.fold_coefficients()
        spread = coefficients.std(axis=1).clip(min=np.sqrt(np.finfo(float).tiny))
        stability = np.abs(coefficients.mean(axis=1)) / spread
        kept = stability[:points] > stability[points:].max()
        data.progress(0.9)

        notes: tuple[str, ...] = ()
        if not kept.any():
            kept[stability[:points].argmax()] = True
            notes = ("No wavelength was more stable than noise, so only the best one was kept.",)
        error = float(fitness(kept[None])[0])
        data.progress(1.0)
        history = [(points, float(full_errors.min())), (int(kept.sum()), error)]
        return Run(np.flatnonzero(kept), error, history, notes)
