"""Checks an installation from the outside, so that it also works when the gateway does not."""

import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gateway import config
from gateway.agents.registry import CLIS
from gateway.agents.setup import diagnosis
from gateway.client import Client
from gateway.home import Home
from gateway.ops.watchdog.gateway_process import holder
from gateway.replies import ConfigState, Diagnostics
from gateway.server import stores
from gateway.system import ports
from host.base.errors import AndonError, Unavailable
from host.jobs.offers import qualified, worker_of
from host.replies.chat import Channel
from host.replies.desk import Node
from host.replies.workers import Worker
from host.watchdog import files as incident_files
from host.watchdog.agents import check_agent
from memory import presence


@dataclass(frozen=True)
class Finding:
    subject: str
    status: Literal["ok", "warning", "failed"]
    detail: str
    next_step: str | None = None


def _failed(subject: str, problem: str, usual_fix: str = "") -> Finding:
    """A problem is worded as its cause, a semicolon, and its fix."""
    cause, _, fix = problem.partition("; ")
    return Finding(subject, "failed", cause, fix or usual_fix)


def examine(home: Home, user_home: Path) -> Iterator[Finding]:
    settings = None
    try:
        settings = config.read_if_present(home.config)
        yield Finding("config", "ok", str(home.config))
    except AndonError as error:
        yield Finding("config", "failed", str(error), "correct the file")
    for path, scripts in stores.migrations(home).items():
        yield from _database(path, len(scripts))

    heard_from = None
    if home.worker_login.exists():
        yield from _worker(home)
    else:
        heard_from = yield from _gateway(home, settings)
    yield from _watchdog(home, settings or config.Config())
    projects = [Path.cwd(), *(_projects(home) if heard_from is not None else ())]
    for check in diagnosis.checks(user_home, home.root):
        if check.installed or check.configured:
            yield _agent(check, heard_from)
        if check.configured and not check.problem:
            for obstacle in diagnosis.status_line_obstacles(CLIS[check.agent], user_home, home.root, projects):
                yield Finding(f"{check.agent}'s status line", "warning", *obstacle)
        if check.configured and (heard_from is not None or (home.worker_login.exists() and home.runtime.exists())):
            for live in CLIS[check.agent].live_checks(str(home.root)):
                yield Finding(live.subject, "warning" if live.fix else "ok", live.detail, live.fix)


def _gateway(home: Home, settings: config.Config | None) -> Generator[Finding, None, dict[str, float] | None]:
    """Returns when each agent was last heard from, if the gateway answers."""
    try:
        with Client(home=home) as gateway:
            diagnostics, nodes = gateway.diagnostics(), gateway.nodes()
            channels = gateway.chat()["channels"]
            workers = gateway.workers()
    except Unavailable as error:
        yield Finding("gateway", "failed", str(error).partition("; ")[0], "run `gateway serve`")
        yield from _free_ports(settings or config.Config())
        return None
    except AndonError:
        cause = f"{home.owner_token} is not the token that the gateway started with"
        yield Finding("token", "failed", cause, "restart `gateway serve`")
        return None
    yield from _reloading(diagnostics["config"], is_readable=settings is not None)
    yield from _running(home, diagnostics, channels)
    yield from map(_channel, channels)
    yield from _workers(workers, settings or config.Config())
    yield from map(_node, nodes)
    if not nodes:
        yield Finding("nodes", "warning", "none is paired", "`gateway node flash node01`, or `gateway node emulate`")
    return dict(diagnostics["heard_from"])


def _projects(home: Home) -> set[Path]:
    """Those in which sessions are open."""
    with suppress(AndonError), Client(home=home) as gateway:
        return {Path(root) for session in gateway.sessions() if (root := session["project_root"])}
    return set()


def _workers(workers: list[Worker], settings: config.Config) -> Iterator[Finding]:
    steps = {"invited": "run `gateway worker join` there", "offline": "run `gateway doctor` there, unless it is asleep"}
    for worker in workers:
        step = steps.get(worker["state"])
        yield Finding(worker["name"], "warning" if step else "ok", f"a worker, {worker['state']}", step)
    offered = {qualified(agent, worker["name"]) for worker in workers for agent in worker["agents"]}
    for name, route in settings.routes.items():
        if worker_of(route.agent or "") and route.agent not in offered:
            yield Finding(f"route {name}", "failed", f"no worker offers {route.agent}", "see `gateway agents`")


def _worker(home: Home) -> Iterator[Finding]:
    """The broker, the channels and the nodes are for the doctor on the gateway's machine."""
    try:
        with Client(home=home) as worker:
            problems = worker.health()["problems"]
    except AndonError as error:
        yield Finding("worker", "failed", str(error).partition("; ")[0], "run `gateway serve`")
        return
    for problem in problems:
        yield _failed("worker", problem, "run `gateway doctor` on the gateway's machine")
    if not problems:
        yield Finding("worker", "ok", "connected to its gateway")


def _database(path: Path, newest_format: int) -> Iterator[Finding]:
    try:
        problem = stores.examine(path, newest_format)
    except Unavailable as error:
        problem = str(error)
    if problem:
        yield _failed(path.name, problem)
    elif presence.has_content(path):
        yield Finding(path.name, "ok", "intact")


def _free_ports(settings: config.Config) -> Iterator[Finding]:
    listeners = [("API", settings.api, "--api-port"), ("webhooks", settings.webhooks, "--webhook-port")]
    for purpose, listener, flag in listeners + ([] if settings.mqtt.url else [("MQTT", settings.mqtt, "--mqtt-port")]):
        try:
            ports.reserve(str(listener.bind), listener.port, purpose, flag)
            yield Finding("ports", "ok", f"{listener.port} ({purpose}) is free")
        except AndonError as error:
            yield _failed("ports", str(error))


def _reloading(in_force: ConfigState, *, is_readable: bool) -> Iterator[Finding]:
    if not is_readable:
        yield Finding("gateway", "warning", "the last edit is not in force, and the old settings run on")
    elif in_force["problem"]:
        yield _failed("config", in_force["problem"], "correct the file")
    if waiting := ", ".join(in_force["needs_restart"]):
        yield Finding("config", "warning", f"changed, and not in force: {waiting}", "restart `gateway serve`")


def _running(home: Home, diagnostics: Diagnostics, channels: list[Channel]) -> Iterator[Finding]:
    runtime, broker = home.read_runtime(), diagnostics["broker"]
    yield Finding("gateway", "ok", f"API on port {runtime['api_port']}, webhooks on {runtime['webhook_port']}")
    if broker["problem"]:
        fix = f"see {home.broker / 'mosquitto.log'}; a broker of your own needs the logins of `gateway broker`"
        yield Finding("broker", "failed", broker["problem"], fix)
    else:
        yield Finding("broker", "ok", f"connected to {broker['address']}")
    of_a_channel = tuple(f"{channel['name']}: " for channel in channels)
    told = (broker["problem"], diagnostics["config"]["problem"])
    # Those of the commons have been examined already. Some damage to state.db only the gateway may have met.
    of_the_commons = (f"{home.memory_db} is ", f"{home.team_db} is ")
    for problem in diagnostics["problems"]:
        if problem not in told and not problem.startswith((*of_a_channel, *of_the_commons)):
            yield _failed("gateway", problem, "see the output of `gateway serve`")
    if dropped := diagnostics["dropped_messages"]:
        counts = ", ".join(f"{count} {reason}" for reason, count in dropped.items())
        yield Finding("broker", "warning", f"dropped messages: {counts}", "if they go on rising, find their sender")


def _watchdog(home: Home, settings: config.Config) -> Iterator[Finding]:
    try:
        check_agent(settings.watchdog, settings.agents)
    except AndonError as error:
        yield _failed("config", str(error))
    incidents, problems = incident_files.read_all(home.incidents)
    if watchdog := holder(home.watchdog_lock, "watchdog"):
        yield Finding("watchdog", "ok", f"running as pid {watchdog.pid}")
    elif home.incidents.exists():
        yield Finding("watchdog", "warning", "it has run here, and does not now", "run `gateway watchdog`")
    for problem in problems:
        cause, _, fix = problem.rpartition("; ")
        yield Finding("watchdog", "warning", cause, fix)
    for incident in (incident for incident in incidents if incident.state == "open"):
        status: Literal["warning", "failed"] = "failed" if incident.level == "DOWN" else "warning"
        next_step = f"`gateway incidents show {incident.number}`"
        yield Finding(f"incident {incident.number}", status, incident.summary, next_step)


def _channel(channel: Channel) -> Finding:
    name = channel["name"]
    if channel["problem"]:
        return _failed(name, channel["problem"], "the gateway keeps trying")
    if channel["state"] != "ok":
        return Finding(name, "warning", "not connected yet", "run `gateway doctor` again in a minute")
    if not channel["owner"]:
        return Finding(name, "warning", "it has no owner", "write to the bot, then `gateway chat approve CODE --owner`")
    if channel["waiting"]:
        return Finding(name, "warning", f"messages waiting for the user: {channel['waiting']}", "send /more to the bot")
    if channel["failed"]:
        return Finding(name, "warning", f"messages refused in a day: {channel['failed']}", "see `gateway chat outbox`")
    return Finding(name, "ok", "connected")


def _node(node: Node) -> Finding:
    name, beat = node["id"], node["telemetry"]
    if not beat and node["emulated"]:
        return Finding(name, "warning", "emulated, and not running", f"`gateway node emulate {node['kind']}`")
    if not beat:
        return Finding(name, "failed", "offline", f"check its power and Wi-Fi, or `gateway node remove {name}`")
    if beat["safe_mode"]:
        return Finding(name, "failed", "in safe mode", f"`gateway node logs {name}`, then `gateway node update {name}`")
    return Finding(name, "ok", f"online, firmware {beat['firmware']}")


def _agent(check: diagnosis.SetupCheck, heard_from: dict[str, float] | None) -> Finding:
    if check.problem:
        return Finding(check.agent, "failed", check.problem, check.fix)
    if heard_from is None:
        return Finding(check.agent, "ok", "configured")
    if check.agent not in heard_from:
        return Finding(check.agent, "warning", "configured, but never heard from", check.if_silent)
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(heard_from[check.agent]))
    return Finding(check.agent, "ok", f"configured, and heard from at {when}")
