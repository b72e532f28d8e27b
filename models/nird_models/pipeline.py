"""A fitted chain of steps, the same in validation and in service."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from nird_models.arrays import Floats
from nird_models.errors import TrainingError
from nird_models.score_space import ScoreSpace, principal_components
from nird_models.step import Predictor, Selector, TrainingSet, Transformer


def has_chosen(step: Transformer) -> bool:
    """Whether this is a selector that has its wavelengths. Fitting a chain again keeps them."""
    return isinstance(step, Selector) and hasattr(step, "columns_")


def fit_pretreatment(
    steps: Sequence[Transformer], data: TrainingSet
) -> tuple[tuple[Transformer, ...], TrainingSet]:
    """Fitted copies of the steps, and the data after them."""
    fitted = []
    for template in steps:
        step = template if has_chosen(template) else template.fitted(data)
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
    """Distances are measured before the reduction: a few chosen bands leave no residual."""

    pretreatment: tuple[Transformer, ...]
    reduction: tuple[Transformer, ...]
    predictor: Predictor
    space: ScoreSpace

    @classmethod
    def fit(cls, steps: Sequence[Transformer], predictor: Predictor, data: TrainingSet) -> Self:
        """A predictor that has been fitted before keeps what its own search chose."""
        cut = next((at for at, step in enumerate(steps) if step.reduces), len(steps))
        pretreatment, whole = fit_pretreatment(steps[:cut], data)
        reduction, reduced = fit_pretreatment(steps[cut:], whole)
        predictor = (
            predictor.refitted(reduced) if predictor.is_fitted else predictor.fitted(reduced)
        )
        space = principal_components(whole.spectra) if reduction else predictor.score_space(whole)
        if not space.factors:
            raise TrainingError(
                "The spectra or the laboratory values hardly vary between samples. "
                "Add samples that span the range to be measured."
            )
        return cls(pretreatment, reduction, predictor, space)

    def measure(self, spectra: Floats) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        """The value or class probabilities, doubt, GH, NH and Q of each row, with no check."""
        whole = pretreat(self.pretreatment, spectra)
        answers = self.predictor.apply_with_doubt(pretreat(self.reduction, whole))
        return *answers, *self.space.distances(whole)

    def describe(self) -> list[dict[str, Any]]:
        steps = (*self.pretreatment, *self.reduction, self.predictor)
        return [{"step": step.kind(), **step.settings_used()} for step in steps]
