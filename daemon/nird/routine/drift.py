"""Whether recent spectra lie further from a model than its first ones on that instrument did."""

from collections.abc import Sequence
from math import sqrt
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

FIRST_SAMPLES, RECENT_SAMPLES = 30, 20
# The score is looked at after every scan, so its limit is far out. Drift ends at a lower one, so
# that a score near the limit does not raise the alarm again and again.
BEGINS_AT_Z, ENDS_AT_Z = 4.5, 2.0
# Each new reference brings its own noise, which moves all residuals a little.
BEGINS_AT_RATIO, ENDS_AT_RATIO = 2.5, 1.75


class Distance(BaseModel):
    target: str
    measure: Literal["gh", "residual"]
    first_median: float
    recent_median: float
    z: float = Field(description="Of the rank-sum test. Positive when recent spectra lie further.")

    def shows_drift(self, already: bool) -> bool:
        z, ratio = (ENDS_AT_Z, ENDS_AT_RATIO) if already else (BEGINS_AT_Z, BEGINS_AT_RATIO)
        return self.z > z and self.recent_median > ratio * self.first_median


class Drift(BaseModel):
    instrument: str
    product: str | None
    model: str
    version: int
    state: Literal["learning", "steady", "drifted"]
    samples: int = Field(description="That the state rests on.")
    distances: list[Distance]


def distance(
    target: str,
    measure: Literal["gh", "residual"],
    first: Sequence[float],
    recent: Sequence[float],
) -> Distance:
    wins = np.sign(np.subtract.outer(recent, first))
    return Distance(
        target=target,
        measure=measure,
        first_median=float(np.median(first)),
        recent_median=float(np.median(recent)),
        z=float(wins.sum()) / sqrt(wins.size * (len(first) + len(recent) + 1) / 3),
    )
