"""A pseudo-terminal that behaves as a USB serial adapter does. POSIX only."""

import os
import select
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from nird_drivers.emulators.tcp_server import POLL_S
from nird_drivers.errors import InstrumentError

if sys.platform != "win32":
    import termios
    import tty

Send = Callable[[bytes], object]


class Terminal:
    """Hears only at its own baud rate. While it is unplugged, it hangs up on whoever sends."""

    def __init__(
        self, baud: int, hear: Callable[[bytes, Send], None], check_plugged_in: Callable[[], None]
    ) -> None:
        self._speed = getattr(termios, f"B{baud}", baud)
        self._hear = hear
        self._check_plugged_in = check_plugged_in
        self._folder = tempfile.TemporaryDirectory(prefix="nird-insion-")
        self.path = Path(self._folder.name, "tty")
        self._stopping = threading.Event()
        self._plug_in()
        self._thread = threading.Thread(target=self._run, name="emulator", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(2)
        self._folder.cleanup()

    def _plug_in(self) -> None:
        # The client's end is held too, or ours would fail between clients.
        self._ends = self._device_end, self._client_end = os.openpty()
        tty.setraw(self._client_end)
        os.set_blocking(self._device_end, False)
        self.path.unlink(missing_ok=True)
        self.path.symlink_to(os.ttyname(self._client_end))

    def _run(self) -> None:
        try:
            while not self._stopping.is_set():
                if select.select([self._device_end], [], [], POLL_S)[0]:
                    self._take(os.read(self._device_end, 4096))
        finally:
            _hang_up(self._ends)

    def _take(self, data: bytes) -> None:
        try:
            self._check_plugged_in()
        except InstrumentError:
            old_ends = self._ends
            self._plug_in()
            _hang_up(old_ends)
            return
        if termios.tcgetattr(self._client_end)[5] == self._speed:
            self._hear(data, self._send)

    def _send(self, data: bytes) -> None:
        with suppress(BlockingIOError):  # with no flow control, what nobody reads is lost
            os.write(self._device_end, data)


def _hang_up(ends: tuple[int, int]) -> None:
    for end in ends:
        os.close(end)
