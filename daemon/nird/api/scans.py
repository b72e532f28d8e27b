"""Routes that read stored scans."""

from typing import Annotated

from fastapi import APIRouter, Path, Query
from pydantic import BaseModel, ConfigDict, Field, model_validator

from nird.api.requests import MAX_ID, ScanChoice
from nird.schemas import RawScan, Scan, ScanPage, Spectrum
from nird.services.daemon import Daemon

ScanId = Annotated[int, Path(ge=0, le=MAX_ID)]


class PageQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    limit: int = Field(100, ge=1, le=1000)
    cursor: int | None = Field(None, ge=0, le=MAX_ID, description="`next` of the page before.")

    @model_validator(mode="before")
    @classmethod
    def _leave_out_blanks(cls, query: dict[str, object]) -> dict[str, object]:
        return {name: value for name, value in query.items() if value != ""}


class ScanQuery(PageQuery, ScanChoice):
    pass


def router(daemon: Daemon) -> APIRouter:
    routes = APIRouter(prefix="/v1/scans", tags=["scans"])

    @routes.get("")
    def list_scans(query: Annotated[ScanQuery, Query()]) -> ScanPage:
        """Newest first."""
        return daemon.scans.page(query.filter(query.cursor), query.limit)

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
