"""Stored instrument checks. Each carries the standing that it left, so the last tells all."""

from dataclasses import dataclass, replace

from sqlalchemy import Connection, select

from nird.clock import show
from nird.routine.check_findings import Failure
from nird.schemas import Check
from nird.storage.audit import Signature, add_audit
from nird.storage.events import add_event
from nird.storage.rows import add_row
from nird.storage.tables import checks

_COLUMNS = {"instrument", "kind", "operator", "outcome"}


@dataclass(frozen=True)
class StoredCheck:
    check: Check
    time_us: int  # of its last scan
    series: str  # checks of one series share their learnt limits
    failure: Failure | None
    done_us: int | None  # when this kind was last carried out


def add_check(connection: Connection, new: StoredCheck, plan_id: int, by: Signature) -> StoredCheck:
    check = new.check
    figures = check.model_dump(mode="json", exclude={"id", "time", *_COLUMNS})
    figures |= {"series": new.series, "failure": new.failure, "done_us": new.done_us}
    row_id = add_row(
        connection,
        checks,
        time_us=new.time_us,
        plan_id=plan_id,
        scan_id=check.scan_ids[-1],
        figures=figures,
        **check.model_dump(include=_COLUMNS),
    )
    check = check.model_copy(update={"id": row_id})
    summary = check.model_dump(include={"id", "kind", "outcome", "scan_ids"})
    add_audit(connection, by, "check", f"instrument/{check.instrument}", None, summary)
    add_event(connection, "check", check.model_dump(mode="json"))
    return replace(new, check=check)


def list_checks(
    connection: Connection,
    instrument: str,
    kind: str,
    *,
    limit: int | None = None,
    series: str | None = None,
) -> list[StoredCheck]:
    """Newest first."""
    query = select(checks).where(checks.c.instrument == instrument, checks.c.kind == kind)
    if series is not None:
        query = query.where(checks.c.figures["series"].as_string() == series)
    return [
        StoredCheck(
            Check.model_validate(row.figures | row._asdict() | {"time": show(row.time_us)}),
            row.time_us,
            *(row.figures[name] for name in ("series", "failure", "done_us")),
        )
        for row in connection.execute(query.order_by(checks.c.id.desc()).limit(limit))
    ]
