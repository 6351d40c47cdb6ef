"""`gateway hook`, for the help. A real call takes the short way in `gateway.__main__`."""

import typer

commands = typer.Typer()


@commands.command()
def hook(cli: str) -> None:
    """Take a CLI's hook payload on stdin. `gateway setup` installs the calls."""
    from gateway.hook.run import main

    main([cli])
