"""MCP over streamable HTTP. The SDK is loaded by the first request that may use it."""

import threading
from asyncio import to_thread
from collections import defaultdict
from importlib import import_module
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Header, HTTPException, Query, Request, Response

from gateway.api.common import AgentToken, Gateway, bearer_token, content, create_router
from host.base.inputs import FilePath, Name

router = create_router("Gateway")
LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1")
# HTTP keeps no session, so this is known of a token.
_has_read_untrusted: defaultdict[str, threading.Event] = defaultdict(threading.Event)


@router.post("/mcp", responses={200: content("application/json", "text/event-stream")})
async def serve_mcp(
    request: Request,
    gateway: Gateway,
    caller: AgentToken,
    name: Annotated[Name | None, Query(alias="as")] = None,
    agent: Name | None = None,
    project: FilePath | None = None,
    origin: Annotated[str | None, Header(pattern=r"^[\w.:/-]*$|^https?://\[::1\][:\d]*$")] = None,
) -> Response:
    """Call MCP over streamable HTTP."""
    if origin is not None and urlsplit(origin).hostname not in LOCAL_HOSTS:
        raise HTTPException(403, "a web page of another site may not use MCP; call it from a program")
    await to_thread(import_module, "gateway.mcp.http")  # off the loop, which also drives the lights
    from gateway.mcp.caller import McpCaller
    from gateway.mcp.http import McpRequest

    token = bearer_token(request)
    # No tool may do more for the owner's token than for an agent's.
    tool_token = None if caller.may("owner") else token
    mcp_caller = McpCaller(
        gateway.home,
        name or caller.name,
        agent,
        token=tool_token,
        delegating_token=token,
        token_name=caller.name,
        given_project=gateway.config.delegation.folders.get(caller.name) or project,
        worker=caller.worker,
        has_read_untrusted=_has_read_untrusted[caller.name],
    )
    return McpRequest(mcp_caller)
