"""Routes for the end of the day: its report, and a backup."""

import datetime
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Depends, Query
from fastapi.responses import FileResponse
from pydantic import BaseModel, ConfigDict, Field

from nird.schemas import DayReport
from nird.services.daemon import Daemon
from nird.services.day_report import day_report
from nird.storage.backup import back_up


class DayQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    date: datetime.date | None = Field(
        None,
        ge=datetime.date(1971, 1, 1),
        le=datetime.date(2999, 12, 31),
        description="In the daemon's time zone. By default, today.",
    )


def _scratch_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="nird-backup-") as folder:
        yield Path(folder)


def router(daemon: Daemon) -> APIRouter:
    routes = APIRouter(prefix="/v1", tags=["data"])

    @routes.get("/reports/day")
    def get_day_report(query: Annotated[DayQuery, Query()]) -> DayReport:
        return day_report(daemon.database, daemon.deliveries, query.date)

    @routes.get("/backup", response_class=FileResponse)
    def get_backup(scratch: Annotated[Path, Depends(_scratch_folder)]) -> FileResponse:
        """The whole database as one SQLite file."""
        copy = scratch / "nird.db"
        back_up(daemon.config.server.data_dir, copy)
        return FileResponse(copy, media_type="application/vnd.sqlite3", filename=copy.name)

    return routes
