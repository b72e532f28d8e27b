"""Attenuation-elimination BDA: short dragonfly searches, each dropping the rarest wavelengths."""

from dataclasses import dataclass

import numpy as np

from nird_models.arrays import Indices, Mask
from nird_models.parts.pls_selector import PlsSelector, Run
from nird_models.step import TrainingSet

DECAY = 0.9
ONE_BY_ONE_FROM = 20
FEWEST_WAVELENGTHS = 10
INITIAL_SHARE = 0.5
# The share of a round's evaluations whose wavelengths are counted.
BEST_SHARE = 0.1


@dataclass(eq=False, repr=False)
class AttenuatingDragonfly(PlsSelector):
    individuals: int = 30
    iterations: int = 10
    components: int = 10
    runs: int = 1

    def check_settings(self) -> None:
        super().check_settings()
        if self.individuals < 2:
            raise ValueError("individuals must be at least 2")

    def search(self, data: TrainingSet, fold: Indices, rng: np.random.Generator) -> Run:
        from nird_models.search.dragonfly import even_population, fly, width_notes
        from nird_models.search.pls_fitness import PlsFitness

        points = data.spectra.shape[1]
        sizes = round_sizes(points)
        remaining = np.arange(points)
        kept = np.zeros((len(sizes), points), dtype=bool)
        errors = np.empty(len(sizes))

        def on_whole_axis(population: Mask) -> Mask:
            subsets = np.zeros((len(population), points), dtype=bool)
            subsets[:, remaining] = population
            return subsets

        with PlsFitness(data.spectra, data.y, fold, self.components, data.jobs) as fitness:
            for index, size in enumerate(sizes):
                start = even_population(self.individuals, len(remaining), INITIAL_SHARE, rng)
                seen = []
                for generation in fly(
                    start, lambda each: fitness(on_whole_axis(each)), self.iterations, rng
                ):
                    seen.append(generation)
                    data.progress((index + len(seen) / self.iterations) / len(sizes))
                ranking = np.concatenate([each.errors for each in seen]).argsort(kind="stable")
                best = ranking[: max(1, round(BEST_SHARE * len(ranking)))]
                counts = np.concatenate([each.population for each in seen])[best].sum(axis=0)
                # Ties fall at random, so that neither end of the axis is favoured.
                commonest = np.lexsort((rng.random(len(counts)), -counts))[:size]
                remaining = np.sort(remaining[commonest])
                kept[index, remaining] = True
                errors[index] = fitness(kept[[index]])[0]

        notes = width_notes(points)
        if points <= FEWEST_WAVELENGTHS:
            notes += (f"The search stops at {FEWEST_WAVELENGTHS} wavelengths, so it kept all.",)
        return Run.best_of(kept, errors, notes)


def round_sizes(points: int) -> list[int]:
    """How many wavelengths remain after each round."""
    sizes = [points]
    while sizes[-1] > ONE_BY_ONE_FROM:
        sizes.append(max(ONE_BY_ONE_FROM, round(points * DECAY ** len(sizes))))
    sizes += range(sizes[-1] - 1, FEWEST_WAVELENGTHS - 1, -1)
    return sizes[1:] or sizes
