"""One scenario's desk: a real gateway and broker, a network that can fail, and a node with fresh firmware."""

import json
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gateway.client import Client, Json
from gateway.demo.scratch import ScratchGateway
from gateway.nodes import release
from gateway.nodes.boards.install import install
from gateway.nodes.bundle import NodePlan, pair_and_write
from hil.bench.emulated import EmulatedNode
from hil.bench.node import BenchNode, Log
from hil.bench.proxy import Proxy
from hil.bench.waiting import PATIENCE_S, until
from host.replies import desk as replies
from host.replies.desk import Telemetry
from host.store.catalogue import NODE_LOG, NODE_ONLINE
from host.store.event_types import EventType, P


@dataclass
class BenchDesk:
    gateway: ScratchGateway
    network: Proxy
    node: BenchNode
    plan: NodePlan
    folder: Path
    log: Log

    @property
    def api(self) -> Client:
        return self.gateway.client

    @property
    def id(self) -> str:
        return self.plan.kind

    @property
    def bundle(self) -> Path:
        return self.folder / "bundle"

    @property
    def secrets(self) -> Json:
        return dict(json.loads((self.bundle / "node.json").read_bytes()))

    def pair(self, **changes: Any) -> None:
        """Make a new bundle, from the plan with these changes."""
        shutil.rmtree(self.bundle, ignore_errors=True)
        pair_and_write(self.api, replace(self.plan, **changes), self.bundle)

    def install(self) -> None:
        install(self.node.cable(), self.bundle, lambda step: self.log(f"[flash] {step}\n"))

    def load(self) -> None:
        """Get the bundle running on a new node, by the cable only if there is no quicker way."""
        if isinstance(self.node, EmulatedNode):
            self.node.load(self.bundle)
        else:
            self.install()

    def status(self) -> replies.Node:
        return self.api.get_node(self.id)

    def telemetry(self) -> Json:
        return dict(self.status()["telemetry"] or {})

    def events(self, event_type: EventType[P]) -> list[P]:
        """The node's own, oldest first."""
        logged = reversed(self.api.node_logs(self.id))
        return [event["data"] for event in logged if event["type"] == event_type]

    def expect_state(self, state: str, timeout_s: float = PATIENCE_S) -> None:
        until(lambda: self.status()["state"] == state, f"{self.id} to be {state}", timeout_s)

    def expect_new_connection(self, earlier: int, timeout_s: float = PATIENCE_S) -> Telemetry:
        """Given how many it had made, return the telemetry with which it came back."""
        return until(lambda: self.events(NODE_ONLINE)[earlier:], f"{self.id} to connect again", timeout_s)[-1]

    def expect_log(self, text: str) -> None:
        until(
            lambda: any(text in note["text"] for note in self.events(NODE_LOG)),
            text,
            seen=lambda: self.events(NODE_LOG),
        )

    def ask(self, text: str, tool: str = "Bash", session: str = "one", **fields: Any) -> str:
        return self.api.ask("agent", session, tool, text, **fields)["id"]

    def state_of(self, ask_id: str, wait_s: float = 0) -> str:
        return self.api.get_ask(ask_id, wait_s)["state"]

    def outcome(self, ask_id: str) -> str:
        return self.state_of(ask_id, PATIENCE_S)

    def prove_alive(self) -> None:
        """A state goes down to the light, and a press comes back up."""
        ask = self.ask("ls still-here", session="proof")
        self.node.read("ls still-here")
        self.node.press("approve")
        assert self.outcome(ask) == "allowed"

    def firmware_with(self, path: str, addition: str) -> Path:
        """A copy of the firmware folder with code added to one file."""
        copy = self.folder / "firmware"
        shutil.copytree(release.SOURCE, copy, dirs_exist_ok=True)
        with (copy / path).open("a") as file:
            file.write(f"\n{addition}\n")
        return copy
