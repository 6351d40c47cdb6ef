"""Mosquitto as a supervised child."""

import asyncio
import logging
import os
import signal
import subprocess
from contextlib import suppress
from ipaddress import IPv4Address
from pathlib import Path

import psutil

from gateway.config import LOOPBACK, MqttSettings
from gateway.mqtt.access import Access
from gateway.system import ports
from gateway.system.programs import MOSQUITTO, locate
from host.base.errors import Unavailable
from host.base.files import write_private

MAX_PACKET_BYTES = 1024 * 1024
MAX_LOG_BYTES = 4 * 1024 * 1024
START_TIMEOUT_S = 20
log = logging.getLogger(__name__)


class Mosquitto:
    def __init__(self, folder: Path, settings: MqttSettings) -> None:
        self.folder = folder
        self.bind = settings.bind
        self._program = locate(MOSQUITTO)
        self._conf = folder / "mosquitto.conf"
        self._log = folder / "mosquitto.log"
        self._process: subprocess.Popen[bytes] | None = None
        self._changing = asyncio.Lock()
        self._granted_while_starting = False
        self._ungranted: Access | None = None
        self.port = ports.reserve(str(self.bind), settings.port, "MQTT", "--mqtt-port, or set [mqtt] url to use it")
        self.tls_port: int | None = None
        self.tls_bind: IPv4Address | None = None
        if settings.tls_port is not None:
            self.add_tls(settings.tls_port, settings.tls_bind)

    def add_tls(self, port: int, bind: IPv4Address | None) -> None:
        """It takes effect at the next start."""
        from gateway.mqtt import certificates  # most homes never need X.509

        certificates.ensure(self.folder)
        is_ours = port == self.tls_port
        free = ports.reserve(str(bind or self.bind), 0 if is_ours else port, "MQTT over TLS", "[mqtt] tls_port")
        self.tls_port, self.tls_bind = port if is_ours else free, bind

    def grant(self, access: Access) -> None:
        """Put logins into force. Mosquitto disconnects the clients that lost theirs."""
        self._ungranted = access  # on a full disk `supervise` tries again, or a revoked login would stay good
        _keep(self.folder / "passwords", access.password_file())
        _keep(self.folder / "acl", access.acl_file())
        self._ungranted = None
        if self._process and not self._changing.locked():
            self._process.send_signal(signal.SIGHUP)
        else:
            self._granted_while_starting = True

    async def start(self, bind: IPv4Address | None = None) -> None:
        """Start, or start again, and return once it listens."""
        async with self._changing:
            self.stop()
            self.bind = bind or self.bind
            _keep(self._conf, self._configuration())
            self._granted_while_starting = False
            with self._log.open("ab") as output:
                # A session of its own keeps the terminal's Ctrl-C from ending it before the gateway has said goodbye.
                self._process = subprocess.Popen(  # noqa: ASYNC220 - polled, so no thread waits for it
                    [self._program, "-c", self._conf],
                    cwd=self.folder,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                )
            await self._until_listening(self._process)
            if self._granted_while_starting:
                self._process.send_signal(signal.SIGHUP)

    async def supervise(self) -> None:
        while True:
            await asyncio.sleep(0.5)
            if self._process and not self._changing.locked() and self._process.poll() is not None:
                log.warning("mosquitto ended with status %d; starting it again", self._process.returncode)
                await self.start()
            if self._ungranted:
                self.grant(self._ungranted)
            if self._log.exists() and self._log.stat().st_size > MAX_LOG_BYTES:
                os.truncate(self._log, 0)

    def stop(self) -> None:
        if self._process and self._process.poll() is None:
            _end(psutil.Process(self._process.pid))
            self._process.wait()

    async def _until_listening(self, process: subprocess.Popen[bytes]) -> None:
        deadline = asyncio.get_running_loop().time() + START_TIMEOUT_S
        while process.poll() is None and asyncio.get_running_loop().time() < deadline:
            with suppress(OSError):
                _, writer = await asyncio.open_connection(str(LOOPBACK), self.port)
                writer.close()
                return
            await asyncio.sleep(0.01)
        last_words = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
        raise Unavailable(f"mosquitto did not start ({last_words}); see {self._log}")

    def _configuration(self) -> str:
        """Paths are relative to the folder, whose name may hold what Mosquitto's syntax cannot."""
        lines = [
            "# Written by the gateway at each start. Change gateway.toml instead.",
            "pid_file pid",  # the gateway could be killed between launching it and noting its pid
            "allow_anonymous false",
            "password_file passwords",
            "acl_file acl",
            f"max_packet_size {MAX_PACKET_BYTES}",
            "set_tcp_nodelay true",
            "persistence false",
            "sys_interval 0",
            "log_dest stderr",
        ]
        if os.geteuid() == 0:
            lines.append("user root")  # else it drops to a user who cannot read this folder
        lines += [f"listener {self.port} {address}" for address in _addresses(self.bind)]
        for address in _addresses(self.tls_bind or self.bind) if self.tls_port else ():
            lines += [f"listener {self.tls_port} {address}", "certfile server.pem", "keyfile server.key"]
        return "\n".join(lines) + "\n"


def _keep(path: Path, text: str) -> None:
    """Writes only what has changed, so that a broker can be started again on a full disk."""
    with suppress(FileNotFoundError):
        if path.read_bytes() == text.encode() and not path.stat().st_mode & 0o077:
            return
    write_private(path, text)


def _addresses(bind: IPv4Address) -> list[IPv4Address]:
    return [bind] if bind.is_unspecified else [*dict.fromkeys([LOOPBACK, bind])]


def end_orphan(folder: Path) -> None:
    """A gateway that was killed left its broker running. The pid counts only if it still runs this home's file."""
    with suppress(FileNotFoundError, ValueError, psutil.Error):
        process = psutil.Process(int((folder / "pid").read_text()))
        if (folder / "mosquitto.conf").resolve() in [Path(path).resolve() for path in process.cmdline()[2:3]]:
            _end(process)


def _end(process: psutil.Process) -> None:
    """An orphan may stay a zombie for good, where nothing reaps it; that is ended enough."""
    with suppress(psutil.NoSuchProcess):
        process.terminate()
        for attempt in range(100):
            if process.status() == psutil.STATUS_ZOMBIE:
                return
            if attempt == 60:
                process.kill()
            with suppress(psutil.TimeoutExpired):
                process.wait(0.05)
