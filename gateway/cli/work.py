"""What the commands about jobs and goals share: their options, and waiting through a restart of the gateway."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import typer

from gateway.cli.output import connect, note
from gateway.client import Client
from host.base.errors import Unavailable

T = TypeVar("T")
RESTART_PATIENCE_S = 30

Agent = Annotated[str | None, typer.Option(help="Else the router chooses, and says why.")]
Host = Annotated[str | None, typer.Option("--on", metavar="HOST", help="The machine: a worker, or the gateway's.")]
WorkType = Annotated[str | None, typer.Option("--type", help="The kind of work; else it is told from the text.")]
Timeout = Annotated[float | None, typer.Option(help="Seconds for each attempt; else 600, or 900 for long work.")]
Cwd = Annotated[Path | None, typer.Option(help="Its folder; else the agent's, else this one.")]
Priority = Annotated[Literal["low", "normal", "high"], typer.Option(help="Its place in the agent's queue.")]
Worktree = Annotated[bool, typer.Option("--worktree", help="Work in a git worktree and branch of its own.")]
Gates = Annotated[list[str] | None, typer.Option("--gate", help="A shell command that must pass; may be repeated.")]
Expect = Annotated[list[str] | None, typer.Option("--expect", help="A file that must exist; may be repeated.")]
NoContext = Annotated[bool, typer.Option("--no-context", help="Add nothing from memory to the prompt.")]
State = Annotated[str | None, typer.Option(help="Only those in this state.")]


def across_restarts(call: Callable[[Client], T], advice: str) -> T:
    """Work outlives a restart of the gateway, so waiting for it does too, even onto another port."""
    lost_at = None
    while True:
        began = time.monotonic()
        try:
            return call(connect())
        except Unavailable as error:
            if lost_at is None or time.monotonic() - began > RESTART_PATIENCE_S:
                lost_at = time.monotonic()
                note(f"The gateway is away; waiting {RESTART_PATIENCE_S} s for it ...")
            if time.monotonic() - lost_at > RESTART_PATIENCE_S:
                raise Unavailable(f"{error}. {advice}") from None
            time.sleep(0.25)
