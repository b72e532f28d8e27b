"""What every transport offers."""

from abc import ABC, abstractmethod
from time import monotonic

from nird_drivers.errors import InstrumentError

MOST_UNASKED_BYTES = 65536


class Link(ABC):
    """A stream of bytes, held by one owner. A broken one raises `InstrumentError`."""

    @abstractmethod
    def write(self, data: bytes) -> None: ...

    @abstractmethod
    def pending(self) -> bytes:
        """What has already arrived, with no waiting."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _receive(self, most: int, wait_s: float) -> bytes:
        """Up to `most` bytes. It may give up early, or a few milliseconds late."""

    def read(self, size: int, *, timeout_s: float) -> bytes:
        """`size` bytes in however many pieces, or fewer if the time runs out."""
        deadline_s = monotonic() + timeout_s
        data = b""
        while len(data) < size and (left_s := deadline_s - monotonic()) > 0:
            data += self._receive(size - len(data), left_s)
        return data

    def read_until_quiet(self, *, quiet_s: float, timeout_s: float) -> bytes:
        """Everything up to the next silence, for replies of unknown length."""
        deadline_s = monotonic() + timeout_s
        data = b""
        while piece := self.read(1, timeout_s=quiet_s) + self.pending():
            data += piece
            if monotonic() > deadline_s or len(data) > MOST_UNASKED_BYTES:
                raise InstrumentError(
                    f"The device does not stop sending ({data[:24]!r}...). Check that it is the "
                    "right one, or switch it off and on."
                )
        return data
