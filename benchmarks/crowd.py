"""The load of `benchmarks.trips`: nodes that only speak the protocol, and sessions that report at a steady rate."""

import asyncio
import json
import multiprocessing
import random
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from multiprocessing.connection import Connection
from typing import Any

from benchmarks.calls import read_reply, request
from firmware.lib import packets, wire
from gateway.client import Client
from host.replies.desk import PairedNode

NODES = 200
SESSIONS = 50
REPORTS_PER_S = 200
# The rest change only their detail, as an agent's do from one tool to the next.
CHANGES_OF_STATE = 0.1
HEARTBEAT_S = 5
BEAT = {"type": "beat", "uptime_s": 0, "rssi": -50, "free_heap": 0, "reset_cause": "power on", "firmware": "crowd"}


def pair(client: Client, count: int) -> list[PairedNode]:
    """Consoles and sentries in turn."""
    kinds: tuple[dict[str, Any], ...] = ({"kind": "node01", "has_screen": True, "pixel_count": 8}, {"kind": "node02"})
    return [client.pair_node(**kinds[number % 2]) for number in range(count)]


class ProtocolNode(asyncio.Protocol):
    """Takes no notice of frames but to count their bytes, so that the crowd leaves the cores to the gateway."""

    _transport: asyncio.Transport

    def __init__(self, paired: PairedNode, tally: Counter[str]) -> None:
        self.online = False
        self._paired, self._tally, self._key = paired, tally, wire.Key(paired["key"])
        self._up, self._down = wire.up_topic(paired["id"]), wire.down_topic(paired["id"])
        self._channel = wire.Channel(self._key, self._up, wire.new_nonce(), wire.UNKNOWN)
        self._parser = packets.Parser(2 * wire.MAX_BYTES)

    def connection_made(self, transport: Any) -> None:
        self._transport = transport
        transport.write(packets.connect(self._paired["id"], self._paired["password"], 60, self._up, b"gone"))
        transport.write(packets.subscribe(1, self._down))
        self._say({"type": "hello"})

    def data_received(self, data: bytes) -> None:
        if self.online:
            self._tally["bytes"] += len(data)
            return
        for first, body in self._parser.feed(data):
            if body and first >> 4 == packets.PUBLISH and not self.online:
                self._channel.gateway_nonce = self._key.unseal(self._down, packets.payload_of(body)).gateway_nonce
                self.online = True
                self._beat(random.uniform(0, HEARTBEAT_S))

    def _beat(self, next_in_s: float = HEARTBEAT_S) -> None:
        self._say(BEAT)
        asyncio.get_running_loop().call_later(next_in_s, self._beat)

    def _say(self, message: dict[str, Any]) -> None:
        self._transport.write(packets.publish(1, self._up, self._channel.seal(json.dumps(message).encode())))


async def _report_forever(port: int, token: str, number: int, tally: Counter[str]) -> None:
    """By the clock, so a slow gateway gets no fewer."""
    chance, state, period_s = random.Random(number), "working", SESSIONS / REPORTS_PER_S
    due = time.monotonic() + number / REPORTS_PER_S
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    with closing(writer):
        while True:
            await asyncio.sleep(due - time.monotonic())
            due += period_s
            if chance.random() < CHANGES_OF_STATE:
                state = "done" if state == "working" else "working"
            report = {"agent": "claude", "session": f"crowd-{number}", "state": state, "detail": f"step {due}"}
            writer.write(request("/v1/reports", token, report))
            await read_reply(reader)
            tally["reports"] += 1


async def _serve(runtime: dict[str, Any], token: str, nodes: list[PairedNode], parent: Connection) -> None:
    loop, tally = asyncio.get_running_loop(), Counter[str]()
    for paired in nodes:
        node = ProtocolNode(paired, tally)
        await loop.create_connection(lambda: node, "127.0.0.1", runtime["mqtt_port"])  # noqa: B023
    async with asyncio.TaskGroup() as sessions:
        for number in range(SESSIONS):
            sessions.create_task(_report_forever(runtime["api_port"], token, number, tally))
        while True:
            await asyncio.to_thread(parent.recv)
            parent.send(tally)


def _run(*arguments: Any) -> None:
    asyncio.run(_serve(*arguments))


class Crowd:
    def __init__(self, line: Connection) -> None:
        self._line = line

    def tally(self) -> Counter[str]:
        """The reports that were accepted so far, and the bytes that the nodes got."""
        self._line.send(None)
        return Counter(self._line.recv())


@contextmanager
def crowding(runtime: dict[str, Any], token: str, nodes: list[PairedNode]) -> Iterator[Crowd]:
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_run, args=(runtime, token, nodes, theirs))
    process.start()
    theirs.close()
    try:
        yield Crowd(ours)
    finally:
        process.kill()
        process.join()
