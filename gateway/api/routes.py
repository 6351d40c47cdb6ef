"""Routes and their deliveries."""

from typing import Annotated, Any

from fastapi import Path, Query
from pydantic import Field

from gateway.api.common import AnyToken, Gateway, OwnerToken, Paged, as_listing, create_router
from gateway.server.services import Services
from host.base.inputs import Input, Name
from host.replies import Listing, reply_from
from host.replies import routes as replies
from host.routes import deliveries
from host.routes.route import Delivery, Route

router = create_router("Routes", prefix="/v1")


class Trial(Input):
    payload: Any = Field(None, description="Else that of a press or of a tick now, or an empty object")
    event: Name | None = None
    run: bool = Field(False, description="Also do it")


@router.get("/routes")
async def list_routes(window: Paged, gateway: Gateway, _: AnyToken) -> Listing[replies.Route]:
    """List the routes in force.

    The routes in force, without their secrets, each with its last delivery.
    """
    return as_listing(gateway.routes.list(window))


@router.post("/routes/{name}/test")
async def test_route(name: str, body: Trial, gateway: Gateway, caller: OwnerToken) -> replies.Rehearsal:
    """Try a payload on a route.

    Say what a route makes of a payload. It needs no signature, and acts only with `run`.
    """
    route = gateway.routes.find(name)
    payload = _usual_payload(gateway, route) if body.payload is None else body.payload
    event = body.event or route.settings.event_in(payload)
    delivery = Delivery(payload, sender=caller.name, event=event)
    outcome = gateway.routes.dry_run(route, delivery)
    if body.run and outcome["status"] == "accepted":
        outcome |= {"ran": True, "job": (await gateway.routes.deliver(route, delivery)).job}
    return outcome


@router.get("/deliveries")
async def list_deliveries(
    window: Paged, gateway: Gateway, _: AnyToken, route: Annotated[Name | None, Query()] = None
) -> Listing[replies.Delivery]:
    """List the routes' deliveries.

    What came to the routes, newest first.
    """
    return as_listing(deliveries.page(gateway.store, window, route))


@router.post("/deliveries/{number}/replay")
async def replay_delivery(
    number: Annotated[int, Path(ge=0, lt=2**63)], gateway: Gateway, _: OwnerToken
) -> replies.Replayed:
    """Replay a delivery.

    Give a kept payload to its route again.
    """
    return reply_from(replies.Replayed, await gateway.routes.replay(number))


@router.get("/schedules")
async def list_schedules(window: Paged, gateway: Gateway, _: AnyToken) -> Listing[replies.Schedule]:
    """List the schedules, with their next and last ticks."""
    return as_listing(gateway.schedules.list(window))


def _usual_payload(gateway: Services, route: Route) -> object:
    if route.settings.source == "cron":
        return gateway.schedules.payload_now(route)
    if route.settings.source == "button":
        return {"node": route.settings.node or "node02", "gesture": route.settings.gesture}
    return {}
