"""Chosen scans as they stood at one moment, read in pieces with no transaction held open."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import ColumnElement, Select, exists, func, select, true

from nird.schemas import Scan
from nird.storage.database import Database
from nird.storage.outbox import last_revision_id
from nird.storage.scans import ScanFilter, conditions, find_revisions
from nird.storage.tables import definitions, revisions, samples, scans

PIECE = 200


class Snapshot:
    """A check scan is no sample, so it is included only when asked for by its id."""

    def __init__(self, database: Database, where: ScanFilter, spectra_only: bool = False) -> None:
        self._database = database
        with database.read() as connection:
            last_id, later = last_revision_id(connection), revisions.alias("later")
            self._conditions = [
                *conditions(where),
                revisions.c.id <= last_id,
                ~exists().where(
                    later.c.scan_id == revisions.c.scan_id,
                    later.c.number > revisions.c.number,
                    later.c.id <= last_id,
                ),
            ]
            if where.scan_id is None:
                self._conditions.append(scans.c.trigger != "check")
            if spectra_only:
                self._conditions += [~scans.c.aborted, ~revisions.c.voided]
            rows = func.sum(func.max(func.json_array_length(revisions.c.results), 1))
            totals = self._select(func.count(), rows, func.min(scans.c.id), func.max(scans.c.id))
            self.scan_count, self.row_count, self._first_id, self._last_id = (
                int(total or 0) for total in connection.execute(totals).one()
            )

    def field_names(self) -> list[str]:
        each = func.json_each(scans.c.fields).table_valued("key")
        query = self._select(each.c.key).join(each, true()).distinct().order_by(each.c.key)
        with self._database.read() as connection:
            return list(connection.scalars(query))

    def pieces(self) -> Iterator[list[Scan]]:
        """Oldest first."""
        query = self._select(revisions.c.id).order_by(scans.c.id)
        for start in range(self._first_id, self._last_id + 1, PIECE):
            with self._database.read() as connection:
                in_piece = scans.c.id.between(start, start + PIECE - 1)
                ids = connection.scalars(query.where(in_piece)).all()
                found = find_revisions(connection, ids)
            if ids:
                yield [found[each] for each in ids]

    def __iter__(self) -> Iterator[Scan]:
        return (scan for piece in self.pieces() for scan in piece)

    def _select(self, *columns: ColumnElement[Any]) -> Select[*tuple[Any, ...]]:
        tables = scans.join(revisions).outerjoin(samples).outerjoin(definitions)
        return select(*columns).select_from(tables).where(*self._conditions)
