"""A badly behaved library for the child process. Run as a module, it is the child's owner."""

import ctypes
import os
import sys
import time
from pathlib import Path

from nird_drivers.errors import InstrumentTimeout


class Library:
    def __init__(self, closed_marker=None):
        self._closed_marker = closed_marker

    def close(self):
        if self._closed_marker:
            Path(self._closed_marker).touch()

    def echo(self, value):
        return value

    def pid(self):
        return os.getpid()

    def chatter(self):
        print('{"value": "forged"}', flush=True)
        os.write(1, b"\xff\x00 no end of line")
        return sys.stdin.read()

    def give_up(self):
        raise InstrumentTimeout("no light")

    def hang(self, marker=None):
        """In C and with the GIL held, so that no Python thread can come to the rescue."""
        if marker:
            Path(marker).touch()
        ctypes.PyDLL(None).sleep(60)

    def crash(self, how):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        ctypes.string_at(0) if how == "segfault" else os.abort()


if __name__ == "__main__":
    from nird_drivers.isolation import Isolated
    from tests.drivers import isolated_library

    library = Isolated(isolated_library.Library)
    print(library.pid(timeout_s=10), flush=True)
    if sys.argv[1] == "hung":
        library.hang(sys.argv[2], timeout_s=60)
    Path(sys.argv[2]).touch()
    time.sleep(60)
