"""One numeric target of a model: its pipeline, and the verdict on what that measures."""

from dataclasses import asdict, dataclass
from math import isfinite, sqrt
from typing import Any, Literal

from nird_models.arrays import Floats
from nird_models.pipeline import Pipeline
from nird_models.results import INVALID_FACTOR, Result, status_of


@dataclass(frozen=True)
class Limits:
    gh: float
    nh: float
    nh_warns: bool
    residual: float
    lowest_value: float
    highest_value: float

    def __post_init__(self) -> None:
        if min(self.gh, self.nh, self.residual, self.highest_value - self.lowest_value) <= 0:
            raise ValueError("a limit is not positive, or the calibrated range is empty")

    def flags(self, value: float, gh: float, nh: float, residual: float) -> tuple[str, ...]:
        flags: tuple[str, ...] = ()
        if gh > self.gh:
            flags += ("gh_extreme" if gh > INVALID_FACTOR * self.gh else "gh_high",)
        if residual > self.residual:
            extreme = residual > INVALID_FACTOR * self.residual
            flags += ("residual_extreme" if extreme else "residual_high",)
        if nh > self.nh:
            flags += ("nh_high" if self.nh_warns else "no_near_neighbour",)
        if value < self.lowest_value:
            flags += ("below_range",)
        elif value > self.highest_value:
            flags += ("above_range",)
        return flags


@dataclass(eq=False)
class Calibration:
    name: str
    unit: str | None
    pipeline: Pipeline
    limits: Limits
    # Of the 95 % interval, for a spectrum at the centre of the training set.
    half_width: float
    figures: dict[str, Any]
    kind: Literal["regression"] = "regression"

    def __post_init__(self) -> None:
        if self.half_width < 0:
            raise ValueError("the interval has a negative width")
        space = self.pipeline.space
        self._leverage_per_gh = space.factors / (len(space.training_scores) - 1)

    def results(self, spectra: Floats, input_flags: list[tuple[str, ...]]) -> list[Result]:
        value, gh, nh, residual = self.pipeline.measure(spectra)
        columns = value.tolist(), gh.tolist(), nh.tolist(), residual.tolist()
        return list(map(self._judge, input_flags, *columns))

    def withheld(self, flags: tuple[str, ...]) -> Result:
        return Result(
            self.name, None, self.unit, None, None, None, "invalid", flags, None, None, None
        )

    def _judge(
        self, flags: tuple[str, ...], value: float, gh: float, nh: float, residual: float
    ) -> Result:
        if not isfinite(value + gh + nh + residual):
            return self.withheld((*flags, "non_finite"))
        flags += self.limits.flags(value, gh, nh, residual)
        status = status_of(flags)
        if status == "invalid":
            result = self.withheld(flags)
            result.gh, result.nh, result.residual = gh, nh, residual
            return result
        margin = self.half_width * sqrt(1 + gh * self._leverage_per_gh)
        low, high = value - margin, value + margin
        return Result(self.name, value, self.unit, low, high, None, status, flags, gh, nh, residual)

    def summary(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "unit": self.unit,
            "kind": self.kind,
            "steps": self.pipeline.describe(),
            "limits": asdict(self.limits),
            "half_width": self.half_width,
            "figures": self.figures,
        }
