"""An ASD's TCPServer on a loopback socket."""

from nird_drivers.emulators.asd.emulator import AsdEmulator, AsdEmulatorOptions

__all__ = ["AsdEmulator", "AsdEmulatorOptions"]
