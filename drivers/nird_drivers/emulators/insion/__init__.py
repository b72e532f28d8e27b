"""An INSION BIM-NIRP behind a serial port."""

from nird_drivers.emulators.insion.emulator import InsionEmulator, InsionEmulatorOptions

__all__ = ["InsionEmulator", "InsionEmulatorOptions"]
