"""Requests that stay open: each kind has its share of the connections, and a long poll ends when its client leaves."""

import asyncio
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gateway.api.common import bearer_token
from gateway.api.problems import problem
from gateway.system.connections import max_connections
from host.base.errors import Unavailable

RETRY_AFTER_S = 5


class Kind(NamedTuple):
    name: str
    one_in: int


# Each may have one in so many connections. That leaves a twelfth to the requests that are answered at once.
STREAM = Kind("event streams", 3)
POLL = Kind("long polls", 3)
# Apart from the others, so that no crowd of readers keeps a person's answer from an agent.
HELD = Kind("waits of agents for an answer", 6)
MCP = Kind("MCP requests", 12)
BY_PATH = {"/v1/events": STREAM, "/v1/chat/completions": POLL, "/worker/team/take": POLL, "/mcp": MCP}
# Over all listeners, as the file limit is the process's.
_open: Counter[Kind] = Counter()


class LimitWaits:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not (kind := _kind_of(scope)):
            await self._app(scope, receive, send)
            return
        if _open[kind] >= (most := max_connections() // kind.one_in):
            detail = (
                f"{most} {kind.name} are open, which is all that the gateway's file limit has room for;"
                " close some, or start it with a higher `ulimit -n`"
            )
            headers = {"Retry-After": str(RETRY_AFTER_S), "Connection": "close"}
            # OpenAI's clients look for the reason in `error`.
            error = {"error": {"message": detail, "type": "server_error"}} if "/chat/" in scope["path"] else None
            await problem(503, detail, headers, error)(scope, receive, send)
            return
        _open[kind] += 1
        try:
            # These have no body, and leave nothing half done. A stream looks out for its reader by itself.
            if _asks_to_wait(scope) and kind is not STREAM:
                await self._until_hang_up(scope, receive, send)
            else:
                await self._app(scope, receive, send)
        finally:
            _open[kind] -= 1

    async def _until_hang_up(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The endpoint gets an empty body, and no word of the hang-up.
        messages: asyncio.Queue[Message] = asyncio.Queue()
        messages.put_nowait({"type": "http.request", "body": b""})

        async def watch() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass
            presence.reschedule(0)

        try:
            async with asyncio.timeout(None) as presence:
                watching = asyncio.create_task(watch())
                try:
                    await self._app(scope, messages.get, send)
                finally:
                    watching.cancel()
        except TimeoutError:
            if not presence.expired():
                raise


def _kind_of(scope: Scope) -> Kind | None:
    path = scope["path"]
    if kind := BY_PATH.get(path):
        return kind
    if path.endswith("/touches") and path.startswith("/v1/faces/"):
        return POLL  # an emulator's buttons are not given up for one more dashboard
    if not _asks_to_wait(scope):
        return None
    return HELD if path.startswith("/v1/asks/") and _is_from_an_agent(Request(scope)) else POLL


def _asks_to_wait(scope: Scope) -> bool:
    if scope["query_string"] and (scope["method"] == "GET" or scope["path"].endswith("/inbox")):
        with suppress(ValueError):
            return float(Request(scope).query_params.get("wait", 0)) > 0
    return False


def _is_from_an_agent(request: Request) -> bool:
    with suppress(Unavailable):  # the endpoint meets the same fault, and tells of it
        caller = request.app.state.services.tokens.identify(bearer_token(request))
        return bool(caller and caller.scope == "agent")
    return False
