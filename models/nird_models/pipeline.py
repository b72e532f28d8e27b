"""A fitted chain of steps, the same in validation and in service."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from nird_models.arrays import Floats
from nird_models.errors import TrainingError
from nird_models.score_space import ScoreSpace
from nird_models.step import Regressor, TrainingSet, Transformer


def fit_pretreatment(
    steps: Sequence[Transformer], data: TrainingSet
) -> tuple[tuple[Transformer, ...], TrainingSet]:
    """Fitted copies of the steps, and the data after them."""
    fitted = []
    for template in steps:
        step = template.fitted(data)
        axis = step.output_axis(data.wavelength_nm)
        data = replace(data, spectra=step.apply(data.spectra), wavelength_nm=axis)
        fitted.append(step)
    return tuple(fitted), data


def pretreat(steps: Sequence[Transformer], spectra: Floats) -> Floats:
    for step in steps:
        spectra = step.apply(spectra)
    return spectra


@dataclass(eq=False)
class Pipeline:
    pretreatment: tuple[Transformer, ...]
    regressor: Regressor
    space: ScoreSpace

    @classmethod
    def fit(cls, steps: Sequence[Transformer], regressor: Regressor, data: TrainingSet) -> Self:
        pretreatment, treated = fit_pretreatment(steps, data)
        regressor = regressor.fitted(treated)
        space = regressor.score_space(treated)
        if not space.factors:
            raise TrainingError(
                "The spectra or the laboratory values hardly vary between samples. "
                "Add samples that span the range to be measured."
            )
        return cls(pretreatment, regressor, space)

    def measure(self, spectra: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The value, GH, NH and Q of each row, with no check applied."""
        treated = pretreat(self.pretreatment, spectra)
        return self.regressor.apply(treated), *self.space.distances(treated)

    def describe(self) -> list[dict[str, Any]]:
        steps = (*self.pretreatment, self.regressor)
        return [{"step": step.kind(), **step.settings_used()} for step in steps]
