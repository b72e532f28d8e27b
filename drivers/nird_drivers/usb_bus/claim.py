"""One owner for a device whose library does not see to that."""

import errno
import hashlib
import socket
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from nird_drivers.errors import InstrumentError


class InUse(InstrumentError):
    def __init__(self) -> None:
        super().__init__("instrument in use by another program or instrument section; stop that")


def claim(device: str) -> Callable[[], None]:
    """Hold the name until the returned function is called, or the process ends."""
    name = "nird-" + hashlib.sha256(device.encode()).hexdigest()[:32]
    return _bind_name(name) if sys.platform == "linux" else _lock_file(name)


def _bind_name(name: str) -> Callable[[], None]:
    """A service has a /tmp of its own, but shares abstract socket names with every user."""
    holder = socket.socket(socket.AF_UNIX)
    try:
        holder.bind(f"\0{name}")
    except OSError as error:
        holder.close()
        if error.errno == errno.EADDRINUSE:
            raise InUse from None
        raise
    return holder.close


def _lock_file(name: str) -> Callable[[], None]:
    import filelock

    lock = filelock.FileLock(Path(tempfile.gettempdir(), f"{name}.lock"))
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InUse from None
    return lock.release
