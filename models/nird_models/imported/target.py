"""One number from an imported model, with whatever checks its table of spectra allowed."""

from dataclasses import asdict, dataclass
from math import isfinite
from typing import Any, Literal

import numpy as np

from nird_models.arrays import Floats
from nird_models.imported.source import Operation, run
from nird_models.results import Result, range_flags, status_of
from nird_models.score_space import ScoreSpace
from nird_models.target import Limits, Output


@dataclass(eq=False)
class Domain:
    """What the training samples were like. The space is that of their untreated spectra."""

    space: ScoreSpace
    limits: Limits
    lowest_value: float
    highest_value: float


@dataclass(eq=False)
class ImportedTarget(Output):
    operations: tuple[Operation, ...]
    output: int
    domain: Domain | None
    half_width: float | None  # of the 95 % interval, at zero leverage
    standing_flags: tuple[str, ...]  # what every result must admit to
    rounding: float  # how far another processor's answer may differ
    figures: dict[str, Any]
    kind: Literal["imported"] = "imported"

    def __post_init__(self) -> None:
        if min(self.half_width or 0, self.rounding, self.output) < 0:
            raise ValueError("a width, tolerance or output number is negative")

    @property
    def training_rows(self) -> int:
        return len(self.domain.space.training_scores) if self.domain else 0

    def results(self, spectra: Floats, input_flags: list[tuple[str, ...]]) -> list[Result]:
        outputs = run(self.operations, spectra)
        values = outputs[:, self.output] if outputs.size else np.full(len(spectra), np.nan)
        columns = values, *(self.domain.space.distances(spectra) if self.domain else ())
        return list(map(self._judge, input_flags, *(column.tolist() for column in columns)))

    def _judge(self, flags: tuple[str, ...], value: float, *distances: float) -> Result:
        if not isfinite(value + sum(distances)):
            return self.withheld((*flags, "non_finite"))
        gh = nh = residual = None
        leverage = 0.0
        if domain := self.domain:
            gh, nh, residual = distances
            flags += domain.limits.flags(gh, nh, residual)
            flags += range_flags(value, domain.lowest_value, domain.highest_value)
            leverage = gh * domain.space.factors / (self.training_rows - 1)
        else:
            flags += ("no_outlier_check",)
        flags += self.standing_flags
        status = status_of(flags)
        if status == "invalid":
            return self.withheld(flags, gh, nh, residual)
        low = high = None
        if self.half_width is not None:
            margin = self.half_width * (1 + leverage) ** 0.5
            low, high = value - margin, value + margin
        return Result(self.name, value, self.unit, low, high, None, status, flags, gh, nh, residual)

    def summary(self) -> dict[str, Any]:
        limits = None
        if domain := self.domain:
            span = {"lowest_value": domain.lowest_value, "highest_value": domain.highest_value}
            limits = asdict(domain.limits) | span
        return {
            "name": self.name,
            "unit": self.unit,
            "steps": [{"step": each.kind} for each in self.operations],
            "limits": limits,
            "figures": self.figures,
            "kind": self.kind,
            "half_width": self.half_width,
        }
