"""One connection through seabreeze. It runs in the child process."""

from collections.abc import Iterable
from typing import Any

from nird_drivers.errors import InstrumentError
from nird_drivers.ocean.backends import CBackend, PythonBackend

_FREE_RUNNING = 0


class OceanSession:
    def __init__(self, options: dict[str, Any]) -> None:
        self._serial = options["serial"]
        port = options["emulator_port"]
        in_python = port or options["backend"] == "pyseabreeze"
        self._backend = PythonBackend(port) if in_python else CBackend()

    def open(self) -> dict[str, Any]:
        self._backend.open(self._serial)
        spectrometer = self._spectrometer = self._backend.spectrometer
        self._cooler = spectrometer.f.thermo_electric
        limits_us = spectrometer.integration_time_micros_limits
        spectrometer.trigger_mode(_FREE_RUNNING)
        spectrometer.integration_time_micros(limits_us[0])
        # A spectrum that a dead program asked for may still be on its way, and would leave every
        # later one a request behind.
        spectrometer.intensities()
        saturation_level = 0
        if guard := self._backend.guard:
            guard.drain()
            saturation_level = guard.saturation_level()
        return {
            "model": spectrometer.model,
            "serial": spectrometer.serial_number,
            "wavelength_nm": spectrometer.wavelengths(),
            "full_scale_counts": spectrometer.max_intensity,
            "saturation_level": saturation_level,
            "integration_limits_us": limits_us,
        }

    def close(self) -> None:
        self._backend.close()

    def read_slots(self, slots: Iterable[int]) -> list[str]:
        return [self._read_slot(slot) for slot in slots]

    def cool_to(self, temperature_c: float) -> None:
        if self._cooler is None:
            raise InstrumentError("seabreeze has no cooler control for it; remove cooler_c")
        self._cooler.set_temperature_setpoint_degrees_celsius(temperature_c)
        self._cooler.enable_tec(True)

    def set_integration_us(self, integration_us: int) -> None:
        self._spectrometer.integration_time_micros(integration_us)

    def acquire(self, *, wait_s: float) -> list[Any]:
        """The counts, and the detector's temperature if it has a cooler."""
        if guard := self._backend.guard:
            guard.spectrum_wait_s = wait_s
        counts = self._spectrometer.intensities()
        return [counts, self._cooler.read_temperature_degrees_celsius() if self._cooler else None]

    def _read_slot(self, slot: int) -> str:
        eeprom = self._spectrometer.f.eeprom
        try:
            text = eeprom.eeprom_read_slot(slot) if eeprom else ""
        except ValueError:  # a slot that was never written holds no text
            return ""
        # cseabreeze gives the slot's bytes as they are.
        return text if isinstance(text, str) else str(text.partition(b"\0")[0], "latin-1")
