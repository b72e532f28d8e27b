"""Conversion between the quantities that a spectrum can hold."""

import numpy as np

from nird_models.arrays import Floats
from nird_models.errors import SpectrumError

QUANTITIES = ("absorbance", "reflectance", "transmittance", "counts", "other")
RATIOS = ("reflectance", "transmittance")
_CONVERTIBLE = ("absorbance", *RATIOS)


def require_convertible(given: str, wanted: str) -> None:
    if given not in QUANTITIES:
        raise SpectrumError(f"Unknown quantity {given!r}. Use one of: {', '.join(QUANTITIES)}.")
    if given != wanted and not (given in _CONVERTIBLE and wanted in _CONVERTIBLE):
        raise SpectrumError(
            f"The model takes {wanted}, and {given} cannot be converted to that. "
            f"Supply {wanted} spectra, or train a model on {given}."
        )


def convert(spectra: Floats, given: str, wanted: str) -> Floats:
    """Reflectance and transmittance are both fractions of the white, and are treated alike."""
    if given in RATIOS and wanted == "absorbance":
        return -np.log10(spectra)
    if given == "absorbance" and wanted in RATIOS:
        return np.power(10.0, -spectra)
    return spectra
