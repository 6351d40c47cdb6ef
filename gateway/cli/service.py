"""Commands about the gateway as a service."""

import os
from datetime import datetime
from fnmatch import fnmatch
from typing import Annotated, Any, Literal

import typer

from gateway.agents.registry import CLIS
from gateway.cli.app import build_app
from gateway.cli.output import AsJson, add_group, note, show
from gateway.home import Home
from gateway.ops.service import Service, installed, service_of, variables
from host.base.errors import NotFound
from host.base.times import ago, local_time

commands = typer.Typer()
service = add_group(commands, "service", "Keep the gateway running, under systemd or launchd.")
NOT_INSTALLED = "{home} has no service; `gateway service install` makes one"
# What an agent that works in the owner's shell may miss in a service.
AGENTS_VARIABLES = ("*_API_KEY", "*_AUTH_TOKEN", "*_BASE_URL", "HTTP*_PROXY")
LEVELS = ("debug", "info", "warning", "error", "critical")
COUNTS = {"repeats": "more like it were left out", "lost": "lines before it could not be written"}


@service.command()
def install(
    watchdog: Annotated[bool | None, typer.Option(help="Also run `gateway watchdog`. Default: as it is now.")] = None,
    linger: Annotated[
        bool, typer.Option("--linger", help="For a server: run from boot, with nobody logged in.")
    ] = False,
    env: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Give it this variable of your shell. Repeat for more.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Start the gateway now, at each login and after any crash. Run this again to change how, or its PATH."""
    from gateway.config import load

    home = Home.locate().create()
    config = load(home.config)
    secrets = [config.chat.telegram.token_env, *(route.secret_env for route in config.routes.values())]
    managed = service_of(home)
    watchdog = "watchdog" in managed.roles() if watchdog is None else watchdog
    note(f"Installing {managed.manager.unit('serve')}, and waiting for it to start ...")
    managed.install(watchdog=watchdog, linger=linger, needed=[*filter(None, secrets)], copied=env or ())
    _show_status(managed, as_json)
    left_out = sorted(os.environ.keys() - variables.read(home).keys())
    shapes = (*AGENTS_VARIABLES, *(cli.home.variable for cli in CLIS.values()))
    if useful := [name for name in left_out if any(fnmatch(name.upper(), shape) for shape in shapes)]:
        note(f"Its jobs do not get {', '.join(useful)} from this shell. If they need one, add --env NAME.")


@service.command()
def uninstall(as_json: AsJson = False) -> None:
    """Stop the service and remove it. The home stays, and running jobs go on."""
    managed = service_of(Home.locate())
    units = [managed.manager.unit(role) for role in managed.roles()]
    managed.uninstall()
    show({"removed": units}, as_json, f"Removed {' and '.join(units)}." if units else "No service was installed.")


@service.command()
def status(as_json: AsJson = False) -> None:
    """Say whether the service runs, and if not, why. Exits 3 unless it does."""
    units = _show_status(service_of(Home.locate()), as_json)
    if {unit["state"] for unit in units} != {"running"}:
        raise typer.Exit(3)


@service.command()
def start(as_json: AsJson = False) -> None:
    """Start a stopped service."""
    managed = _installed()
    managed.start(anew=False)
    _show_status(managed, as_json)


@service.command()
def restart(as_json: AsJson = False) -> None:
    """Restart the service. Running jobs go on."""
    managed = _installed()
    managed.start(anew=True)
    _show_status(managed, as_json)


@service.command()
def stop(as_json: AsJson = False) -> None:
    """Stop the service until `gateway service start` or the next login. Running jobs go on."""
    managed = _installed()
    managed.stop()
    _show_status(managed, as_json)


@service.command()
def logs(
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on printing new lines.")] = False,
    lines: Annotated[int, typer.Option("--lines", "-n", min=0, max=100_000, help="How many of the last.")] = 50,
    level: Annotated[Literal["debug", "info", "warning", "error"], typer.Option(help="The least to print.")] = "debug",
    watchdog: Annotated[bool, typer.Option("--watchdog", help="The watchdog's log instead.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON; with --follow, an object a line.")] = False,
) -> None:
    """Print the gateway's own log, however it was started. For past decisions, see `gateway log`."""
    from gateway.system import log_file
    from gateway.system.logs import path

    file = path(Home.locate(), "watchdog" if watchdog else "gateway")
    if not file.exists():
        note(f"Nothing is in {file} yet. If a service does not start, `gateway service status` says why.")
    entries = log_file.read(file, lines, LEVELS[LEVELS.index(level) :], follow=follow)
    if as_json and not follow:
        show({"items": [*entries], "next": None}, True)
        return
    for entry in entries:
        show(entry, as_json, _log_line(entry))


@service.command(hidden=True)
def run(role: Literal["serve", "watchdog"]) -> None:
    """What a unit runs: that command, with the variables of service.env."""
    with service_of(Home.locate()).running(role):
        build_app(role)([role], prog_name="gateway", standalone_mode=False)


def _log_line(entry: dict[str, Any]) -> str:
    """Further lines are indented, so that no text can pose as an entry."""
    counts = [f"({entry[name]} {words})" for name, words in COUNTS.items() if name in entry]
    text = "\n".join(filter(None, (" ".join([entry["message"], *counts]), entry.get("exc_info"))))
    at = local_time(datetime.fromisoformat(entry["time"]).timestamp())
    return f"{at}  {entry['level']:<7}  {text}".replace("\n", "\n    ")


def _installed() -> Service:
    home = Home.locate()
    if managed := installed(home):
        return managed
    raise NotFound(NOT_INSTALLED.format(home=home.root))


def _show_status(managed: Service, as_json: bool) -> list[dict[str, Any]]:
    facts = managed.status()
    units: list[dict[str, Any]] = facts["units"]
    lines = []
    for unit in units:
        more = (unit["pid"] and f"pid {unit['pid']}", unit["restarts"] and f"restarts: {unit['restarts']}")
        lines += [", ".join([f"{unit['unit']}: {unit['state']}", *filter(None, more)]), f"    {unit['file']}"]
        if failure := unit["failure"]:
            lines.append(f"    It failed {ago(failure['at'])} ago: {failure['cause']}")
    if units and facts["manager"] == "systemd" and not facts["lingers"]:
        lines.append("It runs only while you are logged in. On a server, install it with --linger.")
    show(facts, as_json, "\n".join(lines) or NOT_INSTALLED.format(home=facts["home"]))
    return units
