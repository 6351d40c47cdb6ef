"""Commands about more machines."""

import ipaddress
import re
import socket
import ssl
import sys
import time
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import typer

from gateway.cli.output import AsJson, Cursor, Limit, add_group, confirm, connect, note, show, show_table
from gateway.client import Client
from gateway.home import Home
from gateway.replies import Broker
from host.base.errors import Conflict, Invalid, NotFound
from host.base.files import write_private
from host.base.times import ago
from host.replies import reply_from
from host.replies.workers import Worker

commands = typer.Typer()
worker = add_group(commands, "worker", "More machines at the same desk.")
TLS_PORT = 8883
MAX_CERTIFICATE_BYTES = 32 * 1024


@worker.command()
def invite(
    name: Annotated[str, typer.Argument(help="What the desk calls that machine, such as laptop.")],
    owner: Annotated[bool, typer.Option("--owner", help="It may answer asks, start jobs and flash nodes.")] = False,
    broker: Annotated[
        str | None, typer.Option(metavar="URL", help="How it reaches the broker. Default: mqtts://HOSTNAME:8883.")
    ] = None,
    ca_file: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="The authority of your own broker's certificate.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Open the broker's TLS port without asking.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print an invitation for another machine. It holds secrets, and is good for one join within a day."""
    from gateway.config import check_broker_url
    from gateway.mqtt.workers.login import WorkerLogin
    from host.workers.service import WORKER_NAME

    if not re.fullmatch(WORKER_NAME, name):
        raise Invalid("a worker's name is a part of MQTT topics; use up to 40 of A-Z, a-z, 0-9, _, . and -")
    try:
        wanted = broker and check_broker_url(broker)
    except ValueError as error:
        raise Invalid(f"--broker: {error}") from None
    gateway = connect()
    reach = gateway.broker()
    if reach["managed"]:
        url, ca_pem = _managed_address(gateway, reach, wanted, yes)
    else:
        url, ca_pem = wanted or _own_address(reach), _read_authority(ca_file) if ca_file else reach["ca_pem"]
    invited = gateway.invite_worker(name, "owner" if owner else "agent")
    secrets = {"key": invited["key"], "password": invited["password"]}
    text = WorkerLogin(name=name, broker=url, ca_pem=ca_pem, is_pinned=reach["managed"], **secrets).invitation()
    if not reach["managed"]:
        note(f"The broker is yours. Install the login worker@{name} and its ACL there; `gateway broker` prints them.")
    note(f"On {name}, run `gateway worker join` and paste this. It will look for the broker at {url}.")
    show({**reply_from(Worker, invited), "broker": url, "invitation": text}, as_json, text)


@worker.command()
def join(
    file: Annotated[
        Path | None, typer.Argument(exists=True, dir_okay=False, help="The invitation; else it is read from stdin.")
    ] = None,
    folders: Annotated[
        list[Path] | None,
        typer.Option("--folder", exists=True, file_okay=False, help="Let jobs run in it; may be repeated."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make this machine a worker. `gateway serve` or `gateway service install` then runs it."""
    import asyncio

    from gateway import config
    from gateway.mqtt.workers.login import WorkerLogin
    from gateway.server.running import sole_use_of
    from gateway.workers.uplink import Uplink
    from memory.presence import was_made

    invited, home = WorkerLogin.from_invitation(_read_invitation(file)), Home.locate().create()
    with sole_use_of(home):
        login, settings = invited.with_own_key(home.secret(home.owner_token)), config.load(home.config)
        if home.worker_login.exists() and WorkerLogin.read(home.worker_login) != login:
            raise Conflict("this machine is a worker already; run `gateway worker leave` first")
        if not home.worker_login.exists() and (home.state_db.exists() or was_made(home.state_db)):
            raise Conflict(f"{home.root} is a gateway's home; set GATEWAY_HOME to a new folder")
        note(f"Looking for the gateway through {login.broker} ...")
        asyncio.run(Uplink(invited).join(login.key))
        write_private(home.worker_login, login.model_dump_json(indent=2))
        allowed = [*dict.fromkeys([*settings.worker.folders, *(str(each.absolute()) for each in folders or ())])]
        if folders:
            config.save_setting(home.config, "worker.folders", allowed)
    jobs = f"Jobs may run in {', '.join(allowed)}." if allowed else "It takes no jobs until [worker] folders names one."
    advice = "Next: `gateway setup` for its agents, and `gateway service install` or `gateway serve`."
    show(
        {"name": login.name, "folders": allowed}, as_json, f"This machine is the worker {login.name}. {jobs}\n{advice}"
    )


@worker.command()
def leave() -> None:
    """Stop being a worker. Its records move to `replaced/`, so that it can join again or become a gateway."""
    from gateway.server.running import sole_use_of
    from host.jobs.spool import running_job

    if not (home := Home.locate()).worker_login.exists():
        raise NotFound("this machine is no worker; to remove one, run `gateway worker revoke NAME` on the gateway")
    with sole_use_of(home):
        if job := running_job(home.jobs):
            raise Conflict(
                f"job {job} still runs here; let it end, or stop it by creating `cancel` in its attempt's folder"
            )
        (aside := home.replaced / time.strftime("worker-%Y%m%d-%H%M%S")).mkdir(mode=0o700, parents=True)
        for path in (*home.root.glob(f"{home.state_db.name}*"), home.jobs, home.worker_login):
            if path.exists():
                path.rename(aside / path.name)
    note(f"Its records are in {aside}. Its login stays valid until `gateway worker revoke` is run on the gateway.")


@worker.command("list")
def list_workers(as_json: AsJson = False, limit: Limit = 100, cursor: Cursor = None) -> None:
    """List the workers, with the agents and folders that each allows."""
    page = connect().workers(limit=limit, cursor=cursor).page()
    rows = (
        (w["name"], w["state"], ago(w["since"]), w["scope"], ", ".join(w["agents"]), ", ".join(w["folders"]))
        for w in page["items"]
    )
    headings = ("NAME", "STATE", "FOR", "SCOPE", "AGENTS", "FOLDERS")
    show_table(page, as_json, headings, rows, "No workers. `gateway worker invite NAME` adds one.")


@worker.command()
def revoke(name: str, as_json: AsJson = False) -> None:
    """End a worker's login. Its running jobs become stale, and its queued ones fail."""
    gateway = connect()
    is_managed = gateway.broker()["managed"]
    reply = gateway.revoke_worker(name)
    if not is_managed:
        note(f"The gateway ignores it from now on. Delete the login worker@{name} from your broker too.")
    show(reply, as_json, f"Revoked {name}.")


def _managed_address(gateway: Client, reach: Broker, wanted: str | None, yes: bool) -> tuple[str, str | None]:
    url = urlsplit(wanted or f"mqtts://{socket.gethostname()}")
    if url.scheme != "mqtts":
        raise Invalid("--broker: a worker reaches the gateway's own broker over TLS; write it as mqtts://HOST")
    bind = "127.0.0.1" if url.hostname in ("localhost", "127.0.0.1") else "0.0.0.0"
    if not reach["tls_port"] or (bind == "0.0.0.0" and ipaddress.ip_address(str(reach["tls_bind"])).is_loopback):
        port = reach["tls_port"] or url.port or TLS_PORT
        if not (yes or confirm(f"Serve MQTT over TLS on {bind}:{port} from now on? Logins stay required.")):
            raise Invalid("no other machine can reach the broker; add --yes, or set tls_port and tls_bind under [mqtt]")
        reach = gateway.open_tls(bind, port)
        note(f"The broker now serves TLS on {bind}:{port}; a firewall must let that port through.")
    return (url.geturl() if url.port else f"mqtts://{url.netloc}:{reach['tls_port']}"), reach["ca_pem"]


def _own_address(reach: Broker) -> str:
    if not reach["tls_port"]:
        raise Invalid(
            "the gateway reaches your broker without TLS; give its TLS address with --broker mqtts://HOST:8883"
        )
    return f"mqtts://{reach['host']}:{reach['tls_port']}"


def _read_authority(file: Path) -> str:
    with file.open(encoding="utf-8-sig", errors="replace") as opened:
        pem = opened.read(MAX_CERTIFICATE_BYTES)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=pem)
    except (ssl.SSLError, ValueError, TypeError):
        raise Invalid(
            f"--ca-file: {file} is no PEM certificate of up to 32 KiB; give your broker's authority"
        ) from None
    return pem


def _read_invitation(file: Path | None) -> str:
    from gateway.mqtt.workers.login import MAX_INVITATION_CHARS, PREFIX

    if file or not sys.stdin.isatty():
        with file.open("rb") if file else sys.stdin.buffer as opened:
            return opened.read(MAX_INVITATION_CHARS).decode(errors="replace")
    note("Paste the invitation:")
    text = ""
    while "." not in text.partition(PREFIX)[2] and len(text) < MAX_INVITATION_CHARS and (line := sys.stdin.readline()):
        text += line
    return text
