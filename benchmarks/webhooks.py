"""Signed, durable deliveries a second, against a bare FastAPI endpoint: `python -m benchmarks.webhooks [ACTION]`."""

import asyncio
import hmac
import json
import signal
import sqlite3
import statistics
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from benchmarks.calls import read_reply
from benchmarks.floor import Floor
from benchmarks.timing import cpu_s
from gateway.demo.scratch import ScratchGateway

CONNECTIONS = 32
ROUNDS = 7
PER_ROUND = 3000
WARM_UP = 200
BODY_BYTES = 256
MIN_RATIO = 0.6
SECRET = "the secret of this benchmark"
ACTIONS = {
    "job": 'agent = "echo"',
    "remember": "",
    "notify": "",
    "report": 'state = "error"',
    "message": 'team = "web"\nto = "bob"',
}
CONFIG = f"""
agents.echo = {{driver = "command", command = ["cat"]}}
[routes.ci]
source = "webhook"
signature = "github"
secret = "{SECRET}"
rate_per_minute = 1_000_000_000
template = "Build failed on {{{{ payload.ref }}}}"
"""


def signed_request() -> bytes:
    delivery_id = uuid.uuid4()
    log = delivery_id.hex.ljust(BODY_BYTES, "x")  # two bodies that are alike have one signature, and count once
    body = json.dumps({"ref": f"refs/heads/{delivery_id.hex[:8]}", "log": log})[: BODY_BYTES - 2] + '"}'
    signature = hmac.digest(SECRET.encode(), body.encode(), "sha256").hex()
    return (
        f"POST /webhooks/ci HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nX-GitHub-Event: push\r\n"
        f"X-GitHub-Delivery: {delivery_id}\r\nX-Hub-Signature-256: sha256={signature}\r\n"
        f"Content-Length: {len(body)}\r\n\r\n{body}"
    ).encode()


async def send_all(port: int, requests: Iterator[bytes]) -> None:
    async def connection() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        with closing(writer):
            for request in requests:
                writer.write(request)
                if not (head := await read_reply(reader)).startswith(b"HTTP/1.1 202"):
                    raise RuntimeError(f"a delivery was taken for a repeat: {head!r}")

    await asyncio.gather(*(connection() for _ in range(CONNECTIONS)))


@dataclass
class Server:
    name: str
    process: psutil.Process
    port: int
    database: Path
    rates: list[float] = field(default_factory=list)
    cpu_ms: list[float] = field(default_factory=list)

    def warm_up(self) -> None:
        asyncio.run(send_all(self.port, (signed_request() for _ in range(WARM_UP))))
        self.process.suspend()

    def time_round(self) -> None:
        """It is suspended between its rounds, so that what it has left to do falls on no other's."""
        requests = [signed_request() for _ in range(PER_ROUND)]
        spent_s, started = cpu_s(self.process), time.perf_counter()
        self.process.resume()
        asyncio.run(send_all(self.port, iter(requests)))
        self.rates.append(PER_ROUND / (time.perf_counter() - started))
        self.process.suspend()
        self.cpu_ms.append((cpu_s(self.process) - spent_s) * 1000 / PER_ROUND)

    def check_stored(self) -> None:
        self.process.send_signal(signal.SIGKILL)
        with closing(sqlite3.connect(self.database)) as database:
            [stored] = database.execute("SELECT count(*) FROM deliveries").fetchone()
        if stored != (sent := WARM_UP + ROUNDS * PER_ROUND):
            raise RuntimeError(f"{self.name} acknowledged {sent} deliveries, and has {stored} after a kill")


def start_bare(stack: ExitStack, folder: Path) -> Server:
    floor = Floor(folder)
    return Server("bare FastAPI", psutil.Process(stack.enter_context(floor.app()).pid), floor.port, floor.database)


def start_gateway(stack: ExitStack, home: Path, action: str) -> Server:
    gateway = stack.enter_context(ScratchGateway(home, f'{CONFIG}action = "{action}"\n{ACTIONS[action]}'))
    assert gateway.process
    # The jobs are queued for good, but running them would measure the agent.
    gateway.client.turn_switch("dispatch_paused", True)
    port = gateway.runtime["webhook_port"]
    return Server(f"gateway, {action}", psutil.Process(gateway.process.pid), port, gateway.home.state_db)


def main(action: str = "job") -> int:
    if action not in ACTIONS:
        sys.exit(f"there is no action {action!r}; name one of {', '.join(ACTIONS)}")
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        servers = start_bare(stack, Path(folder)), start_gateway(stack, Path(folder, "home"), action)
        for server in servers:
            server.warm_up()
        # Interleaved, so that a change in the machine's load falls on both alike.
        for number in range(ROUNDS):
            print(f"Round {number + 1} of {ROUNDS} ...", file=sys.stderr)
            for server in servers:
                server.time_round()
        for server in servers:
            server.check_stored()

    for server in servers:
        rate, cpu_ms = statistics.median(server.rates), statistics.median(server.cpu_ms)
        spread = f"{min(server.rates):.0f} to {max(server.rates):.0f}"
        print(f"{server.name:18} {rate:5.0f} a second ({spread}), {cpu_ms:.2f} ms of CPU each")
    ratio = statistics.median(ours / bare for bare, ours in zip(*(server.rates for server in servers), strict=True))
    print(f"At {CONNECTIONS} connections the gateway reaches {ratio:.2f} of the bare route; at least {MIN_RATIO}.")
    return int(ratio < MIN_RATIO)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:2]))
