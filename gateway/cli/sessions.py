"""Commands about sessions."""

import os
import time
from typing import Annotated

import typer

from gateway.cli import session_listing
from gateway.cli.chat import condition_lines
from gateway.cli.output import AsJson, Cursor, Limit, Slot, connect, note, show, show_table
from gateway.client import Client
from gateway.home import Home
from gateway.text.session_text import name
from gateway.text.written import joined, written
from host.base.errors import NotFound

commands = typer.Typer()
SWITCH_NOTES = {
    "do_not_disturb": "Do not disturb is on; `gateway dnd off` ends it.",
    "dispatch_paused": "Jobs are paused; `gateway pause off` lets them start.",
}


@commands.command()
def status(as_json: AsJson = False, limit: Limit = 1000, cursor: Cursor = None) -> None:
    """Show each session's state, evidence and title, what it is doing or said last, and how quotas and chat are."""
    gateway = connect()
    page = gateway.sessions(limit=limit, cursor=cursor).page()
    switches = {} if as_json else gateway.switches()
    diagnostics = gateway.diagnostics()
    chat = gateway.chat()
    is_waited_for = not as_json and any(each["state"] == "waiting" for each in page["items"])
    open_asks = [*gateway.asks()] if is_waited_for else []
    show_table(
        {**page, **chat} if chat["channels"] else page,
        as_json,
        session_listing.HEADINGS,
        map(session_listing.row, page["items"]),
        "No sessions. An agent appears when you start it, once `gateway setup` has connected it.",
        long_columns=2,
        remarks=[session_listing.remarks(each, open_asks) for each in page["items"]],
    )
    if not as_json and (quotas := session_listing.quota_lines(gateway.accounts(), page["items"], time.time())):
        show({}, False, joined(["", *quotas]))
    if chat["channels"] and not as_json:
        show(chat, False, "\n".join(["", *condition_lines(chat)]))
    note(*(SWITCH_NOTES[switch] for switch, active in switches.items() if active))
    already_shown = tuple(f"{channel['name']}: " for channel in chat["channels"])
    note(*(f"Degraded: {problem}" for problem in diagnostics["problems"] if not problem.startswith(already_shown)))
    if waiting := diagnostics["config"]["needs_restart"]:
        note(f"Restart `gateway serve` to change {', '.join(waiting)}.")


@commands.command("session")
def show_session(
    slot: Slot,
    is_whole: Annotated[bool, typer.Option("--all", help="Every turn that is kept, and each whole.")] = False,
    last: Annotated[
        bool, typer.Option("--last", help="Only the last message of its latest turn; else exit 1.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show a session's page: its recent turns, asks and prompts, and its last message in full."""
    page = connect().get_session(slot)
    if not last:
        show(page, as_json, session_listing.page(page, is_whole=is_whole))
    elif message := page["session"]["last_message"]:
        show({"last_message": message}, as_json, written(message))
    else:
        raise NotFound(f"no message of this turn is known for {name(page['session'])}; leave out --last for its page")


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
    from gateway.agents.context import terminal_fields

    home = Home.locate()
    with Client(token=home.token_for_call(home.agent_token), home=home) as gateway:
        fields = {"detail": detail, "ttl_s": ttl, "pid": pid, "resets_at": resets_at, "cwd": os.getcwd()}
        reply = gateway.report(agent, session or f"shell-{pid or os.getppid()}", state, **fields, **terminal_fields())
    if as_json:
        show(reply, True)


@commands.command()
def ack(slot: Annotated[int | None, typer.Argument(help="Default: all.")] = None, as_json: AsJson = False) -> None:
    """Mark done and error lights as seen, so that they no longer count as urgent."""
    reply = connect().acknowledge_sessions(slot)
    show(reply, as_json, f"Marked {reply['acknowledged']} as seen.")


@commands.command()
def jump(slot: int) -> None:
    """Go to the tmux pane of the session in a slot."""
    from gateway.system.tmux import jump_to

    session = next((s for s in connect().sessions() if s["slot"] == slot), None)
    if not session:
        raise NotFound(f"no session holds slot {slot}; `gateway status` lists them")
    jump_to(session)
