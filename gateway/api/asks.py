from typing import Literal

from fastapi import HTTPException

from gateway.api.common import (
    AgentToken,
    AnyToken,
    Door,
    Gateway,
    IdempotencyKey,
    OwnerToken,
    Paged,
    Wait,
    create_router,
    listing,
)
from host.desk.ask_request import AskRequest
from host.desk.ask_service import Answerer
from host.desk.asks.answers import Answer
from host.desk.asks.records import AskState
from host.replies import Listing
from host.replies.desk import Ask

router = create_router("Asks", prefix="/v1/asks")


@router.post("", status_code=201)
async def open_ask(body: AskRequest, gateway: Gateway, caller: AgentToken, key: IdempotencyKey = None) -> Ask:
    """Ask a person for a permission or an answer."""
    return gateway.asks.as_seen_by(caller, await gateway.asks.open(body, key, caller.name)).public()


@router.get("")
async def list_asks(window: Paged, gateway: Gateway, caller: AnyToken, state: str = "") -> Listing[Ask]:
    """List asks: open ones oldest first, any others newest first."""
    if state not in ("", "closed", *AskState):
        raise HTTPException(422, f"state: give one of {', '.join(AskState)} or closed")
    wanted: Literal["closed"] | AskState | None = "closed" if state == "closed" else AskState(state) if state else None
    return listing(gateway.asks.list(window, wanted), lambda ask: gateway.asks.as_seen_by(caller, ask).public())


@router.get("/{ask_id}")
async def get_ask(ask_id: str, gateway: Gateway, caller: AnyToken, wait: Wait = 0) -> Ask:
    """Get an ask, or wait for its answer."""
    return gateway.asks.as_seen_by(caller, await gateway.asks.wait(gateway.asks.whole_id(ask_id), wait)).public()


@router.post("/{ask_id}/answer")
async def answer_ask(ask_id: str, body: Answer, gateway: Gateway, caller: OwnerToken, door: Door = "api") -> Ask:
    """Answer an ask, once."""
    return (await gateway.asks.answer(gateway.asks.whole_id(ask_id), body, Answerer(caller.name, door))).public()


@router.post("/{ask_id}/release")
async def release_ask(ask_id: str, gateway: Gateway, caller: OwnerToken, door: Door = "api") -> Ask:
    """Hand an ask back undecided."""
    return (await gateway.asks.release(gateway.asks.whole_id(ask_id), Answerer(caller.name, door))).public()
