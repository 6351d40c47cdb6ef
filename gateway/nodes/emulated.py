"""An emulated board that is flashed as a node."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count

from filelock import FileLock, Timeout

from gateway.client import Client
from gateway.home import Home
from gateway.nodes.boards.cable import Progress
from gateway.nodes.boards.hardware import Hardware, Kind
from gateway.nodes.bundle import NodePlan, WifiLogin
from gateway.nodes.dashboard_preview import DashboardPreview
from gateway.nodes.emulator.board import EmulatedBoard
from gateway.nodes.emulator.wifi import PASSWORD, SSID
from gateway.nodes.flashing import flash, wait_until_online

EMULATED_WIFI = WifiLogin(SSID, PASSWORD)


@contextmanager
def emulated_node(
    gateway: Client, home: Home, kind: Kind, hardware: Hardware, progress: Progress
) -> Iterator[tuple[str, EmulatedBoard]]:
    """Run a node until the block ends. It takes the id of an earlier emulated one that is no longer running."""
    with ExitStack() as stack:
        node_id = _claim_id(gateway, home, kind, stack)
        # In the home, so that the secrets of a node that was killed lie nowhere else, and go with the next run.
        folder = home.root / "emulated" / node_id
        shutil.rmtree(folder, ignore_errors=True)
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        board = stack.enter_context(EmulatedBoard(folder, hardware))
        host = gateway.broker()["host"] or "127.0.0.1"
        flash(gateway, NodePlan(kind, hardware, EMULATED_WIFI, host, node_id, emulated=True), board.port, progress)
        wait_until_online(gateway, node_id, progress)
        stack.enter_context(closing(DashboardPreview(home, node_id, board)))
        yield node_id, board


def _claim_id(gateway: Client, home: Home, kind: Kind, stack: ExitStack) -> str:
    real = {node["id"] for node in gateway.nodes() if not node["emulated"]}
    for number in count(1):
        node_id = kind if number == 1 else f"{kind}-{number}"
        with suppress(Timeout):  # another emulator runs under this id
            if node_id not in real:
                stack.enter_context(FileLock(home.root / "emulated" / f"{node_id}.lock").acquire(blocking=False))
                break
    return node_id
