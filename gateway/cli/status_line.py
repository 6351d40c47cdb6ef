"""`gateway status-line`, for the help. A real call takes the short way in `gateway.__main__`."""

from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def status_line(cli: str, home: Annotated[str, typer.Option(help="The gateway's home.")]) -> None:
    """Copy a CLI's status payload from stdin to stdout, and keep its figures. `gateway setup` installs the call."""
    from gateway.hook.status_line import main

    main([cli, "--home", home])
