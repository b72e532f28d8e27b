"""The one thread that writes. Writes that arrive together share a commit, and so one fsync."""

import logging
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any, TypeVar

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError, OperationalError

from nird.errors import Unavailable

logger = logging.getLogger(__name__)

MAX_GROUP = 128

_T = TypeVar("_T")
_Write = tuple[Callable[[Connection], Any], Future[Any]]


class Writer:
    def __init__(self, engine: Engine) -> None:
        self.error: str | None = None  # of the latest write
        self.after_commit: list[Callable[[], None]] = []
        self._engine = engine
        self._queue: SimpleQueue[_Write | None] = SimpleQueue()
        self._closing = Lock()
        self._closed = False
        self._thread = Thread(target=self._run, name="nird-writer", daemon=True)
        self._thread.start()

    @property
    def alive(self) -> bool:
        return self._thread.is_alive()

    def submit(self, write: Callable[[Connection], _T]) -> Future[_T]:
        """The future is set once the write is durable. `write` may be run more than once."""
        future: Future[_T] = Future()
        future.set_running_or_notify_cancel()  # a client that hangs up cannot take it back
        with self._closing:
            if self._closed:
                future.set_exception(Unavailable("The daemon is stopping.", "stopping"))
            else:
                self._queue.put((write, future))
        return future

    def flush(self) -> None:
        """Wait until everything submitted so far has been stored or has failed."""
        self.submit(lambda _: None).exception()

    def close(self) -> None:
        with self._closing:
            self._closed = True
            self._queue.put(None)
        self._thread.join()

    def _run(self) -> None:
        while True:
            waiting = [self._queue.get()]
            while len(waiting) < MAX_GROUP and not self._queue.empty():
                waiting.append(self._queue.get())
            if group := [write for write in waiting if write]:
                self._commit(group)
            if waiting[-1] is None:
                return

    def _commit(self, group: list[_Write]) -> None:
        try:
            with self._engine.connect() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                results = [write(connection) for write, _ in group]
                connection.commit()
        except Exception as error:
            if len(group) > 1 and not isinstance(error, OperationalError):
                for one in group:  # so that one bad write does not sink the others
                    self._commit([one])
                return
            failure = self._explain(error)
            for _, future in group:
                future.set_exception(failure)
        else:
            self.error = None
            for (_, future), result in zip(group, results, strict=True):
                future.set_result(result)
            for listener in self.after_commit:
                listener()

    def _explain(self, error: Exception) -> Exception:
        if not isinstance(error, DBAPIError):
            return error
        self.error = str(error.orig)
        logger.error("Cannot write to the database: %s", self.error)
        return Unavailable(
            f"Nothing was stored, because the database cannot be written: {self.error}. Free disk "
            "space or close the program that holds it, then repeat the request.",
            "storage_failed",
        )
