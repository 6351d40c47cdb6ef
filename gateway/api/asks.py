from typing import Literal

from fastapi import APIRouter, HTTPException

from gateway.api.common import (
    AgentToken,
    AnyToken,
    Door,
    Gateway,
    IdempotencyKey,
    Json,
    OwnerToken,
    Paged,
    Wait,
    listing,
)
from host.asks.records import AskState
from host.asks.service import Answer, Answerer, AskRequest

router = APIRouter(prefix="/v1/asks")


@router.post("", status_code=201)
async def open_ask(body: AskRequest, gateway: Gateway, caller: AgentToken, key: IdempotencyKey = None) -> Json:
    return gateway.asks.as_seen_by(caller, await gateway.asks.open(body, key, caller.name)).public()


@router.get("")
async def list_asks(window: Paged, gateway: Gateway, caller: AnyToken, state: str = "") -> Json:
    if state not in ("", "closed", *AskState):
        raise HTTPException(422, f"state: give one of {', '.join(AskState)} or closed")
    wanted: Literal["closed"] | AskState | None = "closed" if state == "closed" else AskState(state) if state else None
    return listing(gateway.asks.list(window, wanted), lambda ask: gateway.asks.as_seen_by(caller, ask).public())


@router.get("/{ask_id}")
async def get_ask(ask_id: str, gateway: Gateway, caller: AnyToken, wait: Wait = 0) -> Json:
    return gateway.asks.as_seen_by(caller, await gateway.asks.wait(ask_id, wait)).public()


@router.post("/{ask_id}/answer")
async def answer_ask(ask_id: str, body: Answer, gateway: Gateway, caller: OwnerToken, door: Door = "api") -> Json:
    return (await gateway.asks.answer(ask_id, body, Answerer(caller.name, door))).public()


@router.post("/{ask_id}/release")
async def release_ask(ask_id: str, gateway: Gateway, caller: OwnerToken, door: Door = "api") -> Json:
    return (await gateway.asks.release(ask_id, Answerer(caller.name, door))).public()
