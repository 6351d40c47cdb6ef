"""The commands that make a node of a board."""

import ipaddress
import os
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from gateway.cli.output import AsJson, confirm, connect, note, show
from gateway.cli.work import across_restarts
from gateway.client import Client
from host.base.errors import Invalid, Unavailable

if TYPE_CHECKING:
    from gateway.nodes.boards.hardware import Hardware
    from gateway.nodes.bundle import NodePlan, WifiLogin

PASSWORD_VARIABLE = "ANDON_WIFI_PASSWORD"

Kind = Annotated[
    Literal["node01", "node02"],
    typer.Argument(metavar="node01|node02", help="node01 is the console, node02 the sentry."),
]
Board = Annotated[
    str | None, typer.Option(help="devkitc-1-v1.1 (default), devkitc-1-v1.0, s3-zero, atoms3-lite or xiao.")
]
Bare = Annotated[bool, typer.Option("--bare", help="Nothing is wired: use the onboard light and button.")]
Pins = Annotated[list[str] | None, typer.Option("--pin", help="Such as approve=7 or buzzer=none. Repeatable.")]
NodeId = Annotated[str | None, typer.Option("--id", help="Such as node01-desk. Default: its old one, or the next.")]
Ssid = Annotated[str | None, typer.Option(help=f"The Wi-Fi name. Its password is asked for, or ${PASSWORD_VARIABLE}.")]
BrokerHost = Annotated[str | None, typer.Option(help="How the node finds the broker. Default: HOSTNAME.local.")]
BrokerPort = Annotated[int | None, typer.Option(min=1, max=65535, help="If it is not the broker's own.")]
Tls = Annotated[bool | None, typer.Option(help="Encrypt the link. Needs [mqtt] tls_port.")]
TestChannel = Annotated[bool, typer.Option("--test-channel", help="For a test bench: USB may press the buttons.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Open the broker to the network without asking.")]


def hardware_of(kind: Literal["node01", "node02"], board: str | None, bare: bool, pins: list[str] | None) -> "Hardware":
    from gateway.nodes.boards.hardware import DEFAULT_BOARD, resolve

    return resolve(kind, board or DEFAULT_BOARD, bare=bare, overrides=pins or ())


def flash(
    kind: Kind,
    port: Annotated[str | None, typer.Option(help="Default: the one ESP32-S3 on USB.")] = None,
    board: Board = None,
    bare: Bare = False,
    pins: Pins = None,
    image: Annotated[Path | None, typer.Option(help="First erase the board and write this MicroPython .bin.")] = None,
    node_id: NodeId = None,
    ssid: Ssid = None,
    broker_host: BrokerHost = None,
    broker_port: BrokerPort = None,
    tls: Tls = None,
    blind_allow: Annotated[bool | None, typer.Option(help="Let a console with no screen allow up to L3.")] = None,
    test_channel: TestChannel = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Pair a board on USB, copy the firmware to it, and wait until it is online.

    A board that is a node already keeps its id, wiring, Wi-Fi, broker host and TLS, unless options change them.
    """
    from gateway.nodes import flashing
    from gateway.nodes.boards.hardware import Hardware
    from gateway.nodes.boards.image import check_image, write_image
    from gateway.nodes.boards.install import read_settings
    from gateway.nodes.boards.usb import find_board
    from gateway.nodes.bundle import NodePlan

    hardware = hardware_of(kind, board, bare, pins)
    if image:
        check_image(image)
    gateway = connect()
    port = port or find_board()
    note(f"Looking at the board on {port}")
    earlier = {} if image else read_settings(port) or {}
    if earlier.get("kind") == kind and not (board or bare or pins):
        with suppress(ValueError):  # settings that were edited by hand
            hardware = Hardware.model_validate(earlier.get("hardware"))
    if before := flashing.recognise(gateway, kind, earlier):
        old = earlier.get("broker", {})
        node_id, broker_host = node_id or before["id"], broker_host or old.get("host")
        tls = bool(old.get("tls")) if tls is None else tls
    wifi, host = _ask_for_wifi(ssid, earlier), broker_host or _default_host(gateway)
    plan = NodePlan(kind, hardware, wifi, host, node_id, broker_port, bool(tls), test_channel)
    _let_in(gateway, plan, yes)
    was_asked = before and before["id"] == node_id and not before["has_screen"]
    if kind == "node01" and not hardware.screen and blind_allow is None and not was_asked:
        blind_allow = confirm(
            "With no screen, this node only denies. Let a hold allow a request unseen"
            " (up to L3, and only while it is the only one open)?"
        )
    if image:
        port = write_image(port, image, note)
    node_id = flashing.flash(gateway, plan, port, note)
    gateway.configure_node(node_id, blind_allow=blind_allow)
    flashing.wait_until_online(gateway, node_id, note)
    show(gateway.get_node(node_id), as_json, f"{node_id} is online. The cable can go.")


def bundle(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    kind: Kind = "node01",
    board: Board = None,
    bare: Bare = False,
    pins: Pins = None,
    node_id: NodeId = None,
    ssid: Ssid = None,
    broker_host: BrokerHost = None,
    tls: Tls = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Pair a node and write its files to a folder, to be copied with plain mpremote."""
    from gateway.nodes.bundle import NodePlan, pair_and_write
    from gateway.nodes.flashing import announce_login

    hardware = hardware_of(kind, board, bare, pins)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Invalid(f"{folder} is not an empty folder; name a new one")
    gateway = connect()
    wifi, host = _ask_for_wifi(ssid, {}), broker_host or _default_host(gateway)
    plan = NodePlan(kind, hardware, wifi, host, node_id, tls=bool(tls))
    _let_in(gateway, plan, yes)
    node_id = pair_and_write(gateway, plan, folder)
    announce_login(gateway, node_id, note)
    text = (
        f"The files of {node_id} are in {folder}. They hold its key and the Wi-Fi password: delete them after copying."
    )
    show({"id": node_id, "folder": str(folder)}, as_json, text)


def _ask_for_wifi(ssid: str | None, earlier: dict[str, Any]) -> "WifiLogin":
    from gateway.nodes.bundle import WifiLogin

    old = earlier.get("wifi", {})
    password = os.environ.get(PASSWORD_VARIABLE)
    if not sys.stdin.isatty():
        ssid = ssid or old.get("ssid")
        password = old["password"] if password is None and ssid and ssid == old.get("ssid") else password
        if ssid is None or password is None:
            raise Invalid(f"there is no terminal to ask for Wi-Fi; give --ssid, and set {PASSWORD_VARIABLE}")
    ssid = ssid or typer.prompt("Wi-Fi name (2.4 GHz)", default=old.get("ssid"), err=True)
    if password is None:
        kept = old.get("password", "") if ssid == old.get("ssid") else ""
        question = f"Wi-Fi password (Enter for {'the one that the board has' if kept else 'an open network'})"
        password = typer.prompt(question, default=kept, show_default=False, hide_input=True, err=True)
    return WifiLogin(ssid, password)


def _default_host(gateway: Client) -> str:
    host: str | None = gateway.broker()["host"]
    if not host or host in ("localhost", "127.0.0.1"):
        host = f"{socket.gethostname().partition('.')[0]}.local"
    note(f"The node will look for the broker at {host}; --broker-host names another address")
    return host


def _let_in(gateway: Client, plan: "NodePlan", yes: bool) -> None:
    """See that the broker listens where the node will look for it."""
    from gateway.nodes.bundle import check_reach

    reach = gateway.broker()
    check_reach(plan, reach)
    listens_on = reach["tls_bind" if plan.tls else "bind"]
    if reach["managed"] and listens_on != "0.0.0.0" and plan.broker_host not in (listens_on, "127.0.0.1", "localhost"):
        bind = _bind_for(plan.broker_host)
        problem = f"the broker listens only on {listens_on}, where no board can reach it"
        if not (yes or confirm(f"{problem.capitalize()}. Listen on {bind} from now on? Logins stay required.")):
            raise Invalid(f'{problem}; add --yes, or set bind = "{bind}" under [mqtt] and restart the gateway')
        try:
            if plan.tls and reach["tls_port"]:
                gateway.open_tls(bind, reach["tls_port"])
            else:
                gateway.bind_broker(bind)
        except Unavailable:  # on a worker, the answer would have come through the broker that was restarted
            now = across_restarts(lambda again: again.broker(), "Then run this again.")
            if now["tls_bind" if plan.tls else "bind"] != bind:
                raise
        note(f"The broker now listens on {bind}")


def _bind_for(host: str) -> str:
    """A name may come to mean another address, and so may any address that DHCP gave."""
    try:
        return host if ipaddress.IPv4Address(host).is_loopback else "0.0.0.0"
    except ValueError:
        return "0.0.0.0"
