"""What a file's wavelengths must be like."""

import numpy as np
from numpy.typing import NDArray

from nird_drivers.errors import FormatError

# Wide enough for UV-visible-NIR, and narrow enough to exclude micrometres, channel numbers and
# wavenumbers, whose near-infrared range starts at about 3600.
SHORTEST_NM = 180.0
LONGEST_NM = 3300.0


def ascending_order(wavelength_nm: NDArray[np.float64], where: str) -> slice:
    """The slice that makes an axis rise. Refuses numbers that cannot be an axis in nm."""
    outside = ~((wavelength_nm >= SHORTEST_NM) & (wavelength_nm <= LONGEST_NM))
    if outside.any():
        raise FormatError(
            f"{where}: {wavelength_nm[outside][0]:g} cannot be a wavelength in nm "
            f"({SHORTEST_NM:g} to {LONGEST_NM:g}). Give the wavelengths in nm, not as channel "
            "numbers, micrometres or wavenumbers."
        )
    values, counts = np.unique(wavelength_nm, return_counts=True)
    if counts.max() > 1:
        raise FormatError(
            f"{where}: the wavelength {values[counts > 1][0]:g} nm appears more than once. "
            "Keep one of them."
        )
    rises = np.diff(wavelength_nm) > 0
    if rises.all():
        return slice(None)
    if not rises.any():
        return slice(None, None, -1)
    # Sorting would turn a mistyped wavelength, or a column headed by a year, into a channel.
    turn = int(np.argmax(rises != (rises.mean() >= 0.5)))
    raise FormatError(
        f"{where}: the wavelengths are out of order where {wavelength_nm[turn + 1]:g} follows "
        f"{wavelength_nm[turn]:g}. Put them in rising or falling order, and give a name to "
        "anything that is not a wavelength."
    )
