from asyncio import to_thread
from typing import Annotated

from fastapi import Query
from pydantic import Field

from gateway.api.common import (
    AgentToken,
    AnyToken,
    Gateway,
    IdempotencyKey,
    OwnerToken,
    Paged,
    Wait,
    create_router,
    listing,
)
from host.base.inputs import Input
from host.replies import Listing
from host.replies import team as replies
from host.store.sql import page_of
from host.team.records import MAX_PAGE, Delivery, Member

router = create_router("Team", prefix="/v1")


class Joining(Input):
    name: str
    delivery: Delivery | None = None


class NewMessage(Input):
    sender: str = Field(alias="from")
    to: str
    text: str
    force: bool = False
    reply_to: int | None = None


@router.get("/members")
async def list_members(
    gateway: Gateway, _: AnyToken, window: Paged, team: str | None = None
) -> Listing[replies.Member]:
    """List the members of teams."""
    members = await to_thread(gateway.teams.mail.members, team)
    return listing(page_of(members, window), Member.public)


@router.post("/teams/{team}/members", status_code=201)
async def join(team: str, body: Joining, gateway: Gateway, _: AgentToken) -> replies.Member:
    """Join a team."""
    return (await to_thread(gateway.teams.mail.join, team, body.name, None, body.delivery)).public()


@router.delete("/teams/{team}/members/{name}")
async def leave(team: str, name: str, gateway: Gateway, _: AgentToken) -> replies.Left:
    """Leave a team."""
    await to_thread(gateway.teams.mail.leave, team, name)
    return {"team": team, "name": name}


@router.post("/teams/{team}/messages", status_code=201)
async def send(
    team: str, body: NewMessage, gateway: Gateway, _: AgentToken, key: IdempotencyKey = None
) -> replies.Message:
    """Send a message to a member."""
    message = await to_thread(
        gateway.teams.mail.send,
        team,
        body.sender,
        body.to,
        body.text,
        force=body.force,
        reply_to=body.reply_to,
        key=key,
    )
    return message.public()


@router.get("/teams/{team}/messages")
async def history(
    team: str, gateway: Gateway, _: AnyToken, window: Paged, name: str | None = None
) -> Listing[replies.Message]:
    """List a team's messages, from the newest page back."""
    newest = await to_thread(gateway.teams.mail.history, team, name, limit=window.limit + 1, before=window.cursor)
    page = newest[: window.limit]
    return {"items": [each.public() for each in page[::-1]], "next": str(page[-1].id) if page != newest else None}


@router.post("/teams/{team}/members/{name}/inbox")
async def take_inbox(
    team: str,
    name: str,
    gateway: Gateway,
    _: AgentToken,
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 100,
    wait: Wait = 0,
    lease_s: Annotated[float, Query(gt=0, le=600)] = 30,
) -> replies.Inbox:
    """Take unread mail.

    The messages stay unread, and no other reader gets them, until the receipt is returned or the lease is over.
    """
    receipt, handover = await gateway.teams.lease(team, name, limit, wait, lease_s)
    items = [message.public() for message in handover.messages]
    return {"items": items, "next": str(items[-1]["id"]) if handover.more else None, "receipt": receipt or None}


@router.post("/handovers/{receipt}/ack")
async def acknowledge(receipt: str, gateway: Gateway, _: AgentToken) -> replies.Receipt:
    """Mark taken mail as read."""
    await gateway.teams.acknowledge(receipt)
    return {"receipt": receipt}


@router.post("/chains/{chain}/release")
async def release(chain: int, gateway: Gateway, _: OwnerToken) -> Listing[replies.Message]:
    """Deliver the messages that a hop budget held."""
    return {"items": [each.public() for each in await to_thread(gateway.teams.mail.release, chain)], "next": None}
