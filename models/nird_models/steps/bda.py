"""Wavelength selection by one swarm of binary dragonflies, scored by the RMSECV of PLS."""

from dataclasses import dataclass

import numpy as np

from nird_models.arrays import Indices
from nird_models.parts.pls_selector import PlsSelector, Run
from nird_models.step import TrainingSet


@dataclass(eq=False, repr=False)
class BinaryDragonfly(PlsSelector):
    individuals: int = 30
    iterations: int = 30
    initial_share: float = 0.2
    components: int = 10
    runs: int = 1

    def check_settings(self) -> None:
        super().check_settings()
        if self.individuals < 2 or self.initial_share > 1:
            raise ValueError("individuals must be at least 2, and initial_share at most 1")

    def search(self, data: TrainingSet, fold: Indices, rng: np.random.Generator) -> Run:
        from nird_models.search.dragonfly import fly, width_notes
        from nird_models.search.pls_fitness import PlsFitness

        points = data.spectra.shape[1]
        population = rng.random((self.individuals, points)) < self.initial_share
        foods, errors = [], []
        with PlsFitness(data.spectra, data.y, fold, self.components, data.jobs) as fitness:
            for generation in fly(population, fitness, self.iterations, rng):
                foods.append(generation.food.copy())
                errors.append(generation.food_error)
                data.progress(len(errors) / self.iterations)
        return Run.best_of(np.array(foods), np.array(errors), width_notes(points))
