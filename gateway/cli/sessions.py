"""Commands about sessions."""

import os
from pathlib import PurePath
from typing import Annotated, Any

import typer

from gateway.cli.chat import condition_lines
from gateway.cli.output import AsJson, Cursor, Limit, ago, connect, duration, local_time, note, show, show_table
from gateway.cli.written import Safe, phrase
from host.asks.display import from_home
from host.errors import NotFound
from host.escaping import visible

commands = typer.Typer()
SWITCH_NOTES = {
    "do_not_disturb": "Do not disturb is on; `gateway dnd off` ends it.",
    "dispatch_paused": "Jobs are paused; `gateway pause off` lets them start.",
}


@commands.command()
def status(as_json: AsJson = False, limit: Limit = 1000, cursor: Cursor = None) -> None:
    """Show each session's state, with its age and evidence, and the condition of each chat channel."""
    with connect() as gateway:
        page = gateway.request("GET", "/v1/sessions", limit=limit, cursor=cursor)
        switches = {} if as_json else gateway.request("GET", "/v1/switches")
        diagnostics = gateway.request("GET", "/v1/diagnostics")
        chat = gateway.chat()
    if as_json and chat["channels"]:
        page |= chat
    rows = (
        (
            *(s["slot"], s["state"], duration(s["age_s"]), s["agent"]),
            *(s["project"], s["branch"], s["terminal"], folder(s), _why(s)),
        )
        for s in page["items"]
    )
    headings = ("SLOT", "STATE", "FOR", "AGENT", "PROJECT", "BRANCH", "TERMINAL", "FOLDER", "EVIDENCE")
    empty = "No sessions. An agent appears when you start it, once `gateway setup` has connected it."
    show_table(page, as_json, headings, rows, empty, long_columns=2)
    if chat["channels"] and not as_json:
        show(chat, False, "\n".join(["", *condition_lines(chat)]))
    for switch, active in switches.items():
        if active:
            note(SWITCH_NOTES[switch])
    for problem in diagnostics["problems"]:
        if not problem.startswith(tuple(f"{channel['name']}: " for channel in chat["channels"])):
            note(f"Degraded: {problem}")
    if waiting := diagnostics["config"]["needs_restart"]:
        note(f"Restart `gateway serve` to change {', '.join(waiting)}.")


def folder(session: dict[str, Any]) -> str:
    """Its own, and where it has gone if that is outside it."""
    root, cwd = session["project_root"] or session["cwd"], session["cwd"]
    if not root:
        return ""
    has_left = cwd and not PurePath(os.path.realpath(cwd)).is_relative_to(os.path.realpath(root))
    return from_home(root) + (f", now in {from_home(cwd)}" if has_left else "")


def _why(session: dict[str, Any]) -> Safe:
    parts = [f"{visible(session['evidence'])}, {ago(session['seen_at'])} ago", detail_of(session)]
    if session["resets_at"]:
        parts.append(f"resets at {local_time(session['resets_at'])}")
    if session["light"] != session["state"]:
        parts.append(f"ended {session['light']}")
    return Safe("; ".join(filter(None, [*parts, session["acked"] and "seen"])))


def detail_of(session: dict[str, Any]) -> str:
    """While it waits, its detail is what it asks for."""
    return (visible if session["state"] == "waiting" else phrase)(session["detail"])


@commands.command()
def report(
    state: Annotated[str, typer.Argument(help="working, waiting, done, idle, error, limited, stale or offline")],
    agent: Annotated[str, typer.Option(help="The name to show.")] = "script",
    session: Annotated[str | None, typer.Option(help="Default: one for each calling process.")] = None,
    detail: Annotated[str | None, typer.Option(help="A line to show beside the state.")] = None,
    ttl: Annotated[float | None, typer.Option(help="Seconds after which the state turns stale.")] = None,
    pid: Annotated[int | None, typer.Option(help="A process whose end ends the session, such as $$.")] = None,
    resets_at: Annotated[float | None, typer.Option(help="When `limited` ends, in epoch seconds.")] = None,
    as_json: AsJson = False,
) -> None:
    """Report a state from any script."""
    from gateway.client import Client
    from gateway.home import Home, read_secret
    from gateway.hooks.context import terminal_fields

    home = Home.locate()
    home.read_runtime()
    with Client(token=read_secret(home.agent_token), home=home) as gateway:
        fields = {"detail": detail, "ttl_s": ttl, "pid": pid, "resets_at": resets_at, "cwd": os.getcwd()}
        reply = gateway.report(agent, session or f"shell-{pid or os.getppid()}", state, **fields, **terminal_fields())
    if as_json:
        show(reply, True, "")


@commands.command()
def ack(slot: Annotated[int | None, typer.Argument(help="Default: all.")] = None, as_json: AsJson = False) -> None:
    """Mark done and error lights as seen, so that they no longer count as urgent."""
    with connect() as gateway:
        reply = gateway.request("POST", "/v1/sessions/ack", {"slot": slot})
    show(reply, as_json, f"Marked {reply['acknowledged']} as seen.")


@commands.command()
def jump(slot: int) -> None:
    """Go to the tmux pane of the session in a slot."""
    from gateway.tmux import jump_to

    with connect() as gateway:
        session = next((s for s in gateway.sessions() if s["slot"] == slot), None)
    if not session:
        raise NotFound(f"no session holds slot {slot}; `gateway status` lists them")
    jump_to(session)
