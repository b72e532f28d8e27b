"""A stand-in for OtO's library: C function pointers, made without a compiler.

Like a real library's exports they carry no declaration, so each call is marshalled by the
driver's own. This side sees bare addresses, and has its own idea of what lies at them.
"""

import ctypes
import struct
from collections.abc import Callable
from ctypes import CFUNCTYPE, c_size_t, c_uint32
from typing import Any

import numpy as np

from nird_drivers.emulators.loopback import Client
from nird_drivers.errors import InstrumentTimeout

# Does not survive being kept in 32 bits.
FIRST_HANDLE = 0x7F5A_0000_1000 if struct.calcsize("P") == 8 else 0x7F5A_1000
BACKGROUND_COUNTS = 900

_IDS = (1592, 2732)
_NOT_SUPPORTED, _PROTOCOL_ERROR, _BAD_ARGUMENT, _INVALID_HANDLE, _TIME_OUT = 2, 3, 6, 7, 8
_TYPES = {"u": c_uint32, "p": c_size_t, "h": c_size_t}  # number, pointer, handle


class _Status(Exception):
    """Ends a function with the status that it is given."""


def _store(address: int, data: bytes) -> None:
    ctypes.memmove(address, data, len(data))


class StandIn:
    def __init__(self, port: int) -> None:
        self._emulator = Client(port)
        self._devices: dict[int, dict[str, Any]] = {}
        self._callbacks: list[object] = []  # a function pointer does not keep its callback alive
        export = self._export
        export("SpectrometerGetDeviceList", "pp", self._list_ids)
        export("SpectrometerGetDeviceAmount", "uup", self._count)
        export("SpectrometerOpen", "upuu", self._open)
        export("SpectrometerClose", "h", self._devices.pop)
        export("SpectrometerGetSerialNumber", "hp", self._text("serial"))
        export("SpectrometerGetModelName", "hp", self._text("model"))
        export("SpectromoduleGetFrameSize", "hp", self._frame_size)
        export("SpectrometerWavelengthAcquire", "hp", self._wavelengths)
        export("SpectrometerSetIntegrationTime", "hu", self._set_integration)
        export("SpectrometerGetIntegrationTime", "hp", self._get_integration)
        export("SpectrometerDataOneshot", "hupu", self._oneshot)
        export("SpectrometerDataAcquire", "hupu", self._acquire)
        export("BackgroundRemove", "hup", self._remove_background)
        export("LinearityCorrection", "hup", self._correct_linearity)

    def _export(self, name: str, signature: str, body: Callable[..., object]) -> None:
        def run(*arguments: int) -> int:
            if signature[0] == "h" and arguments[0] not in self._devices:
                return _INVALID_HANDLE
            try:
                body(*arguments)
            except _Status as status:
                return int(status.args[0])
            except InstrumentTimeout:
                return _TIME_OUT
            except Exception:  # ctypes would swallow it, and return no status at all
                return _PROTOCOL_ERROR
            return 0

        callback = CFUNCTYPE(c_uint32, *(_TYPES[letter] for letter in signature))(run)
        self._callbacks.append(callback)
        setattr(self, f"UAI_{name}", ctypes.cast(callback, CFUNCTYPE(ctypes.c_int)))

    def _list_ids(self, count_at: int, ids_at: int) -> None:
        _store(count_at, struct.pack("I", 1))
        _store(ids_at, struct.pack("2I", *_IDS))

    def _count(self, vendor: int, product: int, count_at: int) -> None:
        count = self._emulator.call("count") if (vendor, product) == _IDS else 0
        _store(count_at, struct.pack("I", count))

    def _open(self, index: int, handle_at: int, vendor: int, product: int) -> None:
        if (vendor, product) != _IDS:
            raise _Status(_BAD_ARGUMENT)
        self._devices[FIRST_HANDLE + index] = self._emulator.call("open", index)
        _store(handle_at, struct.pack("P", FIRST_HANDLE + index))

    def _text(self, key: str) -> Callable[[int, int], None]:
        return lambda handle, text_at: _store(text_at, self._devices[handle][key].encode() + b"\0")

    def _pixels(self, handle: int) -> int:
        return len(self._devices[handle]["wavelength_nm"])

    def _frame_size(self, handle: int, size_at: int) -> None:
        _store(size_at, struct.pack("H", self._pixels(handle)))

    def _wavelengths(self, handle: int, values_at: int) -> None:
        _store(values_at, self._devices[handle]["wavelength_nm"].astype(np.float32).tobytes())

    def _set_integration(self, _: int, integration_us: int) -> None:
        self._emulator.call("integration", integration_us)

    def _get_integration(self, _: int, integration_at: int) -> None:
        _store(integration_at, struct.pack("I", self._emulator.call("integration")))

    def _oneshot(self, handle: int, integration_us: int, values_at: int, scans: int) -> None:
        if not self._devices[handle]["has_oneshot"]:
            raise _Status(_NOT_SUPPORTED)
        self._acquire(handle, integration_us, values_at, scans, fresh=True)

    def _acquire(
        self, _: int, integration_us: int, values_at: int, scans: int, fresh: bool = False
    ) -> None:
        if scans != 1:
            raise _Status(_NOT_SUPPORTED)
        _store(values_at, self._emulator.call("frame", integration_us, fresh))

    def _remove_background(self, handle: int, _: int, values_at: int) -> None:
        values = (ctypes.c_float * self._pixels(handle)).from_address(values_at)
        np.ctypeslib.as_array(values)[:] -= BACKGROUND_COUNTS

    def _correct_linearity(self, handle: int, size: int, _: int) -> None:
        """The emulated detector is linear already."""
        if size != self._pixels(handle):
            raise _Status(_BAD_ARGUMENT)
