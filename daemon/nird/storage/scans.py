"""Stored scans."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, bindparam, exists, select

from nird.clock import now_us, show
from nird.measurement.records import Measurement, Position
from nird.schemas import ModelVersion, Outcome, Scan, Source
from nird.storage.events import add_event
from nird.storage.imports import add_imports, read_imports
from nird.storage.models import ModelRow
from nird.storage.references import read_reference
from nird.storage.rows import add_row, average_values, read_average, read_setup, setup_id
from nird.storage.tables import model_versions, positions, revisions, samples, scans, setups

_SAMPLE_BY_NAME = select(samples.c.id).where(samples.c.name == bindparam("name"))
_OUTCOME = list(Outcome.model_fields)
_ALL_REVISIONS = select(
    scans.c.id,
    scans.c.instrument,
    scans.c.time_us,
    scans.c.trigger,
    scans.c.request,
    scans.c.source,
    setups.c.serial,
    setups.c.simulated,
    samples.c.name.label("sample_id"),
    model_versions.c.name.label("model_name"),
    model_versions.c.version,
    revisions.c.id.label("revision_id"),
    revisions.c.number,
    *(revisions.c[name] for name in _OUTCOME),
).select_from(scans.join(revisions).join(setups).outerjoin(samples).outerjoin(model_versions))
_later = revisions.alias("later")
_LATEST = _ALL_REVISIONS.where(
    ~exists().where(_later.c.scan_id == revisions.c.scan_id, _later.c.number > revisions.c.number)
)
_LATEST_BY_ID = _LATEST.where(scans.c.id == bindparam("id"))
_LATEST_BY_KEY = _LATEST.where(scans.c.idempotency_key == bindparam("key"))


@dataclass(frozen=True)
class Origin:
    """Why a scan was made."""

    trigger: str
    sample_id: str | None = None
    idempotency_key: str | None = None
    request: str | None = None


@dataclass(frozen=True)
class ScanFilter:
    sample_id: str | None = None
    instrument: str | None = None
    since_us: int | None = None
    until_us: int | None = None
    before_id: int | None = None


def add_scan(
    connection: Connection,
    measurement: Measurement,
    origin: Origin,
    model: ModelRow | None,
    outcome: Outcome,
) -> Scan:
    setup, sample_id, source = measurement.setup, origin.sample_id, None
    if measurement.finished:
        source = Source.model_validate(measurement.finished[-1], from_attributes=True)
        sample_id = sample_id or (source.sample_name or "").strip() or None
    scan_id = add_row(
        connection,
        scans,
        setup_id=setup_id(connection, setup),
        instrument=setup.instrument,
        time_us=measurement.time_us,
        trigger=origin.trigger,
        doubts=measurement.doubts,
        aborted=measurement.aborted,
        source=source and source.model_dump(),
        # An aborted scan leaves its key free, so that the retry measures.
        idempotency_key=None if measurement.aborted else origin.idempotency_key,
        request=origin.request,
    )
    for position in measurement.positions:
        add_row(
            connection,
            positions,
            scan_id=scan_id,
            dark_id=position.dark.id,
            white_id=position.white.id,
            **average_values(position.average),
        )
    add_imports(connection, scan_id, measurement)
    revision_id = add_row(
        connection,
        revisions,
        scan_id=scan_id,
        number=1,
        time_us=now_us(),
        sample_id=_sample_row_id(connection, sample_id),
        model_version_id=model and model.id,
        **outcome.model_dump(),
    )
    add_event(connection, "scan", revision_id=revision_id)
    return Scan(
        id=scan_id,
        sample_id=sample_id,
        serial=setup.serial,
        source=source,
        instrument=setup.instrument,
        time=show(measurement.time_us),
        simulated=setup.simulated,
        trigger=origin.trigger,
        revision=1,
        model=ModelVersion(name=model.name, version=model.version) if model else None,
        **dict(outcome),
    )


def find_scan(connection: Connection, scan_id: int) -> Scan | None:
    row = connection.execute(_LATEST_BY_ID, {"id": scan_id}).first()
    return None if row is None else _scan(row)


def find_by_key(connection: Connection, key: str) -> tuple[str, Scan] | None:
    """The request that first used an idempotency key, and its scan."""
    row = connection.execute(_LATEST_BY_KEY, {"key": key}).first()
    return None if row is None else (row.request, _scan(row))


def find_revisions(connection: Connection, revision_ids: Iterable[int]) -> dict[int, Scan]:
    rows = connection.execute(_ALL_REVISIONS.where(revisions.c.id.in_(revision_ids)))
    return {row.revision_id: _scan(row) for row in rows}


def list_scans(connection: Connection, where: ScanFilter, limit: int) -> list[Scan]:
    """Newest first, in the order of storage, which a change of the clock cannot disturb."""
    query = _LATEST.order_by(scans.c.id.desc()).limit(limit)
    if where.sample_id is not None:
        query = query.where(samples.c.name == where.sample_id)
    if where.instrument is not None:
        query = query.where(scans.c.instrument == where.instrument)
    if where.since_us is not None:
        query = query.where(scans.c.time_us >= where.since_us)
    if where.until_us is not None:
        query = query.where(scans.c.time_us < where.until_us)
    if where.before_id is not None:
        query = query.where(scans.c.id < where.before_id)
    return [_scan(row) for row in connection.execute(query)]


def read_measurement(connection: Connection, scan_id: int) -> Measurement | None:
    scan = connection.execute(select(scans).where(scans.c.id == scan_id)).first()
    if scan is None:
        return None
    query = select(positions).where(positions.c.scan_id == scan_id).order_by(positions.c.id)
    measured = tuple(
        Position(
            read_average(row),
            read_reference(connection, row.dark_id),
            read_reference(connection, row.white_id),
        )
        for row in connection.execute(query).all()
    )
    setup = read_setup(connection, scan.setup_id)
    finished = () if measured else read_imports(connection, scan_id, setup)
    return Measurement(setup, scan.time_us, measured, tuple(scan.doubts), scan.aborted, finished)


def _sample_row_id(connection: Connection, name: str | None) -> int | None:
    if name is None:
        return None
    found: int | None = connection.scalar(_SAMPLE_BY_NAME, {"name": name})
    return found or add_row(connection, samples, name=name)


def _scan(row: Row[*tuple[Any, ...]]) -> Scan:
    model = ModelVersion(name=row.model_name, version=row.version) if row.version else None
    return Scan(
        id=row.id,
        sample_id=row.sample_id,
        instrument=row.instrument,
        time=show(row.time_us),
        simulated=row.simulated,
        serial=row.serial,
        source=row.source,
        trigger=row.trigger,
        revision=row.number,
        model=model,
        **{name: getattr(row, name) for name in _OUTCOME},
    )
