"""The functions of OtO's library that nird may call, and their status codes."""

import ctypes
import struct
from collections.abc import Callable
from ctypes import POINTER, c_char, c_float, c_uint16, c_uint32, c_void_p
from typing import Any

from nird_drivers.errors import InstrumentError, InstrumentTimeout

_HANDLE = c_void_p
_U32_OUT = POINTER(c_uint32)
_FLOATS = POINTER(c_float)
_TEXT = POINTER(c_char)

# Nothing else is ever looked up, so nothing that stores a calibration can be called.
DECLARATIONS: dict[str, tuple[type, ...]] = {
    "UAI_SpectrometerGetDeviceList": (_U32_OUT, _U32_OUT),
    "UAI_SpectrometerGetDeviceAmount": (c_uint32, c_uint32, _U32_OUT),
    "UAI_SpectrometerOpen": (c_uint32, POINTER(_HANDLE), c_uint32, c_uint32),
    "UAI_SpectrometerClose": (_HANDLE,),
    "UAI_SpectrometerGetSerialNumber": (_HANDLE, _TEXT),
    "UAI_SpectrometerGetModelName": (_HANDLE, _TEXT),
    "UAI_SpectromoduleGetFrameSize": (_HANDLE, POINTER(c_uint16)),
    "UAI_SpectrometerWavelengthAcquire": (_HANDLE, _FLOATS),
    "UAI_SpectrometerSetIntegrationTime": (_HANDLE, c_uint32),
    "UAI_SpectrometerGetIntegrationTime": (_HANDLE, _U32_OUT),
    "UAI_SpectrometerDataOneshot": (_HANDLE, c_uint32, _FLOATS, c_uint32),
    "UAI_SpectrometerDataAcquire": (_HANDLE, c_uint32, _FLOATS, c_uint32),
    "UAI_BackgroundRemove": (_HANDLE, c_uint32, _FLOATS),
    "UAI_LinearityCorrection": (_HANDLE, c_uint32, _FLOATS),
}

_MEANINGS = {
    1: "invalid buffer",
    2: "feature not supported",
    3: "protocol error",
    4: "calibration error",
    5: "memory error",
    6: "bad argument",
    7: "invalid handle",
    8: "time-out",
    9: "data not ready",
    10: "data time-out",
    11: "file input or output error",
    12: "file existence error",
    13: "not supported by the hardware",
    14: "not supported by the firmware",
}
_TIMEOUTS = (8, 10)
_ADVICE = {("UAI_SpectrometerDataOneshot", 2): "; set oneshot = false"}


def load(path: str | None) -> ctypes.CDLL:
    if path is None:
        raise InstrumentError(
            "OtO's library is needed: get the SDK from OtO Photonics, and set library to the path "
            "of its UserApplication.dll or .so file"
        )
    try:
        return ctypes.CDLL(path)
    except OSError as error:
        raise InstrumentError(
            f"OtO's library {path} does not load ({error}). It must be a "
            f"{struct.calcsize('P') * 8}-bit build for this computer, with the SDK's other "
            "libraries beside it"
        ) from None


class Library:
    def __init__(self, exports: object) -> None:
        self._exports = exports
        self._bound: dict[str, Callable[..., int]] = {}

    def bind(self, name: str) -> Callable[..., int]:
        if name not in self._bound:
            if name not in DECLARATIONS:
                raise InstrumentError(f"{name} is not a function that nird may call")
            function: Any = getattr(self._exports, name, None)
            if function is None:
                raise InstrumentError(f"the library has no {name}; check that it is OtO's")
            function.argtypes, function.restype = DECLARATIONS[name], c_uint32
            self._bound[name] = function
        return self._bound[name]

    def call(self, name: str, *arguments: object) -> None:
        if status := self.bind(name)(*arguments):
            meaning = _MEANINGS.get(status, "its meaning is not published")
            advice = _ADVICE.get((name, status), "")
            kind = InstrumentTimeout if status in _TIMEOUTS else InstrumentError
            raise kind(f"{name} failed with status {status:#x} ({meaning}){advice}")
