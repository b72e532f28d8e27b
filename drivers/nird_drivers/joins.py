"""Removing the steps where one detector hands over to the next."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

SLOPE_POINTS = 5


def correct_joins(
    wavelength_nm: NDArray[np.float64], values: NDArray[np.float64], joins_nm: Sequence[float]
) -> NDArray[np.float64]:
    """Offset the outer detectors to meet the middle one, or the second of two.

    A join is the last wavelength of a detector. `values` has a spectrum along its last axis.
    """
    points = len(wavelength_nm)
    found = np.unique(np.searchsorted(wavelength_nm, joins_nm, side="right")).tolist()
    starts = [start for start in found if 1 < start < points - 1]

    def slope(first: int, last: int) -> NDArray[np.float64]:
        rise: NDArray[np.float64] = values[..., last] - values[..., first]
        return rise / float(wavelength_nm[last] - wavelength_nm[first])

    corrected = values.copy()
    for index, start in enumerate(starts):
        before = slope(max(start - SLOPE_POINTS, 0), start - 1)
        after = slope(start, min(start + SLOPE_POINTS, points) - 1)
        gap_nm = wavelength_nm[start] - wavelength_nm[start - 1]
        step = ((slope(start - 1, start) - (before + after) / 2) * gap_nm)[..., None]
        if index < (len(starts) + 1) // 2:
            corrected[..., :start] += step
        else:
            corrected[..., start:] -= step
    return corrected
