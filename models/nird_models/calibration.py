"""One numeric target of a model, and the verdict on what its pipeline measures."""

from dataclasses import dataclass
from math import hypot, isfinite, sqrt
from typing import Any, Literal

from nird_models.arrays import Floats
from nird_models.linear_companion import LinearCompanion
from nird_models.pipeline import pretreat
from nird_models.results import Result, range_flags, status_of
from nird_models.step import Regressor
from nird_models.target import Target

NORMAL_95 = 1.96


@dataclass(eq=False)
class Calibration(Target):
    lowest_value: float
    highest_value: float
    # Of the 95 % interval, for a spectrum at the centre of the training set.
    half_width: float
    companion: LinearCompanion | None = None
    doubt_limit: float | None = None
    # Of a transfer to another instrument.
    slope: float = 1.0
    bias: float = 0.0
    transfer_half_width: float = 0.0  # measured on held-out scans, so leverage is already in it
    kind: Literal["regression"] = "regression"

    def __post_init__(self) -> None:
        if self.half_width < 0 or self.lowest_value >= self.highest_value:
            raise ValueError("the interval has a negative width, or the calibrated range is empty")
        if not isinstance(self.pipeline.predictor, Regressor):
            raise ValueError("a numeric target needs a regressor")
        space = self.pipeline.space
        self._leverage_per_gh = space.factors / (len(space.training_scores) - 1)

    def results(self, spectra: Floats, input_flags: list[tuple[str, ...]]) -> list[Result]:
        measured = self.pipeline.measure(spectra)
        if self.companion:
            found = self.companion.flags(pretreat(self.pipeline.pretreatment, spectra), measured[0])
            input_flags = [given + own for given, own in zip(input_flags, found, strict=True)]
        columns = [column.tolist() for column in measured]
        return list(map(self._judge, input_flags, *columns))

    def _judge(
        self,
        flags: tuple[str, ...],
        value: float,
        doubt: float,
        gh: float,
        nh: float,
        residual: float,
    ) -> Result:
        if not isfinite(value + doubt + gh + nh + residual):
            return self.withheld((*flags, "non_finite"))
        value = self.slope * value + self.bias
        flags += self.limits.flags(gh, nh, residual)
        flags += range_flags(value, self.lowest_value, self.highest_value)
        if self.doubt_limit and doubt > self.doubt_limit:
            flags += ("models_disagree",)
        status = status_of(flags)
        if status == "invalid":
            return self.withheld(flags, gh, nh, residual)
        margin = hypot(self.half_width * sqrt(1 + gh * self._leverage_per_gh), NORMAL_95 * doubt)
        margin = hypot(margin, self.transfer_half_width)
        low, high = value - margin, value + margin
        return Result(self.name, value, self.unit, low, high, None, status, flags, gh, nh, residual)

    def summary(self) -> dict[str, Any]:
        summary = super().summary()
        summary["limits"] |= {
            "lowest_value": self.lowest_value,
            "highest_value": self.highest_value,
            **(self.companion.summary() if self.companion else {}),
        }
        half_width = hypot(self.half_width, self.transfer_half_width)
        line = {"slope": self.slope, "bias": self.bias}
        return summary | {"kind": self.kind, "half_width": half_width} | line
