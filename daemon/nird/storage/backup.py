"""Copying the database while it is in use."""

import sqlite3
from contextlib import closing
from pathlib import Path

from nird.errors import NirdError, Unavailable
from nird.storage.database import BUSY_TIMEOUT_S, existing_database, read_only_uri
from nird.whole_file import whole_file


def back_up(folder: Path, target: Path) -> None:
    """Of any schema, so that it also serves before an upgrade."""
    source = existing_database(folder)
    _require_free(target)
    try:
        with whole_file(target, mode=0o600) as partial:
            _copy(source, partial)
            _require_free(target)
    except sqlite3.Error as error:
        raise Unavailable(
            f"No backup was made: {error}. Check the space in {target.parent}, and the database "
            "with `nird verify`.",
            "backup_failed",
        ) from None


def _copy(source: Path, target: Path) -> None:
    with (
        closing(sqlite3.connect(read_only_uri(source), BUSY_TIMEOUT_S, uri=True)) as original,
        closing(sqlite3.connect(target)) as copy,
    ):
        copy.execute("PRAGMA journal_mode=OFF")  # a copy that fails is thrown away
        original.backup(copy)  # in one step, which the daemon's writes cannot restart
        copy.execute("PRAGMA journal_mode=DELETE")  # so that reading it needs no other file
        if (verdict := copy.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(f"the copy is damaged ({verdict})")


def _require_free(target: Path) -> None:
    if target.exists() or target.is_symlink():
        raise NirdError(f"{target} exists and was left alone. Give another file name.")
