import json
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

from fastapi import Header, Query, Request
from sse_starlette import EventSourceResponse
from sse_starlette.sse import SendTimeoutError
from starlette.types import Receive, Scope, Send

from gateway.api.common import AnyToken, Gateway, content, create_router, identify
from host.replies import reply_from
from host.replies.desk import Event
from host.store.events import follow

router = create_router("Gateway", prefix="/v1")
STALLED_READER_S = 30


class EventStream(EventSourceResponse):
    """Ends when its reader has stalled, which is no fault of the gateway's: a laptop's lid was closed."""

    def __init__(self, messages: AsyncIterator[dict[str, str]]) -> None:
        super().__init__(messages, send_timeout=STALLED_READER_S)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with suppress(SendTimeoutError):
            await super().__call__(scope, receive, send)


@router.get("/events", responses={200: content("text/event-stream")})
async def stream_events(
    request: Request,
    gateway: Gateway,
    _: AnyToken,
    last_event_id: Annotated[int | None, Header(alias="Last-Event-ID", ge=0, lt=2**63)] = None,
    after: Annotated[int | None, Query(ge=0, lt=2**63)] = None,
) -> EventSourceResponse:
    """Follow the event log.

    New events, after a replay of those that follow `Last-Event-ID` or `after`.
    """
    newest = gateway.store.last_event
    start = min(next(cursor for cursor in (last_event_id, after, newest) if cursor is not None), newest)

    async def messages() -> AsyncIterator[dict[str, str]]:
        async for event in follow(gateway.store, start, unwritten_too=True):
            if not identify(request):
                return  # a revocation or a sign-out is an event too, so even a quiet stream gets here
            yield {"id": str(event.id), "event": event.type, "data": json.dumps(reply_from(Event, event._asdict()))}

    return EventStream(messages())
