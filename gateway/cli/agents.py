"""Commands about the agents that take jobs."""

from typing import Annotated, Final

import typer

from gateway.cli.output import AsJson, connect, show, show_table

commands = typer.Typer()
group = typer.Typer()
commands.add_typer(group, name="agents")


@group.callback(invoke_without_command=True)
def list_agents(context: typer.Context, as_json: AsJson = False) -> None:
    """The agents that take jobs, and whether each can work now."""
    if context.invoked_subcommand:
        return
    items = connect().agents()
    columns: Final = ("name", "driver", "state", "running", "pending", "detail")
    rows = ([item[name] for name in columns] for item in items)
    empty = "No agents. `gateway setup` adds those that are installed."
    show_table(items.page(), as_json, [*map(str.upper, columns)], rows, empty)


@group.command()
def lift(name: Annotated[str, typer.Argument(metavar="AGENT")], as_json: AsJson = False) -> None:
    """Let an agent that is limited or backing off take jobs again now, as after buying credit."""
    show(connect().lift(name), as_json, f"{name} takes jobs again.")
