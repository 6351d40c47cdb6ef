"""The command that moves a session's work to another agent, or has it go on at its reset."""

import os
from typing import Annotated

import typer

from gateway.cli.output import AsJson, connect, show, show_table
from gateway.cli.work import across_restarts
from gateway.text.arguments import read_text
from host.base.errors import Conflict, NotFound

commands = typer.Typer()
OPEN = ("waiting", "running")


@commands.command("carry-on")
def carry_on(
    slot: Annotated[
        str | None,
        typer.Argument(metavar="[SLOT]", help="Or the session's id. Without it, those that are not over are listed."),
    ] = None,
    task: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TASK]...", help="What to do, beside the session's own prompts; - is standard input."),
    ] = None,
    agent: Annotated[str | None, typer.Option(help="Who goes on. Else the router chooses.")] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Prompt the same session when its quota resets.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Although somebody else is at work in that checkout.")] = False,
    cancel: Annotated[bool, typer.Option("--cancel", help="Call it off, with its job.")] = False,
    as_json: AsJson = False,
) -> None:
    """Have another agent go on with a session's work in its folder, or the session itself once its quota is back."""
    if slot is None:
        if agent or wait or force or cancel:
            raise typer.BadParameter("name the session, as `gateway status` lists it", param_hint="SLOT")
        _list(as_json)
    elif cancel:
        if task or agent or wait or force:
            raise typer.BadParameter("it takes only the slot", param_hint="--cancel")
        _cancel(slot, as_json)
    elif wait and (task or agent):
        raise typer.BadParameter("the same session goes on, so leave out the task and --agent", param_hint="--wait")
    else:
        words = read_text(" ".join(task), "task").strip() if task else None
        # By its id and with one key, so that a repeat after a lost reply reaches no other session, and this one once.
        session, key = connect().get_session(slot)["session"]["id"], os.urandom(16).hex()
        try:
            made = across_restarts(
                lambda client: client.carry_on(session, agent, wait=wait, force=force, task=words, idempotency_key=key),
                "`gateway carry-on` will show whether it was taken",
            )
        except Conflict as error:
            raise Conflict(f"{error}{_other_ways(session, wait, force)}") from error
        advice = f"`gateway jobs attach {made['job']}` follows it" if made["job"] else "Leave its terminal open"
        is_open = made["state"] in OPEN
        again = "To have more done, give the task after the slot."
        show(
            made,
            as_json,
            made["note"],
            f"{advice}; `gateway carry-on {slot} --cancel` calls it off." if is_open else again,
        )


def _other_ways(session: str, wait: bool, force: bool) -> str:
    """The gateway's refusal names no flag, since the dashboard and chat show it too."""
    options = connect().carry_on_options(session)
    ways = {
        "add --force to go ahead beside that writer": options["objection"] and not (force or wait),
        "add --wait to wait for the reset": options["can_resume"] and not (wait or options["agents"]),
        "leave out --wait to have another agent go on": wait and options["agents"] and not options["objection"],
    }
    return "".join(f" ({way})" for way, is_open in ways.items() if is_open)


def _list(as_json: bool) -> None:
    items = connect().carry_ons(limit=1000)
    rows = [(each["slot"], each["session_id"], each["state"], each["note"]) for each in items]
    empty = "No session's work is being carried on. `gateway carry-on SLOT` starts that."
    show_table({"items": items, "next": None}, as_json, ("Slot", "Session", "State", "Note"), rows, empty, 1)


def _cancel(slot: str, as_json: bool) -> None:
    gateway = connect()
    current = gateway.carry_on_options(slot)["current"]
    if not current or current["state"] not in OPEN:
        raise NotFound("that session's work is not being carried on; `gateway carry-on` lists those that are")
    cancelled = gateway.cancel_carry_on(current["id"])
    show(cancelled, as_json, cancelled["note"])
