"""One owner on this computer for a device that the system does not lock."""

import hashlib
import socket
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from nird_drivers.errors import InstrumentError


def in_use(device: str) -> InstrumentError:
    return InstrumentError(f"{device}: instrument in use. Stop the program that has it open.")


def claim(device: str) -> Callable[[], None]:
    """Returns what releases the claim. The end of the process does so too."""
    name = f"nird-{hashlib.sha256(device.encode()).hexdigest()[:32]}"
    try:
        return _hold(name)
    except OSError:
        raise in_use(device) from None


if sys.platform == "linux":

    def _hold(name: str) -> Callable[[], None]:
        # Unlike a lock file, an abstract name is seen from a service with its own /tmp.
        holder = socket.socket(socket.AF_UNIX)
        try:
            holder.bind(f"\0{name}")
        except OSError:
            holder.close()
            raise
        return holder.close

else:

    def _hold(name: str) -> Callable[[], None]:
        lock = FileLock(Path(tempfile.gettempdir(), f"{name}.lock"), thread_local=False)
        lock.acquire(blocking=False)
        return lock.release
