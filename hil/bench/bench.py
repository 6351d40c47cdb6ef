"""Sets up a desk on whatever the bench has: emulated boards, or those of a bench file."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gateway.demo.scratch import ScratchGateway
from gateway.nodes.boards.hardware import Hardware, Kind, resolve
from gateway.nodes.bundle import NodePlan
from gateway.nodes.emulator.board import EmulatedBoard
from hil.bench.desk import BenchDesk
from hil.bench.emulated import EmulatedNode
from hil.bench.node import BenchNode, Capability, Log
from hil.bench.person import PersonNode
from hil.bench.proxy import Proxy
from hil.bench.serial_node import SerialNode
from hil.bench.settings import EMULATOR, BenchSettings, BoardSettings


@dataclass(frozen=True)
class Bench:
    settings: BenchSettings
    # Without the serial back end, a node is worked through its emulated pins.
    back_end: Literal["serial", "emulator"] = "serial"

    def nature(self, kind: Kind) -> str:
        """What a report must say of a node, so that no emulated run passes for one on a board."""
        port = self.settings.nodes[kind].port
        return "emulated" if port == EMULATOR or Path(port).resolve().is_relative_to("/dev/pts") else "hardware"

    def lacks(self, kind: Kind, needs: Collection[Capability], bare: bool = False) -> list[str]:
        if self.back_end == "emulator":
            return sorted(set(needs) - EmulatedNode.capabilities)
        if kind not in self.settings.nodes:
            return [kind]
        hardware = self._hardware(kind, bare)
        wired = {"screen": hardware.screen, "presence": hardware.presence}
        offered = (PersonNode if self.settings.nodes[kind].control == "person" else SerialNode).capabilities
        return sorted(need for need in needs if need not in offered or wired.get(need, True) is None)

    @contextmanager
    def desk(
        self,
        gateway: ScratchGateway,
        folder: Path,
        log: Log,
        kind: Kind,
        *,
        bare: bool = False,
        tls: bool = False,
        ticks_start_ms: int = 0,
    ) -> Iterator[BenchDesk]:
        """The node is paired, and not yet flashed."""
        hardware, address = self._hardware(kind, bare), str(self.settings.address)
        with ExitStack() as stack:
            broker = gateway.client.broker()
            network = stack.enter_context(closing(Proxy(address, broker["tls_port" if tls else "port"] or 0)))
            node = self._node(stack, folder, log, kind, hardware, ticks_start_ms)
            plan = NodePlan(
                kind,
                hardware,
                self.settings.wifi(),
                address,
                node_id=kind,
                broker_port=network.port,
                tls=tls,
                test_channel=isinstance(node, SerialNode),
                emulated=self.nature(kind) == "emulated",
            )
            desk = BenchDesk(gateway, network, node, plan, folder, log)
            desk.pair()
            yield desk

    def _hardware(self, kind: Kind, bare: bool) -> Hardware:
        board = self.settings.nodes[kind]
        return resolve(kind, board.board, bare=bare, overrides=() if bare else board.pins)

    def _node(
        self, stack: ExitStack, folder: Path, log: Log, kind: Kind, hardware: Hardware, ticks_start_ms: int
    ) -> BenchNode:
        if self.back_end == "emulator":
            node = EmulatedNode(folder / "flash", hardware, ticks_start_ms=ticks_start_ms, on_console=log)
            return stack.enter_context(node)
        port = self.settings.nodes[kind].port
        if port == EMULATOR:
            port = stack.enter_context(EmulatedBoard(folder / "flash", hardware)).port
        if self.settings.nodes[kind].control == "person":
            return PersonNode(port, log)
        return stack.enter_context(closing(SerialNode(port, log)))


def emulated_bench(*console_pins: str) -> Bench:
    console, sentry = BoardSettings(port=EMULATOR, pins=console_pins), BoardSettings(port=EMULATOR)
    return Bench(BenchSettings(nodes={"node01": console, "node02": sentry}), "emulator")
