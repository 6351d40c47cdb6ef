"""Commands for nodes that are paired."""

from pathlib import Path
from typing import Annotated

import typer

from gateway.cli.emulate import emulate
from gateway.cli.flash import bundle, flash
from gateway.cli.output import AsJson, Cursor, Limit, add_group, connect, more, note, show, show_table
from gateway.replies import UpdateStep
from host.base.errors import AndonError, Unavailable
from host.base.times import ago, local_time
from host.replies.desk import Event, Node

commands = typer.Typer()
node = add_group(commands, "node", "Flash, emulate and look after nodes.")
NodeId = Annotated[str, typer.Argument(metavar="ID")]

for command in (flash, bundle, emulate):
    node.command()(command)


@node.command("list")
def list_nodes(as_json: AsJson = False, limit: Limit = 1000, cursor: Cursor = None) -> None:
    """List the nodes, with their last heartbeat."""
    page = connect().nodes(limit=limit, cursor=cursor).page()
    headings = ("ID", "STATE", "FOR", "FIRMWARE", "WI-FI", "FREE HEAP", "NOTES")
    empty = "No nodes. `gateway node flash` makes one of a board, and `gateway node emulate` needs none."
    show_table(page, as_json, headings, map(_row, page["items"]), empty)


def _row(item: Node) -> tuple[object, ...]:
    beat = item["telemetry"]
    notes = {
        "emulated": item["emulated"],
        "SAFE MODE": beat and beat["safe_mode"],
        "an update was rolled back": beat and beat["rolled_back"],
        "someone is there": beat and beat["presence"],
        "blind allow": item["blind_allow"],
        f"quiet {item['quiet_hours']}": item["quiet_hours"],
    }
    return (
        item["id"],
        item["state"],
        ago(item["since"]),
        beat and beat["firmware"],
        beat and beat["rssi"] and f"{beat['rssi']} dBm",
        beat and beat["free_heap"] and f"{beat['free_heap'] // 1024} KiB",
        ", ".join(text for text, holds in notes.items() if holds),
    )


@node.command()
def identify(node_id: NodeId, as_json: AsJson = False) -> None:
    """Make a node blink for five seconds."""
    show(connect().command_node(node_id, "identify"), as_json, f"{node_id} blinks.")


@node.command()
def reboot(node_id: NodeId, as_json: AsJson = False) -> None:
    """Restart a node. This also ends safe mode."""
    show(connect().command_node(node_id, "reboot"), as_json, f"{node_id} restarts.")


@node.command()
def remove(node_id: NodeId, as_json: AsJson = False) -> None:
    """Revoke a node's login and key."""
    show(connect().remove_node(node_id), as_json, f"Removed {node_id}.")


@node.command("set")
def configure(
    node_id: NodeId,
    brightness: Annotated[int | None, typer.Option(help="1 to 100.")] = None,
    quiet_hours: Annotated[str | None, typer.Option(help="Such as 22:00-07:00, or off.")] = None,
    blind_allow: Annotated[bool | None, typer.Option(help="Let a node with no screen allow up to L3.")] = None,
    as_json: AsJson = False,
) -> None:
    """Change a node's settings, at once."""
    settings = {"brightness": brightness, "quiet_hours": quiet_hours, "blind_allow": blind_allow}
    item = connect().configure_node(node_id, **settings)
    quiet, blind = item["quiet_hours"] or "off", "on" if item["blind_allow"] else "off"
    show(item, as_json, f"brightness {item['brightness']}, quiet hours {quiet}, blind allow {blind}")


@node.command()
def logs(node_id: NodeId, as_json: AsJson = False, limit: Limit = 50, cursor: Cursor = None) -> None:
    """Print what a node has been through: connections, faults, crashes and refused presses."""
    page = connect().node_logs(node_id, limit=limit, cursor=cursor).page()
    show(page, as_json, "\n".join(map(_log_line, reversed(page["items"]))) or "Nothing yet.", more(page))


def _log_line(event: Event) -> str:
    facts = ", ".join(f"{name} {value}" for name, value in event["data"].items() if value is not None)
    text = event["data"].get("text", facts).strip().replace("\n", "\n    ")
    return f"{local_time(event['at'])}  {event['type'].partition('.')[2]}  {text}"


@node.command()
def update(
    node_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="Default: every node that is online.")] = None,
    source: Annotated[Path | None, typer.Option("--from", help="A changed copy of the firmware folder.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Even if the node runs this version.")] = False,
    as_json: AsJson = False,
) -> None:
    """Send new firmware over MQTT. A node goes back to the old one if the new one does not come online."""
    from gateway.nodes.release import read_sources

    outcomes = []
    gateway = connect()
    for item in [gateway.get_node(node_id)] if node_id else gateway.nodes():
        if not node_id and item["state"] != "online":
            note(f"{item['id']} is offline, and stays as it is")
            continue
        sources = read_sources(item["kind"], source) if source else None
        last: UpdateStep = {}
        for last in gateway.update_node(item["id"], sources, force=force):
            if "progress" in last:
                note(last["progress"])
        error = None if "done" in last else last.get("error", "the gateway stopped during the update")
        outcomes.append({"id": item["id"], "firmware": last.get("done"), "error": error})
    if not outcomes:
        raise Unavailable("no node is online; `gateway node list` shows them")
    if as_json:
        show({"items": outcomes, "next": None}, True)
    if errors := [outcome["error"] for outcome in outcomes if outcome["error"]]:
        raise AndonError("; ".join(errors))
