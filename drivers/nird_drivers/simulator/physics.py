"""From a reflectance to counts: a tungsten lamp and an InGaAs array on any axis. No I/O."""

import math

import numpy as np

from nird_drivers.base import Floats

DEFAULT_AXIS_NM: Floats = np.linspace(908.1, 1676.2, 125)
DEFAULT_AXIS_NM.flags.writeable = False

FULL_SCALE_COUNTS = 65535.0
OPENING_INTEGRATION_MS = 10.0
INTEGRATION_RANGE_MS = (0.1, 200.0)
AMBIENT_C = 25.0

_TILE_SHARE_OF_FULL_SCALE = 0.75
_OFFSET_COUNTS = 1000.0
_DARK_COUNTS_PER_MS = 15.0
_DARK_DOUBLING_C = 9.0
_READ_NOISE_COUNTS = 4.0
_ELECTRONS_PER_COUNT = 4700.0  # with the read noise, 12,000:1 at full scale
_RED_EDGE_GAIN_PER_C = 0.001  # a warmer detector's band gap narrows
_EDGE_SHARE_OF_PEAK = 0.3

_FILAMENT_K = 2800.0
_SECOND_RADIATION_CONSTANT_NM_K = 1.438777e7
_COLD_LAMP_DEFICIT = 0.1
_DRIFT_AMPLITUDE = 3e-4
_DRIFT_PERIOD_S = 3 * 3600.0


def black_body_photons(wavelength_nm: Floats, temperature_k: float) -> Floats:
    """Planck's law in photons per nm, on an arbitrary scale."""
    energy = _SECOND_RADIATION_CONSTANT_NM_K / (wavelength_nm * temperature_k)
    return (1000.0 / wavelength_nm) ** 4 / np.expm1(energy)


def warmup_deficit(lit_s: float, warmup_s: float) -> float:
    """The share of its light that a lamp still lacks. Exactly zero once it is warm."""
    return _COLD_LAMP_DEFICIT * (1 - lit_s / warmup_s) ** 3 if lit_s < warmup_s else 0.0


class Spectrometer:
    """One instrument's lamp, optics and detector. `noise` scales the noise and the drift."""

    def __init__(self, wavelength_nm: Floats, noise: float, rng: np.random.Generator) -> None:
        self.noise = noise
        self._rng = rng
        self._drift_phase = rng.uniform(0, 2 * math.pi)
        pixels = wavelength_nm.size
        # The fixed pattern belongs to the detector, so it is the same in every run.
        pattern = np.random.default_rng(pixels).uniform(-1, 1, (3, pixels))
        self._offset_counts = _OFFSET_COUNTS * (1 + 0.03 * pattern[0])
        self._dark_counts_per_ms = _DARK_COUNTS_PER_MS * (1 + 0.2 * pattern[1])

        across = (wavelength_nm - wavelength_nm[0]) / np.ptp(wavelength_nm)
        self._gain_per_c = _RED_EDGE_GAIN_PER_C * across**4
        lamp = black_body_photons(wavelength_nm, _FILAMENT_K)
        shape = lamp * (1 - 0.6 * (2 * across - 1) ** 4)
        shape /= shape.max()
        # A maker filters the lamp so that the ends of a wide range stay usable.
        shape **= min(1.0, math.log(_EDGE_SHARE_OF_PEAK) / math.log(min(shape.min(), 0.99)))
        shape *= 1 + 0.01 * pattern[2]
        dark_counts = _OFFSET_COUNTS + _DARK_COUNTS_PER_MS * OPENING_INTEGRATION_MS
        peak_counts = _TILE_SHARE_OF_FULL_SCALE * FULL_SCALE_COUNTS - dark_counts
        self._tile_counts_per_ms = shape / shape.max() * peak_counts / OPENING_INTEGRATION_MS

        # A cooler filament loses more at short wavelengths, so warm-up and drift tilt the light.
        change = np.log(black_body_photons(wavelength_nm, _FILAMENT_K + 1) / lamp)
        self._colour = change / change.mean()

    def drift(self, clock_s: float) -> float:
        """The lamp's slow wander, as a share of its light."""
        angle = 2 * math.pi * clock_s / _DRIFT_PERIOD_S + self._drift_phase
        return self.noise * _DRIFT_AMPLITUDE * math.sin(angle)

    def collect(
        self,
        reflectance: Floats | float,
        integration_ms: float,
        lamp_change: float = 0.0,
        temperature_c: float = AMBIENT_C,
    ) -> Floats:
        """The mean charge in counts, from light and dark current, before the read-out."""
        light_per_ms = self._tile_counts_per_ms * reflectance
        if lamp_change:
            light_per_ms *= np.exp(lamp_change * self._colour)
        dark_per_ms = self._dark_counts_per_ms
        if warmer_c := temperature_c - AMBIENT_C:
            light_per_ms *= 1 + warmer_c * self._gain_per_c
            dark_per_ms = dark_per_ms * 2 ** (warmer_c / _DARK_DOUBLING_C)
        charge: Floats = (light_per_ms + dark_per_ms) * integration_ms
        return charge

    def read_out(self, charge_counts: Floats, noise: float | None = None) -> Floats:
        """Add the offset and the noise, and convert to 16 bits. No noise means no rounding."""
        noise = self.noise if noise is None else noise
        counts: Floats = charge_counts + self._offset_counts
        if noise:
            variance = np.maximum(charge_counts, 0) / _ELECTRONS_PER_COUNT + _READ_NOISE_COUNTS**2
            counts += noise * np.sqrt(variance) * self._rng.standard_normal(counts.shape)
            np.rint(counts, out=counts)
        return np.minimum(np.maximum(counts, 0.0, out=counts), FULL_SCALE_COUNTS, out=counts)
