from typing import TYPE_CHECKING, Annotated

import typer

from gateway.cli.output import AsJson, Limit, connect, note, show, show_table
from gateway.home import Home
from gateway.text.written import SafeText, joined, phrase, written
from host.base.errors import Invalid
from host.base.times import ago, duration, local_time

if TYPE_CHECKING:
    from host.watchdog.incident import Incident

commands = typer.Typer()
incidents = typer.Typer()
commands.add_typer(incidents, name="incidents")
Number = Annotated[int, typer.Argument(min=1, max=10**15 - 1)]


@commands.command()
def watchdog(
    once: Annotated[bool, typer.Option("--once", help="Probe once, repair nothing; exit 1 unless healthy.")] = False,
    as_json: AsJson = False,
) -> None:
    """Watch the gateway, its broker, channels and disk, and your own checks, and repair what fails."""
    import asyncio

    from gateway.config import load
    from gateway.ops.watchdog.watch import look_once, watch
    from gateway.system import logs

    if as_json and not once:
        raise typer.BadParameter("only --once prints data; see also `gateway incidents --json`", param_hint="--json")
    home = Home.locate().create()
    config = load(home.config)
    if not once:
        logs.configure(home, config.logs, "watchdog")
        asyncio.run(watch(home, config))
        return
    readings = asyncio.run(look_once(home, config))
    items = [{"check": name, "level": each.level, "summary": each.summary} for name, each in readings.items()]
    rows = ((item["check"], item["level"] or "unknown", item["summary"]) for item in items)
    show_table({"items": items, "next": None}, as_json, ("Check", "Level", "Evidence"), rows, "")
    if any(item["level"] != "HEALTHY" for item in items):
        raise typer.Exit(1)


@incidents.callback(invoke_without_command=True)
def _incidents(context: typer.Context, limit: Limit = 100, cursor: int | None = None, as_json: AsJson = False) -> None:
    """List the watchdog's incidents, newest first. It reads their files, so it needs no gateway."""
    if not context.invoked_subcommand:
        list_incidents(limit, cursor, as_json)


@incidents.command("list")
def list_incidents(limit: Limit = 100, cursor: int | None = None, as_json: AsJson = False) -> None:
    """The same as `gateway incidents`."""
    from host.watchdog import files

    found, problems = files.read_all(Home.locate().incidents)
    note(*problems)
    older = [incident for incident in reversed(found) if cursor is None or incident.number < cursor]
    shown = older[:limit]
    page = {
        "items": [incident.public(with_evidence=False) for incident in shown],
        "next": str(shown[-1].number) if len(older) > limit else None,
    }
    rows = ((i.number, i.check, i.state, i.level, local_time(i.opened_at), _length(i), i.summary) for i in shown)
    show_table(page, as_json, ("#", "Check", "State", "Level", "Opened", "For", "Summary"), rows, "No incidents.")


@incidents.command("show")
def show_incident(number: Number, as_json: AsJson = False) -> None:
    """Print an incident's timeline, its evidence and what an agent made of it."""
    from host.watchdog import files

    incident = files.read(Home.locate().incidents, number)
    lines = [f"Incident {number}, {incident.check}: {incident.state}, {incident.level} for {_length(incident)}", ""]
    lines += [SafeText(f"{local_time(entry['at'])}  {phrase(entry['text'])}") for entry in incident.timeline]
    runs = {"analysis": incident.analysis, "repair": incident.agent_repair}
    said = {f"{what} by {run['agent']}": run["text"] for what, run in runs.items() if run and run["text"]}
    for name, text in (incident.evidence | said).items():
        lines += ["", f"{name}:", written(text.strip("\n"), "  ")]
    show(incident.public(), as_json, joined(lines))


@incidents.command("ack")
def acknowledge(number: Number, as_json: AsJson = False) -> None:
    """Mark an incident as seen, which takes it off node02 until it gets worse."""
    if Home.locate().worker_login.exists():  # the number would be taken for that of one of the gateway's
        raise Invalid("a worker's incidents show on no node; mark one of the gateway's in the dashboard, or there")
    incident = connect().acknowledge_incident(number)
    show(incident, as_json, f"Marked incident {number} as seen.")


def _length(incident: "Incident") -> str:
    return ago(incident.opened_at) if incident.closed_at is None else duration(incident.closed_at - incident.opened_at)
