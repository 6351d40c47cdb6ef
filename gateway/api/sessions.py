from typing import Annotated

from fastapi import Header
from pydantic import Field

from gateway.api.common import AgentToken, AnyToken, Gateway, OwnerToken, Paged, create_router, listing
from host.base.inputs import Input
from host.desk.sessions.reports import Report
from host.replies import Listing
from host.replies.desk import Acknowledged, Session

router = create_router("Sessions", prefix="/v1")
# When our own hook made its report. A header, so that a gateway of an older release takes the report too.
Uptime = Annotated[float | None, Header(alias="Andon-Uptime", ge=0, le=2**35, include_in_schema=False)]


class Acknowledgement(Input):
    slot: Annotated[int, Field(ge=0, lt=2**31)] | None = None


@router.post("/reports")
async def report(body: Report, gateway: Gateway, _: AgentToken, made: Uptime = None) -> Session:
    """Set a session's state."""
    return (await gateway.sessions.report(body, made)).public()


@router.get("/sessions")
async def list_sessions(window: Paged, gateway: Gateway, _: AnyToken) -> Listing[Session]:
    """List the sessions that hold a slot, in its order."""
    now = gateway.store.clock()
    return listing(gateway.sessions.list(window), lambda s: s.public() | {"age_s": round(max(0, now - s.since), 1)})


@router.post("/sessions/ack")
async def acknowledge(body: Acknowledgement, gateway: Gateway, _: OwnerToken) -> Acknowledged:
    """Mark done and error lights as seen."""
    return {"acknowledged": await gateway.sessions.ack(body.slot)}
