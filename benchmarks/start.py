"""How soon a gateway is healthy, and what it takes while idle: `python -m benchmarks.start [HERMES]`.

HERMES is the program `hermes` of the package hermes-agent, installed with aiohttp; it is then measured too.
"""

import fcntl
import os
import secrets
import socket
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from benchmarks.calls import wait_until_healthy
from benchmarks.floor import Floor, running
from benchmarks.timing import cpu_s
from benchmarks.watch import BYSTANDERS, family
from gateway.demo.scratch import GATEWAY
from gateway.system.programs import MOSQUITTO, cache_folder, locate

ROUNDS = 11
SETTLE_S, IDLE_S = 10, 60
MAX_RATIO, MAX_MIB, MAX_PERCENT = 2, 90, 0.5
# With their default settings, these programs would see this machine's processes, ports and network.
APART = ("unshare", "--map-root-user", "--net", "--pid", "--fork", "--mount-proc")
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


@dataclass
class Contender:
    name: str
    command: list[str]
    port: int
    environment: dict[str, str]
    starts_s: list[float] = field(default_factory=list)

    @contextmanager
    def healthy(self) -> Iterator[psutil.Process]:
        began = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with running(self.command, env=self.environment, **quiet) as process:
            wait_until_healthy(self.port)
            self.starts_s.append(time.perf_counter() - began)
            yield psutil.Process(process.pid)
            process.terminate()
            process.wait()

    @property
    def start_s(self) -> float:
        """But for the first, which compiles and creates its home."""
        return statistics.median(self.starts_s[1:])


def compare(folder: Path, stack: ExitStack, hermes: str | None) -> bool:
    floor, clean = Floor(folder), {"HOME": str(folder), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
    stack.enter_context(floor.broker())
    stack.enter_context(family("sleep 6000 & " * BYSTANDERS + "wait"))
    bare = Contender("floor", floor.command, floor.port, clean)
    ours = Contender("gateway", [*GATEWAY, "serve"], 9500, clean | {"GATEWAY_CACHE": str(cache_folder())})
    doors = {"API_SERVER_ENABLED": "1", "API_SERVER_KEY": secrets.token_hex(), "WEBHOOK_ENABLED": "1"}
    peers = [Contender("hermes", [hermes, "gateway", "run"], 8642, clean | doors)] if hermes else []
    contenders = [bare, ours, *peers]

    print(f"Starting each {ROUNDS} times, then leaving them idle for {IDLE_S} s ...", file=sys.stderr)
    for contender in contenders * ROUNDS:
        with contender.healthy():
            pass
    processes = [stack.enter_context(contender.healthy()) for contender in contenders]
    time.sleep(SETTLE_S)
    before = [cpu_s(process) for process in processes]
    time.sleep(IDLE_S)

    held = ours.start_s <= MAX_RATIO * bare.start_s and all(ours.start_s < peer.start_s for peer in peers)
    for contender, process, spent_s in zip(contenders, processes, before, strict=True):
        mib, percent = process.memory_info().rss / 2**20, 100 * (cpu_s(process) - spent_s) / IDLE_S
        print(
            f"{contender.name:8} healthy in {contender.start_s:.2f} s, {contender.start_s / bare.start_s:.2f} times the"
            f" floor; idle at {mib:.0f} MiB and {percent:.2f}% of a core"
        )
        held &= contender is not ours or (mib <= MAX_MIB and percent <= MAX_PERCENT)
    print(f"The gateway may take {MAX_RATIO} times the floor, {MAX_MIB} MiB and {MAX_PERCENT}%, and must lead hermes")
    return held


def main(hermes: str | None = None) -> int:
    if os.getpid() != 1:
        locate(MOSQUITTO)
        return subprocess.run([*APART, sys.executable, *sys.orig_argv[1:]]).returncode
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        return int(not compare(Path(folder), stack, hermes))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:2]))
