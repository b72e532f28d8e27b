"""Telling a VNIR dark from a lit spectrum. No I/O."""

import numpy as np

from nird_drivers.base import Floats

_BANDS = 10
_MASKED_TOLERANCES = 8  # masked pixels have an offset of their own


def holds_light(vnir_counts: Floats, drift_counts: int, tolerance_counts: float) -> bool:
    """A dark is flat, and about level with the masked pixels where the firmware reports them."""
    bands = vnir_counts[: vnir_counts.size // _BANDS * _BANDS].reshape(_BANDS, -1)
    levels = np.median(bands, axis=1)
    raised = (
        drift_counts > 0 and levels.max() > drift_counts + _MASKED_TOLERANCES * tolerance_counts
    )
    return bool(raised or np.ptp(levels) > tolerance_counts)
