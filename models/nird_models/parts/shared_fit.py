"""The base of models that fit a whole grid of settings for less than its points cost apart."""

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from typing import Self, TypeVar

import numpy as np

from nird_models.arrays import Floats, Mask
from nird_models.step import Predictor, Step, TrainingSet

_Step = TypeVar("_Step", bound=Step)


class SharedFit(Predictor):
    @classmethod
    @abstractmethod
    def learn_together(cls, grid: Sequence[Self], data: TrainingSet) -> None:
        """Set the learned fields of every step in the grid."""

    def learn(self, data: TrainingSet) -> None:
        self.learn_together([self], data)

    @classmethod
    def predict_held_out(
        cls, grid: Sequence[Self], data: TrainingSet, held_out: Mask
    ) -> list[Floats]:
        predictions = []
        for index, held in enumerate(held_out):
            data.progress(index / len(held_out))
            copies, spectra = blank_copies(grid, data), data.spectra[held]
            cls.learn_together(copies, data.rows(~held))
            for step in copies:
                step.prepare()
            predictions.append(np.stack([step.apply(spectra) for step in copies], axis=1))
        return predictions


def blank_copies(grid: Sequence[_Step], data: TrainingSet) -> list[_Step]:
    copies = [type(step)(**step.get_params()) for step in grid]
    for step in copies:
        step.check_settings()
        step.n_features_in_ = data.spectra.shape[1]
    return copies


def sharing(grid: Sequence[_Step], *settings: str) -> list[list[_Step]]:
    """The grid, in groups that agree on these settings."""
    groups: dict[Hashable, list[_Step]] = {}
    for step in grid:
        groups.setdefault(tuple(getattr(step, name) for name in settings), []).append(step)
    return list(groups.values())
