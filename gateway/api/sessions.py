from typing import Annotated

from fastapi import Header
from pydantic import Field

from gateway.api.common import AgentToken, Gateway, OwnerToken, Paged, SeesTexts, create_router, listing
from host.base.inputs import Input
from host.desk.session_page import page_of
from host.desk.sessions.reports import Report
from host.replies import Listing
from host.replies.desk import Acknowledged, ListedSession, Session, SessionPage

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
async def list_sessions(window: Paged, gateway: Gateway, with_texts: SeesTexts) -> Listing[ListedSession]:
    """List the sessions that hold a slot, in its order."""
    await gateway.sessions.text_keeper.mask()
    return listing(gateway.sessions.list(window), lambda s: gateway.sessions.listed(s, with_texts))


@router.get("/sessions/{session}")
async def get_session(session: str, gateway: Gateway, _: OwnerToken) -> SessionPage:
    """Get a session, by its slot or its id, with its recent turns, asks and prompts."""
    await gateway.sessions.text_keeper.mask()
    return page_of(gateway.sessions, gateway.sessions.find(session))


@router.post("/sessions/ack")
async def acknowledge(body: Acknowledgement, gateway: Gateway, _: OwnerToken) -> Acknowledged:
    """Mark done and error lights as seen."""
    return {"acknowledged": await gateway.sessions.ack(body.slot)}
