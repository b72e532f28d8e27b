"""The non-linearity polynomial, from the text of the EEPROM slots. No I/O."""

from collections.abc import Sequence

import numpy as np
from numpy.polynomial.polynomial import polyval

SLOTS = range(6, 15)  # eight coefficients, constant first, and then the order
_PLAUSIBLE_DIVISORS = (0.5, 2.0)


def usable_coefficients(slots: Sequence[str], full_scale_counts: float) -> tuple[float, ...]:
    """None, unless the correction is moderate and keeps the counts in order over the range."""
    try:
        order = float(slots[-1])
        if order not in range(len(slots) - 1):
            return ()
        coefficients = tuple(float(text) for text in slots[: int(order) + 1])
    except ValueError:
        return ()
    counts = np.linspace(0, full_scale_counts, 1024)
    with np.errstate(all="ignore"):
        divisors = polyval(counts, coefficients)
    low, high = _PLAUSIBLE_DIVISORS
    moderate = ((divisors >= low) & (divisors <= high)).all()
    return coefficients if moderate and (np.diff(counts / divisors) > 0).all() else ()
