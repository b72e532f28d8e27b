"""What every trained target has: a pipeline, and limits on how unusual a spectrum may be."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Any

from nird_models.arrays import Floats
from nird_models.pipeline import Pipeline
from nird_models.results import INVALID_FACTOR, Result


@dataclass(frozen=True)
class Limits:
    gh: float
    nh: float
    nh_warns: bool
    residual: float

    def __post_init__(self) -> None:
        if min(self.gh, self.nh, self.residual) <= 0:
            raise ValueError("a limit is not positive")

    def flags(
        self, gh: float, nh: float, residual: float, extreme_factor: float = INVALID_FACTOR
    ) -> tuple[str, ...]:
        flags: tuple[str, ...] = ()
        if gh > self.gh:
            flags += ("gh_extreme" if gh > extreme_factor * self.gh else "gh_high",)
        if residual > self.residual:
            extreme = residual > extreme_factor * self.residual
            flags += ("residual_extreme" if extreme else "residual_high",)
        if self.nh_warns and nh > self.nh:
            flags += ("nh_high",)
        return flags


@dataclass(eq=False)
class Output(ABC):
    """Anything that a model gives a result for."""

    name: str
    unit: str | None

    @abstractmethod
    def results(self, spectra: Floats, input_flags: list[tuple[str, ...]]) -> list[Result]:
        """A checked result for each row, which must be finite."""

    def withheld(
        self,
        flags: tuple[str, ...],
        gh: float | None = None,
        nh: float | None = None,
        residual: float | None = None,
    ) -> Result:
        return Result(
            self.name, None, self.unit, None, None, None, "invalid", flags, gh, nh, residual
        )


@dataclass(eq=False)
class Target(Output):
    pipeline: Pipeline
    limits: Limits
    figures: dict[str, Any]

    @property
    def training_rows(self) -> int:
        return len(self.pipeline.space.training_scores)

    def summary(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "unit": self.unit,
            "steps": self.pipeline.describe(),
            "limits": asdict(self.limits),
            "figures": self.figures,
        }
