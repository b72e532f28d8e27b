"""Routes for model upkeep."""

from asyncio import to_thread
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request
from pydantic import Field

from nird.api.models import FILE_BODY
from nird.api.requests import MAX_ID, Decision, HeaderSignature, RowId, ScanChoice, Signed
from nird.config import Name
from nird.routine.drift import Drift
from nird.routine.product import Text
from nird.routine.upkeep import (
    AdjustmentInForce,
    Comparison,
    Proposal,
    Retraining,
    Review,
    SampleToSend,
    VersionInfo,
)
from nird.schemas import Items, ModelInfo
from nird.services.daemon import Daemon
from nird.services.upkeep import SAMPLES_TO_SEND


class SendQuery(ScanChoice):
    limit: int = Field(SAMPLES_TO_SEND, ge=0, le=500, description="Besides the random ones.")


class AdjustRequest(Decision):
    proposal: Annotated[Text, Field(description="Its id.")]


class RetrainRequest(Signed):
    model: Name
    scans: ScanChoice = ScanChoice()
    recipe: Annotated[Name | None, Field(description="Built in. By default, the model's.")] = None
    outliers: Annotated[bool, Field(description="Also use spectra refused as foreign.")] = False


class CompareQuery(ScanChoice):
    version: RowId | None = Field(None, description="By default, the newest.")
    independent: bool = Field(False, description="This uploaded version saw no stored sample.")


class ActivateRequest(Decision):
    version: RowId


def router(daemon: Daemon) -> APIRouter:
    routes = APIRouter(prefix="/v1", tags=["model upkeep"])
    upkeep = daemon.upkeep

    @routes.get("/review")
    def review() -> Review:
        """Validation, drift, proposals, adjustments and samples to send, of the live models."""
        return upkeep.review(daemon.instruments)

    @routes.get("/drift")
    def list_drift() -> Items[Drift]:
        return Items(items=upkeep.drift.states(daemon.instruments))

    @routes.get("/samples-to-send")
    def list_samples_to_send(query: Annotated[SendQuery, Query()]) -> Items[SampleToSend]:
        return Items(items=upkeep.samples_to_send(query.filter(), query.limit))

    @routes.get("/proposals")
    def list_proposals() -> Items[Proposal]:
        return Items(items=upkeep.validator.proposals())

    @routes.get("/adjustments")
    def list_adjustments() -> Items[AdjustmentInForce]:
        return Items(items=upkeep.validator.adjustments())

    @routes.post("/adjustments")
    def apply_proposal(body: AdjustRequest) -> AdjustmentInForce:
        return upkeep.validator.apply(body.proposal, body.signature)

    @routes.post("/adjustments/{adjustment_id}/remove")
    def remove_adjustment(
        adjustment_id: Annotated[int, Path(ge=0, le=MAX_ID)], body: Decision
    ) -> AdjustmentInForce:
        """Replace it with intercept 0 and slope 1."""
        return upkeep.validator.remove(adjustment_id, body.signature)

    @routes.post("/retraining", status_code=202)
    def retrain(body: RetrainRequest) -> Retraining:
        """Begin to train a candidate from stored scans and laboratory values."""
        where = body.scans.filter()
        return upkeep.retrainer.start(body.model, where, body.recipe, body.outliers, body.signature)

    @routes.get("/retraining")
    def get_retraining() -> Retraining:
        return upkeep.retrainer.state()

    @routes.delete("/retraining")
    def cancel_retraining() -> Retraining:
        return upkeep.retrainer.cancel()

    @routes.get("/models/{name}/versions")
    def list_versions(name: str) -> Items[VersionInfo]:
        return Items(items=upkeep.candidates.versions(name))

    @routes.post("/models/{name}/versions", openapi_extra=FILE_BODY)
    async def add_candidate(name: str, request: Request, by: HeaderSignature) -> ModelInfo:
        """Store a .nird file as a new version, without making it current."""
        file = await request.body()
        return (await to_thread(daemon.models.add_candidate, name, file, by)).describe()

    @routes.get("/models/{name}/comparison")
    def compare(name: str, query: Annotated[CompareQuery, Query()]) -> Comparison:
        """Run another version and the live one on the same stored scans."""
        return upkeep.candidates.compare(name, query.version, query.filter(), query.independent)

    @routes.post("/models/{name}/activate")
    def activate(name: str, body: ActivateRequest) -> ModelInfo:
        """Promote a candidate, or roll back."""
        return daemon.models.activate(name, body.version, body.signature).describe()

    return routes
