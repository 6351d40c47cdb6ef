"""MCP on standard input and output, for one client."""

import sys
from contextlib import closing
from typing import IO

import anyio
from mcp.server.stdio import stdio_server

from gateway.mcp.caller import McpCaller
from gateway.mcp.outgoing import SentResults
from gateway.mcp.server import create_server


class _Output(anyio.AsyncFile[str]):
    def __init__(self, file: IO[str], outgoing: SentResults) -> None:
        super().__init__(file)
        self._outgoing = outgoing

    async def write(self, text: str) -> int:
        written = await super().write(text)
        await self.flush()
        await self._outgoing.wrote(text.encode())
        return written


async def serve(caller: McpCaller) -> None:
    """Returns when the client closes the input, or stops reading."""
    wire = open(sys.stdout.fileno(), "w", encoding="utf-8", newline="\n", closefd=False)  # noqa: ASYNC230, SIM115
    sys.stdout = sys.stderr  # a library's stray print would break the protocol
    with closing(SentResults()) as outgoing:
        server = create_server(caller, outgoing)
        try:
            async with stdio_server(stdout=_Output(wire, outgoing)) as (reading, writing):
                await server.run(reading, writing, server.create_initialization_options())
        except* BrokenPipeError:
            pass
