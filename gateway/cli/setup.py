"""`gateway setup`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from gateway.agents.declaration import Program
from gateway.agents.registry import PROGRAMS
from gateway.agents.setup.changes import Change
from gateway.agents.setup.diagnosis import is_installed
from gateway.agents.setup.steps import Step, add_next_steps, name_other_accounts, plan_steps
from gateway.home import Home
from host.base.errors import AndonError, Invalid, NotFound

commands = typer.Typer()
DIFF_COLOURS = {"+": "green", "-": "red"}


@commands.command()
def setup(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Remove what this command added.")] = False,
    only: Annotated[list[str] | None, typer.Option(metavar="CLI", help="Only this CLI. Can be repeated.")] = None,
    mcp: Annotated[bool, typer.Option(help="Include the MCP server and its skill.")] = True,
    status_line: Annotated[bool, typer.Option(help="Include the status line, which tells quotas and cost.")] = True,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Install Andon's hooks, status line, MCP server and skill into the agent CLIs here, and let them take jobs."""
    user_home = Path.home()
    programs = _choose(only or [], user_home)
    steps = plan_steps(programs, user_home, Home.locate(), undo=undo, mcp=mcp, status_line=status_line)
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
    if undo:
        name_other_accounts(steps, Home.locate())
    else:
        add_next_steps(steps, user_home)

    (_print_json if as_json else _print_lines)(steps)
    if errors := dict.fromkeys(step.error for step in steps if step.error):
        raise Invalid(f"left untouched: {'. '.join(errors)}")
    if not agreed:
        raise typer.Exit(1)


def _choose(names: list[str], user_home: Path) -> list[Program]:
    for name in names:
        if name not in PROGRAMS:
            raise Invalid(f"--only takes one of {', '.join(PROGRAMS)}, not {name!r}")
    chosen = [each for name, each in PROGRAMS.items() if (name in names if names else is_installed(each, user_home))]
    if not chosen:
        raise NotFound(f"found none of {', '.join(PROGRAMS)}; install one, or name it with --only")
    return chosen


def _show_changes(changes: list[tuple[Step, Change]], to_stderr: bool) -> None:
    shown = set()
    for step, change in changes:
        # The skill is the same for every CLI, so its text is shown once.
        is_repeat = step.part == "skill" and (change.before, change.after) in shown
        shown.add((change.before, change.after))
        diff = f"+++ {change.path}: the same as above" if is_repeat else change.diff()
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
        typer.echo(f"{step.program.title:<12} {step.part:<6} {step.outcome:<10} {step.path}")
        if step.next_step:
            typer.echo(f"{'':<12} next: {step.next_step}")


def _print_json(steps: list[Step]) -> None:
    items = [
        {
            "agent": step.program.name,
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
