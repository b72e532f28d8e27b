"""Choosing the integration time with the white tile in view."""

import math
from collections.abc import Callable

TARGET_LEVEL = 0.75  # of full scale: leaves room for a sample that is brighter than the tile
GOOD_LEVELS = (0.5, 0.9)
MAX_TRIALS = 12

Trial = Callable[[float], tuple[float, float]]


def is_good_level(level: float) -> bool:
    return GOOD_LEVELS[0] <= level <= GOOD_LEVELS[1]


def choose_integration_ms(trial: Trial, start_ms: float, range_ms: tuple[float, float]) -> float:
    """`trial` takes a time, and gives the time that the device used and the peak level there."""
    too_short_ms, too_long_ms = 0.0, math.inf
    wanted_ms = start_ms
    for _ in range(MAX_TRIALS):
        used_ms, level = trial(min(max(wanted_ms, range_ms[0]), range_ms[1]))
        if is_good_level(level):
            return used_ms
        if used_ms in (too_short_ms, too_long_ms):  # the range has ended, or has no step between
            break
        if level < TARGET_LEVEL:
            too_short_ms = used_ms
        else:
            too_long_ms = used_ms
        wanted_ms = used_ms / 4 if level >= 1 else used_ms * TARGET_LEVEL / max(level, 0.01)
        if too_short_ms and too_long_ms < math.inf:
            wanted_ms = math.sqrt(too_short_ms * too_long_ms)
    return too_short_ms or too_long_ms
