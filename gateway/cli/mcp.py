"""`gateway mcp`."""

from pathlib import Path
from typing import Annotated

import typer

from gateway.home import Home

commands = typer.Typer()


@commands.command()
def mcp(
    name: Annotated[str | None, typer.Option("--as", help="The client's name, in memory and in teams.")] = None,
    agent: Annotated[str | None, typer.Option(help="Who gets a task that names no agent; else it is routed.")] = None,
    cli: Annotated[str | None, typer.Option(help="The CLI that runs this, such as claude.")] = None,
    home: Annotated[Path | None, typer.Option(help="Else GATEWAY_HOME.")] = None,
) -> None:
    """Serve MCP on standard input and output. `gateway setup` registers it with each CLI."""
    import asyncio
    import gc

    gc.disable()  # a CLI waits for this start, of which a fifth would go to collecting what the imports keep anyway
    from gateway.mcp.caller import McpCaller
    from gateway.mcp.stdio import serve

    gc.freeze()
    gc.enable()
    asyncio.run(serve(McpCaller.of_this_process(Home(home.absolute()) if home else Home.locate(), name, agent, cli)))
