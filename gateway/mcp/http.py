"""MCP over streamable HTTP. No session outlives its request, so a restart of the gateway breaks none."""

from contextlib import closing

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from gateway.mcp.caller import McpCaller
from gateway.mcp.outgoing import SentResults
from gateway.mcp.server import create_server


class McpRequest(Response):
    """Reads one request's body, and answers it."""

    def __init__(self, caller: McpCaller) -> None:
        super().__init__()
        self._caller = caller

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with closing(SentResults()) as outgoing:

            async def send_and_tell(message: Message) -> None:
                await send(message)
                await outgoing.wrote(message.get("body", b""))

            manager = StreamableHTTPSessionManager(create_server(self._caller, outgoing), stateless=True)
            async with manager.run():
                await manager.handle_request(scope, receive, send_and_tell)
