"""`gateway setup`."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from host.errors import AndonError, Invalid, NotFound

if TYPE_CHECKING:
    from gateway.agents.catalog import Agent
    from gateway.agents.changes import Change
    from gateway.agents.mcp_clients import McpClient

DIFF_COLOURS = {"+": "green", "-": "red"}


@dataclass
class Step:
    agent: "Agent | McpClient"
    path: Path
    part: str = "hooks"  # or mcp, skill, agent
    change: "Change | None" = None
    outcome: str = "unchanged"  # or installed, removed, declined, failed
    error: str | None = None
    next_step: str | None = None

    def fail(self, error: AndonError) -> None:
        self.outcome, self.error = "failed", str(error)


def setup(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Remove what this command added.")] = False,
    only: Annotated[list[str] | None, typer.Option(metavar="CLI", help="Only this CLI. Can be repeated.")] = None,
    mcp: Annotated[bool, typer.Option(help="Include the MCP server and its skill.")] = True,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Install Andon's hooks, MCP server and skill into the agent CLIs on this machine, and let them take jobs."""
    user_home = Path.home()
    clients = _choose(only or [], user_home)
    steps = [step for client in clients for step in _plan(client, user_home, undo, mcp)] + _plan_agents(clients, undo)
    changes = [(step, step.change) for step in steps if step.change]
    if not (as_json and yes):
        _show_changes(changes, to_stderr=as_json)
    agreed = yes or not changes or _confirm(len({change.path for _, change in changes}), to_stderr=as_json)
    for step, change in changes:
        try:
            if agreed:
                change.apply()
            step.outcome = "declined" if not agreed else "removed" if undo else "installed"
        except AndonError as error:
            step.fail(error)
    if not undo:
        _add_next_steps(steps, user_home)

    (_print_json if as_json else _print_lines)(steps)
    if errors := dict.fromkeys(step.error for step in steps if step.error):
        raise Invalid(f"left untouched: {'. '.join(errors)}")
    if not agreed:
        raise typer.Exit(1)


def _choose(names: list[str], user_home: Path) -> "list[McpClient]":
    from gateway.agents.mcp_clients import CLIENTS

    known = [client.name for client in CLIENTS]
    for name in names:
        if name not in known:
            raise Invalid(f"--only takes one of {', '.join(known)}, not {name!r}")
    chosen = [client for client in CLIENTS if (client.name in names if names else client.is_installed(user_home))]
    if not chosen:
        raise NotFound(f"found none of {', '.join(known)}; install one, or name it with --only")
    return chosen


def _plan(client: "McpClient", user_home: Path, undo: bool, mcp: bool) -> list[Step]:
    from gateway.agents import registration
    from gateway.agents.changes import plan_install, plan_undo
    from gateway.agents.processes import BY_NAME
    from gateway.home import Home

    steps: list[Step] = []
    home = Home.locate().root

    def plan(step: Step, install: "Callable[[], Change]", remove: "Callable[[], Change]") -> None:
        refusal = next((other.error for other in steps if other.path == step.path), None)
        steps.append(step)
        if refusal:  # a file is changed in all its parts or in none
            return step.fail(Invalid(refusal))
        try:
            change = remove() if undo else install()
            step.change = change if change.needed else None
        except AndonError as error:
            step.fail(error)

    if agent := BY_NAME.get(client.name):
        plan(
            Step(agent, agent.hooks_path(user_home)),
            lambda: plan_install(agent, user_home, home),
            lambda: plan_undo(agent, user_home),
        )
    if mcp:
        path = registration.servers_path(client, user_home)
        earlier = next((step.change for step in steps if step.path == path), None)
        plan(
            Step(client, path, "mcp"),
            lambda: registration.plan_server(client, user_home, home, earlier),
            lambda: registration.plan_server_undo(client, user_home, earlier),
        )
        plan(
            Step(client, client.skill_path(user_home), "skill"),
            lambda: registration.plan_skill(client, user_home),
            lambda: registration.plan_skill_undo(client, user_home),
        )
    return steps


def _plan_agents(clients: "list[McpClient]", undo: bool) -> list[Step]:
    from gateway.agents import job_agents
    from gateway.home import Home

    path, steps, earlier = Home.locate().config, [], None
    for client in clients:
        step = Step(client, path, "agent")
        try:
            if not job_agents.concerns(client.name, path, undo):
                continue
            change = (job_agents.plan_agent_undo if undo else job_agents.plan_agent)(client.name, path, earlier)
            if change.needed:
                step.change = earlier = change
        except AndonError as error:
            step.fail(error)
        steps.append(step)
    return steps


def _add_next_steps(steps: list[Step], user_home: Path) -> None:
    from gateway.agents.catalog import Agent
    from gateway.agents.diagnosis import switched_off

    if added := [step for step in steps if (step.part, step.outcome) == ("agent", "installed")]:
        added[-1].next_step = "with `gateway serve` running, `gateway run` hands out jobs"
    for step in steps:
        if not isinstance(step.agent, Agent):
            continue
        if step.outcome in ("installed", "unchanged") and (obstacle := switched_off(step.agent, user_home)):
            step.next_step = f"{obstacle}; remove that setting"
        elif step.outcome == "installed":
            step.next_step = step.agent.if_silent


def _show_changes(changes: "list[tuple[Step, Change]]", to_stderr: bool) -> None:
    shown = set()
    for step, change in changes:
        # The skill is the same for every CLI, so its text is shown once.
        is_repeat = step.part == "skill" and (change.before, change.after) in shown
        shown.add((change.before, change.after))
        _show_diff(f"+++ {change.path}: the same as above" if is_repeat else change.diff(), to_stderr)


def _show_diff(diff: str, to_stderr: bool) -> None:
    for line in diff.splitlines():
        typer.secho(line, fg=DIFF_COLOURS.get(line[:1]), err=to_stderr)
    typer.echo(err=to_stderr)


def _confirm(count: int, to_stderr: bool) -> bool:
    try:
        return typer.confirm(f"Change {'this file' if count == 1 else f'these {count} files'}?", err=to_stderr)
    except typer.Abort:
        raise Invalid("got no answer, so nothing was changed; pass --yes to go ahead without one") from None


def _print_lines(steps: list[Step]) -> None:
    for step in steps:
        typer.echo(f"{step.agent.title:<12} {step.part:<6} {step.outcome:<10} {step.path}")
        if step.next_step:
            typer.echo(f"{'':<12} next: {step.next_step}")


def _print_json(steps: list[Step]) -> None:
    items = [
        {
            "agent": step.agent.name,
            "part": step.part,
            "path": str(step.path),
            "outcome": step.outcome,
            "diff": step.change.diff() if step.change else "",
            "error": step.error,
            "next_step": step.next_step,
        }
        for step in steps
    ]
    typer.echo(json.dumps({"items": items, "next": None}))
