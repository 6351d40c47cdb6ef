"""Incidents and metrics."""

from asyncio import to_thread
from importlib import import_module
from typing import Annotated, Literal

from fastapi import Path, Response

from gateway.api.common import AnyToken, Gateway, OwnerToken, Paged, as_listing, content, create_router
from host.replies import Listing
from host.replies.incidents import Incident
from host.watchdog import records

router = create_router("Operations")
METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8"
Number = Annotated[int, Path(ge=1, lt=10**15)]


@router.get("/v1/incidents")
async def list_incidents(
    window: Paged, gateway: Gateway, _: AnyToken, state: Literal["open", "resolved"] | None = None
) -> Listing[Incident]:
    """List incidents, newest first, without their evidence."""
    return as_listing(records.page(gateway.store, window, state))


@router.get("/v1/incidents/{number}")
async def get_incident(number: Number, gateway: Gateway, _: AnyToken) -> Incident:
    """Get an incident."""
    return records.by_number(gateway.store, number)


@router.post("/v1/incidents/{number}/ack")
async def acknowledge_incident(number: Number, gateway: Gateway, caller: OwnerToken) -> Incident:
    """Mark an incident as seen.

    It leaves node02's light until it gets worse. Only its check's probe resolves it.
    """
    return await gateway.store.write(lambda tx: records.mark_seen(tx, number, caller.name))


@router.get("/metrics", responses={200: content("text/plain")})
async def get_metrics(gateway: Gateway, _: AnyToken) -> Response:
    """Read the metrics, for Prometheus."""
    # Most gateways are never scraped, and are spared the library's memory and the time to load it.
    metrics = await to_thread(import_module, "gateway.api.prometheus")
    return Response(metrics.render(gateway), media_type=METRICS_TYPE)
