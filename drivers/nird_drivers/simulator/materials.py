"""Absorption bands of the simulated materials: plausible, but not measured."""

import numpy as np

from nird_drivers.base import Floats

# Centre in nm, standard deviation in nm, and absorbance at the centre for the pure substance.
Bands = tuple[tuple[float, float, float], ...]

WATER: Bands = (
    (970, 28, 0.10),
    (1190, 40, 0.14),
    (1440, 42, 0.95),
    (1790, 40, 0.15),
    (1935, 42, 1.9),
)
PROTEIN: Bands = (
    (910, 16, 0.03), (1020, 24, 0.05), (1187, 22, 0.17), (1505, 34, 0.40), (1570, 40, 0.14),
    (1695, 20, 0.24), (1738, 20, 0.22), (1980, 26, 0.34), (2055, 28, 0.62), (2178, 34, 0.66),
    (2300, 30, 0.50), (2470, 60, 0.60),
)  # fmt: skip
STARCH: Bands = (
    (990, 32, 0.035), (1203, 30, 0.10), (1365, 18, 0.04), (1455, 42, 0.19), (1560, 62, 0.20),
    (1700, 30, 0.08), (1775, 48, 0.15), (1930, 60, 0.15), (2100, 68, 0.44), (2285, 42, 0.36),
    (2490, 90, 0.62),
)  # fmt: skip
FAT: Bands = (
    (930, 14, 0.06), (1210, 18, 0.42), (1400, 22, 0.20), (1724, 14, 0.85), (1762, 14, 0.62),
    (2308, 14, 1.5), (2348, 14, 1.2),
)  # fmt: skip
# Minerals do not absorb here. Ash shows through the brown, fibrous bran that carries it.
BRAN: Bands = (
    (450, 330, 0.9), (1218, 22, 0.08), (1368, 16, 0.10), (1490, 26, 0.10), (1672, 18, 0.12),
    (1820, 26, 0.10), (2270, 20, 0.22), (2336, 18, 0.24),
)  # fmt: skip
POLYSTYRENE: Bands = (
    (875, 10, 0.06), (1143, 13, 0.34), (1205, 16, 0.15), (1410, 22, 0.18), (1680, 17, 0.95),
    (1760, 24, 0.35), (2165, 22, 0.90), (2310, 34, 0.85), (2470, 26, 1.0),
)  # fmt: skip
RARE_EARTHS: Bands = ((975, 12, 0.2), (1200, 12, 0.3), (1600, 12, 0.3), (2000, 12, 0.25))


def absorbance(bands: Bands, wavelength_nm: Floats) -> Floats:
    centre_nm, width_nm, height = np.array(bands, dtype=np.float64).T
    shapes = np.exp(-0.5 * ((wavelength_nm[:, None] - centre_nm) / width_nm) ** 2)
    total: Floats = shapes @ height
    return total


def wavelength_standard_reflectance(wavelength_nm: Floats) -> Floats:
    return 10.0 ** -(0.1 + absorbance(RARE_EARTHS, wavelength_nm))


def plastic_reflectance(wavelength_nm: Floats) -> Floats:
    return 10.0 ** -(0.15 + absorbance(POLYSTYRENE, wavelength_nm))
