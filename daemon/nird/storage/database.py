"""Opening the database: the lock, the connection settings and the migrations."""

import sqlite3
from pathlib import Path

import orjson
from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect
from sqlalchemy.exc import DBAPIError

import nird_migrations
from nird.errors import NirdError
from nird.storage.writer import Writer

__all__ = ["Connection", "Database", "is_in_use", "open_engine"]

BUSY_TIMEOUT_S = 3
_LOCK = "nird.lock"


class Database:
    """Any thread may read. Everything is written through `writer`."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path = folder / "nird.db"
        self._lock = FileLock(folder / _LOCK, mode=0o600, thread_local=False)
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise NirdError(
                f"Another nird is using {folder}. Stop it, or set a different data_dir."
            ) from None
        self._engine = open_engine(self.path)
        try:
            if not self.path.exists():
                self.path.touch(mode=0o600)  # SQLite gives its other files the same mode
            self._migrate()
        except BaseException:
            self._release()
            raise
        self.writer = Writer(self._engine)

    def read(self) -> Connection:
        return self._engine.connect()

    def close(self) -> None:
        self.writer.close()
        self._release()

    def _release(self) -> None:
        self._engine.dispose()
        self._lock.release()

    def _migrate(self) -> None:
        try:
            with self._engine.connect() as connection:
                revision = self._revision(connection)
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
                if revision != nird_migrations.REVISIONS[-1]:
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                    nird_migrations.upgrade(connection)
                    connection.commit()
        except DBAPIError as error:
            raise NirdError(
                f"{self.path} cannot be opened: {error.orig}. Check the disk and the permissions, "
                "or restore it from a backup."
            ) from None

    def _revision(self, connection: Connection) -> str | None:
        tables = inspect(connection).get_table_names()
        if not tables:
            return None
        if "alembic_version" not in tables:
            raise NirdError(f"{self.path} is not a nird database. Set a different data_dir.")
        found = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
        if found not in nird_migrations.REVISIONS:
            raise NirdError(
                f"{self.path} has schema {found}, from a newer nird, and was left untouched. "
                "Upgrade nird."
            )
        return str(found)


def is_in_use(folder: Path) -> bool:
    if not (folder / _LOCK).exists():
        return False
    try:
        with FileLock(folder / _LOCK, timeout=0):
            return False
    except Timeout:
        return True


def open_engine(path: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        # With no isolation level the sqlite3 module leaves BEGIN to us, for schema changes too.
        connect_args={"isolation_level": None, "timeout": BUSY_TIMEOUT_S},
        json_serializer=lambda value: orjson.dumps(value).decode(),
        json_deserializer=orjson.loads,
        max_overflow=-1,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.execute("PRAGMA synchronous=FULL")
        connection.execute("PRAGMA foreign_keys=ON")

    return engine
