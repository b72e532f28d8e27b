"""The mean of the latest frames, for a live view."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nird_drivers.base import Floats, Frame

FRAMES = 8
MAX_SPAN_S = 1.0  # older frames may show an earlier sample


@dataclass(frozen=True, eq=False)
class RollingView:
    counts: Floats
    saturated: NDArray[np.bool_]
    frames: int
    newest_s: float


class RollingMean:
    """One thread adds frames, and any thread may look."""

    def __init__(self) -> None:
        self._latest: deque[tuple[float, Frame]] = deque(maxlen=FRAMES)

    def add(self, frame: Frame, now_s: float) -> None:
        self._latest.append((now_s, frame))

    def clear(self) -> None:
        self._latest.clear()

    def view(self, full_scale_counts: float) -> RollingView | None:
        latest = self._latest.copy()
        if not latest:
            return None
        newest_s = latest[-1][0]
        frames = [frame for time_s, frame in latest if newest_s - time_s <= MAX_SPAN_S]
        counts = np.array([frame.counts for frame in frames])
        saturated = counts.max(axis=0) >= full_scale_counts
        for frame in frames:
            if frame.saturated is not None:
                saturated |= frame.saturated
        return RollingView(counts.mean(axis=0), saturated, len(frames), newest_s)
