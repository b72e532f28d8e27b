"""From the detector's pixels to an ascending axis, with listed defects repaired. No I/O."""

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import NDArray

from nird_drivers.base import Floats
from nird_drivers.errors import InstrumentError
from nird_drivers.insion.codec import Identity
from nird_drivers.insion.options import InsionOptions

_PLAUSIBLE_NM = (500, 2700)
_SMALLER_FULL_SCALES = [2**bits - 1 for bits in range(12, 16)]


class Pixels:
    def __init__(
        self, identity: Identity, defects: tuple[int, ...] | None, options: InsionOptions
    ) -> None:
        indices = np.arange(identity.pixels)
        axis_nm = polyval(indices + float(options.first_pixel), identity.coefficients)
        self._order = slice(None, None, 1 if axis_nm[0] < axis_nm[-1] else -1)
        self.wavelength_nm: Floats = np.array(axis_nm[self._order], dtype=np.float64)
        low_nm, high_nm = _PLAUSIBLE_NM
        if not (np.diff([low_nm, *self.wavelength_nm, high_nm]) > 0).all():
            raise InstrumentError(
                f"The INSION's wavelength coefficients {identity.coefficients} give no steady "
                f"axis within {low_nm}-{high_nm} nm. Have it calibrated."
            )

        firsts = (0, 1) if options.first_listed_pixel is None else (options.first_listed_pixel,)
        bad = np.isin(indices, [number - first for number in defects or () for first in firsts])
        if bad.all() or max(defects or (), default=0) > identity.pixels:
            raise InstrumentError(
                f"The INSION lists defective pixels {defects}, but has {identity.pixels} in all."
            )
        self._bad, self._good = indices[bad], indices[~bad]
        self._full_scale_counts = options.full_scale_counts
        self.notes: tuple[str, ...] = ()
        if defects is None:
            self.notes = ("the list of defective pixels is unreadable, so none is repaired",)
        elif defects:
            places = ", ".join(f"{nm:.1f}" for nm in np.sort(axis_nm[bad]))
            numbers = ", ".join(map(str, defects))
            self.notes = (f"defective pixels {numbers} repaired by interpolation at {places} nm",)

    def arrange(self, counts: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        """The counts along the axis, and where they are saturated."""
        good = counts[self._good]
        ceiling, top = self._full_scale_counts, good.max()
        # The converter's range is not known, but a flat top at one's last count gives it away.
        if top in _SMALLER_FULL_SCALES and np.count_nonzero(good == top) > 2:
            ceiling = min(ceiling, top)
        saturated = counts >= ceiling
        if self._bad.size:
            counts[self._bad] = np.interp(self._bad, self._good, good)
            saturated[self._bad] = np.interp(self._bad, self._good, saturated[self._good]) > 0
        return counts[self._order], saturated[self._order]
