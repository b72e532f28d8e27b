"""A pyusb backend whose one device is the emulated NIRQuest512. seabreeze runs on it unchanged."""

import errno
from array import array
from types import SimpleNamespace
from typing import Any

import usb.backend
import usb.core

from nird_drivers.emulators.loopback import Client
from nird_drivers.errors import InstrumentError, InstrumentTimeout

_PACKET_BYTES = {0x01: 64, 0x81: 64, 0x82: 512, 0x86: 512}
_BULK = 2


class _Descriptor(SimpleNamespace):
    """The real ones are not published. Fields that nothing depends on are 0."""

    def __getattr__(self, name: str) -> int:
        return 0


class StandIn(usb.backend.IBackend):  # type: ignore[misc]
    def __init__(self, port: int) -> None:
        self._emulator = Client(port)

    def enumerate_devices(self) -> Any:
        return self._call("products")

    def get_device_descriptor(self, product: int) -> _Descriptor:
        return _Descriptor(
            idVendor=0x2457, idProduct=product, bNumConfigurations=1, bus=1, address=2
        )

    def get_configuration_descriptor(self, *_: int) -> _Descriptor:
        return _Descriptor(bNumInterfaces=1, bConfigurationValue=1)

    def get_interface_descriptor(self, _: int, index: int, alternate: int, __: int) -> _Descriptor:
        if index or alternate:
            raise IndexError("it has one interface, with one setting")
        return _Descriptor(bNumEndpoints=len(_PACKET_BYTES))

    def get_endpoint_descriptor(self, _: int, index: int, *__: int) -> _Descriptor:
        address, size = list(_PACKET_BYTES.items())[index]
        return _Descriptor(bEndpointAddress=address, bmAttributes=_BULK, wMaxPacketSize=size)

    def open_device(self, product: int) -> int:
        return product

    def close_device(self, _: int) -> None:
        pass

    def reset_device(self, _: int) -> None:
        self._call("reset")

    def is_kernel_driver_active(self, *_: int) -> bool:
        return False

    def get_configuration(self, _: int) -> int:
        return 1

    def set_configuration(self, *_: int) -> None:
        """Refused while another program has the device."""
        self.claim_interface()
        self.release_interface()

    def claim_interface(self, *_: int) -> None:
        if not self._call("claim"):
            raise usb.core.USBError("Resource busy", errno=errno.EBUSY)

    def release_interface(self, *_: int) -> None:
        self._call("release")

    def bulk_write(self, _: int, __: int, ___: int, data: "array[int]", timeout_ms: int) -> int:
        self._call("write", data.tobytes(), timeout_ms=timeout_ms)
        return len(data)

    def bulk_read(
        self, _: int, endpoint: int, __: int, buffer: "array[int]", timeout_ms: int
    ) -> int:
        data = self._call("read", endpoint, timeout_ms=timeout_ms)
        if len(data) > len(buffer):
            raise usb.core.USBError("Overflow", errno=errno.EOVERFLOW)
        memoryview(buffer)[: len(data)] = data
        return len(data)

    def _call(self, name: str, *arguments: object, timeout_ms: int = 0) -> Any:
        # A busy computer can hold the emulator up for longer than a short USB limit.
        timeout_s = max(timeout_ms / 1000, 1) if timeout_ms else None
        try:
            return self._emulator.call(name, *arguments, timeout_s=timeout_s)
        except InstrumentTimeout:
            raise usb.core.USBTimeoutError("Operation timed out", errno=errno.ETIMEDOUT) from None
        except InstrumentError as error:
            raise usb.core.USBError(str(error), errno=errno.EIO) from None
