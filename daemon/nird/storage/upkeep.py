"""What model upkeep reads: distances of past scans, drift alarms and the history of versions."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlalchemy import Connection, exists, func, select

from nird.storage.tables import (
    definitions,
    events,
    model_activations,
    model_versions,
    revisions,
    scans,
)

DRIFT_BEGAN, DRIFT_ENDED = "drift", "drift_ended"


class ModelInUse(NamedTuple):
    instrument: str
    product: str | None
    model: str
    version: int


class ScanDistances(NamedTuple):
    scan_id: int
    sample_row: int | None
    by_target: dict[str, dict[str, Any]]  # each is a stored result


def distances(
    connection: Connection, use: ModelInUse, from_id: int, limit: int, *, newest_first: bool
) -> Iterator[ScanDistances]:
    """Of the samples' scans that the model could measure, whether or not it gave a value."""
    later, result = revisions.alias(), func.json_each(revisions.c.results).table_valued("value")
    query = (
        select(scans.c.id, revisions.c.sample_id, revisions.c.results)
        .select_from(scans.join(revisions).outerjoin(definitions))
        .where(
            scans.c.id >= from_id,
            scans.c.instrument == use.instrument,
            scans.c.trigger != "check",
            definitions.c.name.is_not_distinct_from(use.product),
            ~exists().where(later.c.scan_id == scans.c.id, later.c.number > revisions.c.number),
            exists().where(
                func.json_extract(result.c.value, "$.origin.model.name") == use.model,
                func.json_extract(result.c.value, "$.origin.model.version") == use.version,
                func.json_extract(result.c.value, "$.gh").is_not(None),
            ),
        )
        .order_by(scans.c.id.desc() if newest_first else scans.c.id)
        .limit(limit)
    )
    for scan_id, sample_row, results in connection.execute(query).all():
        own = [each for each in results if each["origin"]["model"]["name"] == use.model]
        yield ScanDistances(scan_id, sample_row, {each["origin"]["target"]: each for each in own})


def drifted_uses(connection: Connection) -> set[ModelInUse]:
    query = select(events.c.kind, events.c.data).where(
        events.c.kind.in_((DRIFT_BEGAN, DRIFT_ENDED))
    )
    latest = {
        ModelInUse(*(data[name] for name in ModelInUse._fields)): kind
        for kind, data in connection.execute(query.order_by(events.c.id))
    }
    return {use for use, kind in latest.items() if kind == DRIFT_BEGAN}


def trained_on(connection: Connection, row_id: int) -> list[str] | None:
    query = select(model_versions.c.trained_on).where(model_versions.c.id == row_id)
    sample_ids: list[str] | None = connection.scalar(query)
    return sample_ids


def ever_activated(connection: Connection) -> set[int]:
    return set(connection.scalars(select(model_activations.c.model_version_id)))
