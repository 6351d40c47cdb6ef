"""Commands about the agents that take jobs."""

from typing import Annotated, Final

import typer

from gateway.cli.output import AsJson, connect, show, show_table
from host.desk.usage import wording
from host.replies.jobs import Agent

commands = typer.Typer()
group = typer.Typer()
commands.add_typer(group, name="agents")


@group.callback(invoke_without_command=True)
def list_agents(context: typer.Context, as_json: AsJson = False) -> None:
    """The agents that take jobs, whether each can work now, and its quota."""
    if context.invoked_subcommand:
        return
    items = connect().agents()
    columns: Final = ("name", "driver", "state", "running", "pending")
    rows = ([*(item[name] for name in columns), _quota(item), _detail(item)] for item in items)
    empty = "No agents. `gateway setup` adds those that are installed."
    show_table(items.page(), as_json, [*map(str.upper, columns), "QUOTA", "DETAIL"], rows, empty)


def _quota(agent: Agent) -> str:
    known = [quota for quota in agent["quotas"] if quota["used_percent"] is not None]
    used = (f"{wording.window(quota['window'])} {wording.percent(quota['used_percent'])}" for quota in known)
    return ", ".join(used) or wording.UNKNOWN


def _detail(agent: Agent) -> str:
    spared = f"spared for your own work: {agent['spared']['why']}" if agent["spared"] else None
    return "; ".join(filter(None, (agent["detail"] or spared, agent["unable"])))


@group.command()
def lift(name: Annotated[str, typer.Argument(metavar="AGENT")], as_json: AsJson = False) -> None:
    """Let an agent that is limited or backing off take jobs again now, as after buying credit."""
    show(connect().lift(name), as_json, f"{name} takes jobs again.")
