"""One frame from the physics, spoilt by whichever faults are in force."""

from collections.abc import Mapping

import numpy as np

from nird_drivers.base import Floats, Frame
from nird_drivers.simulator.faults import FaultKind
from nird_drivers.simulator.physics import AMBIENT_C, FULL_SCALE_COUNTS, Spectrometer

FRAME_FAULTS: tuple[FaultKind, ...] = (
    "spike", "hot_pixel", "saturate", "lamp_failure", "lamp_drift", "wavelength_shift",
    "temperature", "noise",
)  # fmt: skip
_SPIKE_PIXELS = 3


class Camera:
    def __init__(self, wavelength_nm: Floats, noise: float, rng: np.random.Generator) -> None:
        self._wavelength_nm = wavelength_nm
        self._rng = rng
        self.spectrometer = Spectrometer(wavelength_nm, noise, rng)

    def expose(
        self,
        reflectance: Floats | float,
        integration_ms: float,
        lamp_change: float,
        fault_sizes: Mapping[FaultKind, float],
    ) -> Frame:
        axis_nm, pixels = self._wavelength_nm, self._wavelength_nm.size
        if "wavelength_shift" in fault_sizes and isinstance(reflectance, np.ndarray):
            reflectance = np.interp(axis_nm - fault_sizes["wavelength_shift"], axis_nm, reflectance)
        if "lamp_drift" in fault_sizes:
            reflectance = reflectance * (1 + fault_sizes["lamp_drift"])
        if "lamp_failure" in fault_sizes:
            reflectance = 0.0
        temperature_c = AMBIENT_C + fault_sizes.get("temperature", 0.0)
        charge = self.spectrometer.collect(reflectance, integration_ms, lamp_change, temperature_c)

        if "spike" in fault_sizes:
            hit = self._rng.choice(pixels, min(_SPIKE_PIXELS, pixels), replace=False)
            charge[hit] += fault_sizes["spike"]
        if "hot_pixel" in fault_sizes:
            charge[pixels // 3] += fault_sizes["hot_pixel"]
        noise = None
        if "noise" in fault_sizes:
            # A factor on no noise would be no fault.
            noise = fault_sizes["noise"] * (self.spectrometer.noise or 1.0)
        counts = self.spectrometer.read_out(charge, noise)
        if "saturate" in fault_sizes:
            brightest = np.argsort(-charge)[: int(np.ceil(fault_sizes["saturate"] * pixels))]
            counts[brightest] = FULL_SCALE_COUNTS
        return Frame(counts, temperature_c=temperature_c)
