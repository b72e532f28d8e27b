"""Finding one's way along a target's fitted steps."""

from collections.abc import Iterator
from itertools import takewhile

from nird_models.arrays import Floats
from nird_models.step import Selector, Step
from nird_models.training.run import Stage, TargetRun


def all_steps(target: TargetRun) -> list[Step]:
    return [*(stage.step for stage in target.stages), target.predictor]


def pretreatments(target: TargetRun) -> list[Stage]:
    """The stages that still hold whole spectra."""
    return list(takewhile(lambda stage: not stage.step.reduces, target.stages))


def pretreated(target: TargetRun) -> Stage | TargetRun:
    """Whichever holds the last whole `spectra`, and their `wavelength_nm`."""
    stages = pretreatments(target)
    return stages[-1] if stages else target


def is_reduction(stage: Stage) -> bool:
    """Its output has coordinates in place of wavelengths."""
    return stage.step.reduces and not isinstance(stage.step, Selector)


def spectral_stages(target: TargetRun) -> Iterator[tuple[Floats, Stage]]:
    """Each stage before any reduction, with the wavelengths that it was given."""
    given_nm = target.wavelength_nm
    for stage in takewhile(lambda stage: not is_reduction(stage), target.stages):
        yield given_nm, stage
        given_nm = stage.wavelength_nm


def selections(target: TargetRun) -> list[tuple[Floats, Stage]]:
    return [each for each in spectral_stages(target) if isinstance(each[1].step, Selector)]
