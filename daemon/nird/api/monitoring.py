"""Routes for health, events and metrics."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Header, Response
from fastapi.responses import PlainTextResponse, StreamingResponse
from prometheus_client import CONTENT_TYPE_LATEST

from nird.schemas import Health
from nird.services.daemon import Daemon


class EventStream(StreamingResponse):
    media_type = "text/event-stream"


def router(daemon: Daemon) -> APIRouter:
    routes = APIRouter(tags=["monitoring"])

    @routes.get("/v1/health", responses={503: {"model": Health}})
    async def get_health(response: Response) -> Health:
        """503 while results cannot be stored. A faulted instrument gives 200 and `degraded`."""
        health = daemon.health()
        response.status_code = 503 if health.status == "failing" else 200
        return health

    @routes.get("/v1/events", response_class=EventStream)
    def follow_events(last_event_id: Annotated[int | None, Header(ge=0)] = None) -> EventStream:
        """Server-sent events from now on, or from after `Last-Event-ID`, across restarts too."""
        after_id = daemon.events.starting_point(last_event_id)

        async def lines() -> AsyncIterator[str]:
            # An id with no data is no event, but a client that loses us now resumes from it.
            yield "retry: 1000\n" + (f"id: {after_id}\n\n" if last_event_id is None else "\n")
            async for batch in daemon.events.follow(after_id):
                text = "".join(f"id: {e.id}\nevent: {e.kind}\ndata: {e.json}\n\n" for e in batch)
                yield text or ": still here\n\n"

        return EventStream(lines(), headers={"Cache-Control": "no-store"})

    @routes.get("/metrics", response_class=PlainTextResponse)
    def get_metrics() -> Response:
        return Response(daemon.metrics_text(), media_type=CONTENT_TYPE_LATEST)

    return routes
