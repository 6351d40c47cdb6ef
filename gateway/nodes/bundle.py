"""Pairs a node, and lays out the files that its board gets."""

import json
import re
import ssl
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from gateway.client import Client
from gateway.nodes import release
from gateway.nodes.boards.hardware import Hardware, Kind
from gateway.replies import Broker
from host.base.errors import Invalid
from host.base.files import write_private
from host.desk.nodes import check_id

MAX_SSID_BYTES = 32
PASSWORD_LENGTHS = range(8, 65)
HOST_NAME = re.compile(r"[A-Za-z0-9_.-]{1,253}")


@dataclass(frozen=True)
class WifiLogin:
    ssid: str
    password: str = field(repr=False)

    def __post_init__(self) -> None:
        try:
            (self.ssid + self.password).encode()
        except UnicodeEncodeError:
            raise Invalid("the Wi-Fi name or password is not UTF-8; type it in a UTF-8 terminal") from None
        if not 1 <= len(self.ssid.encode()) <= MAX_SSID_BYTES:
            raise Invalid(f"a Wi-Fi name has 1 to {MAX_SSID_BYTES} bytes; check it")
        if self.password and len(self.password.encode()) not in PASSWORD_LENGTHS:
            raise Invalid("a Wi-Fi password has 8 to 64 characters, or none for an open network; check it")


@dataclass(frozen=True)
class NodePlan:
    """Everything about a node that is decided before it is paired."""

    kind: Kind
    hardware: Hardware
    wifi: WifiLogin
    broker_host: str
    node_id: str | None = None
    broker_port: int | None = None
    tls: bool = False
    test_channel: bool = False
    emulated: bool = False

    def __post_init__(self) -> None:
        if self.node_id is not None:
            check_id(self.kind, self.node_id)
        if not HOST_NAME.fullmatch(self.broker_host):
            raise Invalid(
                f"a node cannot find {self.broker_host[:60]!r}; give --broker-host a name or an IPv4 address, alone"
            )


def check_reach(plan: NodePlan, reach: Broker) -> None:
    if plan.tls and not reach["tls_port"]:
        raise Invalid("the broker has no TLS port; set `tls_port = 8883` under [mqtt] and restart the gateway")
    if (plan.tls or not reach["port"]) and not reach["ca_pem"]:
        raise Invalid("a node must be given its broker's authority; set `ca_file` under [mqtt] and restart the gateway")


def pair_and_write(gateway: Client, plan: NodePlan, folder: Path) -> str:
    """Return the node's id. The folder then holds its secrets."""
    reach = gateway.broker()
    check_reach(plan, reach)
    pixels = plan.hardware.pixels
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_private(folder / "node.json", "")  # pairing revokes the old key, so first see that the new can be kept
    except OSError as error:
        raise Invalid(f"cannot write to {folder} ({error.strerror}); name another folder") from None
    paired = gateway.pair_node(
        plan.kind,
        id=plan.node_id,
        emulated=plan.emulated,
        has_screen=plan.hardware.screen is not None,
        pixel_count=pixels.count if pixels else 1,
    )
    secure = plan.tls or not reach["port"]
    settings = {
        "id": paired["id"],
        "kind": plan.kind,
        "key": paired["key"],
        "wifi": vars(plan.wifi),
        "broker": {
            "host": plan.broker_host,
            "port": plan.broker_port or reach["tls_port" if secure else "port"],
            "password": paired["password"],
            "tls": {"name": reach["tls_name"], "today": datetime.now(UTC).timetuple()[:3]} if secure else None,
        },
        "hardware": plan.hardware.model_dump(),
        "test_channel": plan.test_channel,
    }
    write_private(folder / "node.json", json.dumps(settings, ensure_ascii=False, indent=1))
    if secure:
        first = str(reach["ca_pem"]).partition(ssl.PEM_HEADER)[2].partition(ssl.PEM_FOOTER)[0]
        (folder / "ca.der").write_bytes(ssl.PEM_cert_to_DER_cert(ssl.PEM_HEADER + first + ssl.PEM_FOOTER))
    for path, content in release.slot_files(release.read_sources(plan.kind)).items():
        (folder / "a" / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / "a" / path).write_bytes(content)
    (folder / "main.py").write_bytes((release.SOURCE / "launcher.py").read_bytes())
    return str(paired["id"])
