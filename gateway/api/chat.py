"""Chat's channels, people and outbox, and where the owner is."""

from typing import Literal

from gateway.api.common import AnyToken, Gateway, OwnerToken, Paged, as_listing, create_router, listing
from gateway.server.services import Services
from host.base.inputs import Input, Name
from host.chat import outbox, owner_presence, people
from host.chat.people import Person
from host.replies import Listing
from host.replies import chat as replies

router = create_router("Chat", prefix="/v1")


class Approval(Input):
    code: Name
    role: people.Role | None = None


class Word(Input):
    away: bool


@router.get("/chat")
async def describe_chat(gateway: Gateway, _: AnyToken) -> replies.Chat:
    """Tell each channel's condition, and where the owner is."""
    return {"channels": [line.condition() for line in gateway.chat.connections], "whereabouts": _whereabouts(gateway)}


@router.get("/chat/people")
async def list_people(window: Paged, gateway: Gateway, _: OwnerToken) -> Listing[replies.Person]:
    """List who may write, and who asks to."""
    return listing(people.page(gateway.store, window, gateway.store.clock()), Person.public)


@router.post("/chat/people", status_code=201)
async def approve_person(body: Approval, gateway: Gateway, _: OwnerToken) -> replies.Person:
    """Approve a pairing code."""
    return (await gateway.store.write(lambda tx: people.approve(tx, body.code, body.role))).public()


@router.delete("/chat/people/{channel}/{sender:path}")
async def revoke_person(channel: str, sender: str, gateway: Gateway, _: OwnerToken) -> replies.Person:
    """Revoke a person."""
    return (await gateway.store.write(lambda tx: people.revoke(tx, channel, sender))).public()


@router.get("/chat/outbox")
async def list_outbox(
    window: Paged, gateway: Gateway, _: OwnerToken, state: replies.OutgoingState | Literal["undelivered"] | None = None
) -> Listing[replies.Outgoing]:
    """List outgoing messages, newest first."""
    return as_listing(outbox.page(gateway.store, window, state))


@router.put("/whereabouts")
async def declare_whereabouts(body: Word, gateway: Gateway, caller: OwnerToken) -> replies.Whereabouts:
    """Say whether the owner is away."""
    await gateway.store.write(lambda tx: owner_presence.declare(tx, body.away, caller.name))
    return _whereabouts(gateway)


def _whereabouts(gateway: Services) -> replies.Whereabouts:
    return owner_presence.locate(gateway.store, gateway.store.clock(), gateway.chat.settings.away_after_s)
