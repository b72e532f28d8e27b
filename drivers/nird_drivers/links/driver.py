"""The rule that drivers on a byte stream share: after a failure, no later byte is trusted."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Generic, Protocol, TypeVar

from nird_drivers.base import FrameDriver
from nird_drivers.errors import InstrumentError, LightInDark


class _Closable(Protocol):
    def close(self) -> None: ...


_S = TypeVar("_S", bound=_Closable)


class LinkedDriver(FrameDriver, Generic[_S]):
    _session: _S | None = None

    def close(self) -> None:
        session, self._session = self._session, None
        if session is not None:
            session.close()

    @contextmanager
    def _talking(self) -> Iterator[_S]:
        if self._session is None:
            raise InstrumentError("The instrument is not open. Open it first.")
        try:
            yield self._session
        except LightInDark:
            raise  # its reply was read whole
        except BaseException:
            self.close()  # a late reply could pose as the next one
            raise
