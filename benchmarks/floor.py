"""Runs the floor that the gateway is measured against: a bare app, a Mosquitto and a bare MicroPython subscriber."""

import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.calls import wait_until_healthy
from gateway.system import ports
from gateway.system.programs import MICROPYTHON, MOSQUITTO, locate
from hil.bench.waiting import until


def free_port() -> int:
    return ports.reserve("127.0.0.1", 0, "a benchmark", "")


@contextmanager
def running(command: Sequence[str | Path], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def mosquitto(folder: Path, port: int) -> Iterator[None]:
    """As the folder's mosquitto.conf describes it."""

    def listens() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with running([locate(MOSQUITTO), "-c", "mosquitto.conf"], cwd=folder, stderr=subprocess.DEVNULL):
        until(listens, "the broker")
        yield


class Floor:
    def __init__(self, folder: Path) -> None:
        self.folder, self.database = folder, folder / "floor.db"
        self.port, self._broker_port = free_port(), free_port()
        self.command = [sys.executable, "-m", "benchmarks.floor_app", str(self.database)]
        self.command += [str(self.port), str(self._broker_port)]

    @contextmanager
    def broker(self) -> Iterator[None]:
        lines = (f"listener {self._broker_port} 127.0.0.1", "allow_anonymous true", "set_tcp_nodelay true", "user root")
        (self.folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
        with mosquitto(self.folder, self._broker_port):
            yield

    @contextmanager
    def app(self) -> Iterator[subprocess.Popen[bytes]]:
        with self.broker(), running(self.command) as process:
            wait_until_healthy(self.port)
            yield process

    @contextmanager
    def node(self) -> Iterator[Iterator[bytes]]:
        """Gives a line for each message that it gets."""
        command = [str(locate(MICROPYTHON)), str(Path(__file__).with_name("floor_node.py")), str(self._broker_port)]
        with running(command, stdout=subprocess.PIPE) as process:
            assert process.stdout
            process.stdout.readline()
            yield process.stdout
