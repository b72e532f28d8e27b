"""An object that lives in a child process, so that a vendor's library can hang or crash alone."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from nird_drivers import messages
from nird_drivers.errors import InstrumentError, InstrumentTimeout

_START_TIMEOUT_S = 10.0
_CLOSE_TIMEOUT_S = 2.0
_REAP_TIMEOUT_S = 0.3  # a process stuck in the kernel outlasts even a kill


class Isolated:
    """Stands for `kind(*arguments)`, which must have a `close` method.

    Each call takes the keyword `timeout_s`, after which the child is killed. After any failure
    only `close` is passed on, as a late reply could pose as the next one.
    """

    def __init__(self, kind: type, *arguments: object) -> None:
        self._replies: SimpleQueue[Any] = SimpleQueue()
        self._failure: str | None = None
        self._reader = threading.Thread(target=self._run_child, name="library", daemon=True)
        self._reader.start()
        started = self._replies.get()
        if isinstance(started, OSError):
            raise InstrumentError(f"no process could be started for the library: {started}")
        self._child: subprocess.Popen[bytes] = started
        try:
            self._call(f"{kind.__module__}:{kind.__name__}", *arguments, timeout_s=_START_TIMEOUT_S)
        except BaseException:
            self._kill()
            raise

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        return partial(self._call, name)

    def close(self) -> None:
        """Close the object in order, if it still answers, and end the child."""
        self._failure = None
        try:
            with suppress(InstrumentError):
                if self._child.poll() is None:
                    self._call("close", timeout_s=_CLOSE_TIMEOUT_S)
        finally:
            self._failure = "it was closed"
            self._kill()

    def _call(self, name: str, *arguments: object, timeout_s: float, **limits: float) -> Any:
        if self._failure:
            raise InstrumentError(f"the instrument must be opened again, as {self._failure}")
        self._failure = "a call was interrupted"
        try:
            value = messages.outcome(self._exchange([name, arguments, limits], timeout_s))
        except InstrumentError as error:
            self._failure = str(error)
            raise
        self._failure = None
        return value

    def _exchange(self, call: list[Any], timeout_s: float) -> Any:
        assert self._child.stdin
        with suppress(OSError):  # the reader tells of a dead child
            messages.send(self._child.stdin, [*call, timeout_s])
        try:
            reply = self._replies.get(timeout=max(timeout_s, 0))
        except Empty:
            self._kill()
            raise InstrumentTimeout(
                f"the vendor's library did not answer within {timeout_s:.3g} s and was stopped"
            ) from None
        if reply is None:
            self._kill()
            raise InstrumentError(f"the vendor's library crashed ({_cause(self._child.poll())})")
        return reply

    def _kill(self) -> None:
        assert self._child.stdin
        self._child.kill()
        self._reader.join(_REAP_TIMEOUT_S)
        with suppress(OSError):
            self._child.stdin.close()

    def _run_child(self) -> None:
        """Linux kills the child when the thread that started it ends, so this one starts it."""
        flags = 0
        if sys.platform == "win32":
            flags = subprocess.CREATE_NEW_PROCESS_GROUP
        else:
            # Inherited, so the child is deaf to a stop of the whole service from its first instant.
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
        try:
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", "nird_drivers.isolation_child"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ
                | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
                start_new_session=True,
                creationflags=flags,
            )
        except OSError as error:
            self._replies.put(error)
            return
        self._replies.put(child)
        assert child.stdout
        with child.stdout, suppress(ValueError):
            while (reply := messages.receive(child.stdout)) is not None:
                self._replies.put(reply)
        with suppress(subprocess.TimeoutExpired):
            child.wait(_REAP_TIMEOUT_S)
        self._replies.put(None)
        child.wait()


def _cause(status: int | None) -> str:
    if status is None:
        return "its process stopped making sense"
    return str(signal.strsignal(-status)) if status < 0 else f"exit status {status}"
