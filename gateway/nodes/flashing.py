"""Flashes a board, pairs it and waits until it is online. An emulator's pty is flashed the same way."""

import base64
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from gateway.client import Client
from gateway.mqtt.access import hash_password
from gateway.nodes.boards.cable import Progress
from gateway.nodes.boards.install import install, interrupt
from gateway.nodes.bundle import NodePlan, pair_and_write
from gateway.replies import Broker
from host.base.errors import Unavailable
from host.replies.desk import Node

ONLINE_TIMEOUT_S = 60


def flash(gateway: Client, plan: NodePlan, port: str, progress: Progress) -> str:
    """Return the node's id."""
    with TemporaryDirectory(prefix="andon-bundle-") as folder:
        known = {node["id"] for node in gateway.nodes()}
        if plan.node_id in known and not plan.emulated:
            interrupt(port)  # pairing revokes the old key, which a board that cannot be reached still needs
        node_id = pair_and_write(gateway, plan, Path(folder))
        progress(f"Paired as {node_id}")
        try:
            install(port, Path(folder), progress)
        except BaseException:
            if node_id not in known:
                gateway.remove_node(node_id)
            raise
    announce_login(gateway, node_id, progress)
    return node_id


def recognise(gateway: Client, kind: str, settings: dict[str, Any]) -> Node | None:
    """The node that a board's settings belong to, unless its id has since gone to another board."""
    for node in gateway.nodes():
        if (node["id"], node["kind"], node["emulated"]) == (settings.get("id"), kind, False):
            hashed = _login(gateway.broker(), node["id"]).partition(":")[2]
            salt = base64.b64decode(hashed.split("$")[3])
            is_current = hash_password(settings.get("broker", {}).get("password", ""), salt) == hashed
            # A reflash that was cut short leaves the board with a revoked password, and its node offline.
            return node if is_current or node["state"] != "online" else None
    return None


def _login(broker: Broker, node_id: str) -> str:
    return str(next(line for line in broker["password_file"].splitlines() if line.startswith(f"{node_id}:")))


def announce_login(gateway: Client, node_id: str, progress: Progress) -> None:
    """On the owner's own broker, only the owner can let a new node in."""
    broker = gateway.broker()
    if not broker["managed"]:
        progress(f"Put this line into your broker's password file, and reload it:\n{_login(broker, node_id)}")


def wait_until_online(gateway: Client, node_id: str, progress: Progress) -> None:
    progress(f"Waiting for {node_id} to come online")
    deadline = time.monotonic() + ONLINE_TIMEOUT_S
    while gateway.get_node(node_id)["state"] != "online":
        if time.monotonic() > deadline:
            raise Unavailable(
                f"{node_id} is flashed but not online after {ONLINE_TIMEOUT_S} s; its screen, or `mpremote repl`,"
                " says why. Check the Wi-Fi password (2.4 GHz only), --broker-host and this machine's firewall"
            )
        time.sleep(0.1)
