"""A real `gateway serve` in a throwaway home on free ports, for the demo, the bench and the tests."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, BinaryIO, Self

import psutil
import tomlkit

from gateway.client import Client
from gateway.home import Home
from gateway.mqtt.mosquitto import end_orphan
from gateway.system.programs import MOSQUITTO, locate
from host.base.errors import Unavailable
from host.base.files import write_private

START_TIMEOUT_S = 90
GATEWAY = (sys.executable, "-m", "gateway")
PORTS = ("api_port", "webhook_port", "mqtt_port")


class ScratchGateway:
    """Keeps its ports across restarts.

    Unless its config says so, it does not look for this machine's agents, notify its desktop or use an embedding model.
    """

    client: Client

    def __init__(self, folder: Path, config: str = "") -> None:
        self.home = Home(folder)
        self.log = folder / "serve.log"
        self.environment = os.environ | {"GATEWAY_HOME": str(folder)}
        # What `start` runs. A wrapper such as `prlimit` may go in front of it.
        self.command: tuple[str, ...] = GATEWAY
        self._held = ExitStack()
        self.runtime: dict[str, Any] = {name: self.hold_port() for name in PORTS}
        self.process: subprocess.Popen[bytes] | None = None
        self.home.create()
        self.configure(config)

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        with self._held:
            self.stop()
            end_orphan(self.home.broker)

    def hold_port(self, port: int = 0) -> int:
        """Keep a port, by default a free one, from being given to some connection while the gateway is down.

        Only Linux lets a listener share a port in this way. Elsewhere nothing is held, and the gateway picks its own.
        """
        if sys.platform != "linux":
            return port
        holder = self._held.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", port))
        return int(holder.getsockname()[1])

    def configure(self, config: str) -> None:
        """A running gateway follows within two seconds, or at `client.reload()`."""
        document = tomlkit.parse(config).unwrap()
        document.setdefault("sessions", {}).setdefault("discover", False)
        document.setdefault("desk", {}).setdefault("notifications", False)
        document.setdefault("memory", {}).setdefault("model", "")
        write_private(self.home.config, tomlkit.dumps(document))

    def start(self) -> None:
        locate(MOSQUITTO)  # a first download should show its progress here, not in the log
        flags = [f"--{name.replace('_', '-')}={self.runtime[name]}" for name in PORTS]
        with self.log.open("ab") as log:
            self.process = self.launch(["serve", *flags], log)
        deadline = time.monotonic() + START_TIMEOUT_S
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(Unavailable):
                if (runtime := self.home.read_runtime())["pid"] == self.process.pid:
                    self.runtime, self.client = self.runtime | runtime, Client(home=self.home)
                    self.client.health()
                    return
            time.sleep(0.01)
        raise Unavailable(f"the gateway did not start: {self.log.read_text()[-2000:]}")

    def launch(self, arguments: list[str], log: BinaryIO) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [*self.command, *arguments], env=self.environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int | None:
        """Return its exit status."""
        if not self.process:
            return None
        with suppress(AttributeError):
            self.client.close()
        self.process.send_signal(how)
        self.process.send_signal(signal.SIGCONT)
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()
            self.process.wait()

    def broker_process(self) -> psutil.Process:
        return psutil.Process(int((self.home.broker / "pid").read_text()))

    def run(self, *arguments: str, stdin: str = "", cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
        """Run a `gateway` command against this home."""
        return subprocess.run(
            [*GATEWAY, *arguments],
            env=self.environment,
            input=stdin,
            cwd=cwd,
            capture_output=True,
            text=True,
            timeout=150,
        )

    def spawn(self, *arguments: str) -> subprocess.Popen[str]:
        """Start a `gateway` command with pipes for its input and output. The caller ends it."""
        return subprocess.Popen(
            [*GATEWAY, *arguments], env=self.environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
