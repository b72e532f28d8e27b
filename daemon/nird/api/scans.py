"""Routes that read stored scans."""

import re
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Path, Query
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from nird.api.requests import MAX_ID, SampleId
from nird.clock import to_us
from nird.schemas import RawScan, Scan, ScanPage, Spectrum
from nird.services.daemon import Daemon
from nird.storage.scans import ScanFilter

ScanId = Annotated[int, Path(ge=0, le=MAX_ID)]


class ScanQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt filter would return other samples

    sample_id: SampleId | None = None
    instrument: str | None = None
    since: datetime | None = Field(None, description="From this time on. It needs an offset.")
    until: datetime | None = Field(None, description="Before this time.")
    limit: int = Field(100, ge=1, le=1000)
    cursor: int | None = Field(None, ge=0, le=MAX_ID, description="`next` of the page before.")

    @model_validator(mode="before")
    @classmethod
    def _leave_out_blanks(cls, query: dict[str, object]) -> dict[str, object]:
        return {name: value for name, value in query.items() if value != ""}

    @field_validator("since", "until", mode="before")
    @classmethod
    def _parse_time(cls, text: str) -> datetime:
        # The + of an offset arrives as a space unless the client has escaped it.
        moment = datetime.fromisoformat(re.sub(r"(:\d\d(?:\.\d+)?) (\d\d:?\d\d)$", r"\1+\2", text))
        if moment.tzinfo is None:
            raise ValueError("give the time with its offset, as in 2027-01-31T08:00:00+01:00")
        return moment


def router(daemon: Daemon) -> APIRouter:
    routes = APIRouter(prefix="/v1/scans", tags=["scans"])

    @routes.get("")
    def list_scans(query: Annotated[ScanQuery, Query()]) -> ScanPage:
        """Newest first."""
        since_us, until_us = (to_us(time) if time else None for time in (query.since, query.until))
        where = ScanFilter(query.sample_id, query.instrument, since_us, until_us, query.cursor)
        return daemon.scans.page(where, query.limit)

    @routes.get("/{scan_id}")
    def get_scan(scan_id: ScanId) -> Scan:
        return daemon.scans.get(scan_id)

    @routes.get("/{scan_id}/spectrum")
    def get_spectrum(scan_id: ScanId) -> Spectrum:
        return daemon.scans.spectrum(scan_id)

    @routes.get("/{scan_id}/raw")
    def get_raw_counts(scan_id: ScanId) -> RawScan:
        """The counts, references and settings from which the spectrum is computed."""
        return daemon.scans.raw(scan_id)

    return routes
