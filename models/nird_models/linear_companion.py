"""A linear second opinion on a model that cannot extrapolate.

Kernels, trees and embeddings flatten at the edge of their training set, so a sample beyond the
calibrated range gets a number inside it. A linear model follows the sample out.
"""

from dataclasses import dataclass

from nird_models.arrays import Floats


@dataclass(eq=False)
class LinearCompanion:
    coef: Floats  # on the whole pretreated spectrum
    intercept: float
    lowest_value: float
    highest_value: float
    largest_difference: float

    def __post_init__(self) -> None:
        if self.lowest_value >= self.highest_value or self.largest_difference <= 0:
            raise ValueError("a limit of the linear companion is impossible")

    def flags(self, pretreated: Floats, values: Floats) -> list[tuple[str, ...]]:
        linear = pretreated @ self.coef + self.intercept
        return list(map(self._row_flags, linear.tolist(), values.tolist()))

    def summary(self) -> dict[str, float]:
        return {
            "linear_lowest_value": self.lowest_value,
            "linear_highest_value": self.highest_value,
            "linear_difference": self.largest_difference,
        }

    def _row_flags(self, linear: float, value: float) -> tuple[str, ...]:
        flags: tuple[str, ...] = ()
        if not self.lowest_value <= linear <= self.highest_value:
            flags += ("linear_out_of_range",)
        if abs(linear - value) > self.largest_difference:
            flags += ("linear_disagrees",)
        return flags
