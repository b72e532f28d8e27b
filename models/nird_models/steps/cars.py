"""Competitive adaptive reweighted sampling: wavelengths compete by their PLS coefficients."""

from dataclasses import dataclass

import numpy as np

from nird_models.arrays import Indices
from nird_models.parts.pls_selector import PlsSelector, Run
from nird_models.step import TrainingSet

FITTED_SHARE = 0.8
FEWEST_WAVELENGTHS = 2


@dataclass(eq=False, repr=False)
class CompetitiveSampling(PlsSelector):
    rounds: int = 50
    components: int = 10
    folds: int = 5
    runs: int = 1

    def check_settings(self) -> None:
        super().check_settings()
        if min(self.rounds, self.folds) < 2:
            raise ValueError("rounds and folds must be at least 2")

    def wanted_folds(self) -> int:
        return self.folds

    def search(self, data: TrainingSet, fold: Indices, rng: np.random.Generator) -> Run:
        from nird_models.search.pls_fitness import PlsFitness, pls_coefficients

        points, samples = data.spectra.shape[1], int(data.group.max()) + 1
        quotas = np.geomspace(points, min(points, FEWEST_WAVELENGTHS), self.rounds).round()
        order = rng.permuted(np.tile(np.arange(samples), (self.rounds, 1)), axis=1)
        fitted_on = (order < round(FITTED_SHARE * samples))[:, data.group]
        remaining = np.arange(points)
        kept = np.zeros((self.rounds, points), dtype=bool)
        errors = np.empty(self.rounds)
        fitness = PlsFitness(data.spectra, data.y, fold, self.components)

        for index, (rows, quota) in enumerate(zip(fitted_on, quotas.astype(int), strict=True)):
            spectra = data.spectra[:, remaining][rows]
            weight = np.abs(pls_coefficients(spectra, data.y[rows], self.components))
            # Drawn samples that all have one target value say nothing about any wavelength.
            if weight.any():
                strongest = np.argsort(-weight, kind="stable")[:quota]
                draws = rng.multinomial(points, weight[strongest] / weight[strongest].sum())
                remaining = np.sort(remaining[strongest[draws > 0]])
            kept[index, remaining] = True
            unchanged = index and len(remaining) == spectra.shape[1]
            errors[index] = errors[index - 1] if unchanged else fitness(kept[index, None])[0]
            data.progress((index + 1) / self.rounds)
        return Run.best_of(kept, errors)
