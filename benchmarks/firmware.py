"""How much heap the firmware needs, whether it leaks, and how soon it reconnects: `python -m benchmarks.firmware`."""

import json
import random
import re
import socket
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from datetime import datetime
from functools import partial
from itertools import takewhile
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from paho.mqtt import client as mqtt
from paho.mqtt.enums import CallbackAPIVersion

from benchmarks.floor import mosquitto
from firmware.lib import wire
from gateway.client import AndonError, Client
from gateway.demo.scratch import ScratchGateway
from gateway.mqtt.access import GATEWAY_LOGIN
from gateway.nodes import frames
from gateway.nodes.ask_progress import AskProgress
from gateway.nodes.boards.hardware import Kind, resolve
from gateway.nodes.bundle import NodePlan, pair_and_write
from gateway.nodes.connection import encode
from gateway.nodes.emulated import EMULATED_WIFI
from gateway.nodes.emulator.board import EmulatedBoard
from gateway.nodes.emulator.supervisor import MIN_HEAP_KIB
from gateway.nodes.emulator.wifi import SSID
from hil.bench.waiting import PATIENCE_S, until
from host.desk.asks.records import Ask
from host.desk.nodes import Node
from host.desk.sessions.records import Session
from host.desk.sessions.states import State

KINDS: tuple[Kind, ...] = ("node01", "node02")
FEATS = ("online", "update", "TLS")
CAP_KIB = 160
CAPS_KIB = range(CAP_KIB, MIN_HEAP_KIB - 1, -4)
# A login may be refused for a moment, while the broker reloads its passwords.
FAULT = re.compile(r"(MemoryError|no link: (?!login refused)).*\n")
FRAMES, RECONNECTS, SAMPLES = 10_000, 200, 20
FRAMES_IN_FLIGHT = 5
# The smallest object has 32 bytes, so leaking one at each reconnection would lose more than twice this.
MAX_LOSS_BYTES = 2048
OUTAGES_S = (0.2, 1, 2.5, 6, 14)
MAX_RETURN_S = 5
WORDS = ("git", "push", "--force", "src/main.py", "&&", "说明.md", "データ", "отчёт", "größe", "\n", "x" * 40)

say = partial(print, file=sys.stderr, flush=True)


def new_flash(gateway: ScratchGateway, kind: Kind, tls: bool = False) -> tuple[str, Path]:
    folder = Path(tempfile.mkdtemp(dir=gateway.home.root))
    plan = NodePlan(kind, resolve(kind), EMULATED_WIFI, "127.0.0.1", tls=tls, emulated=True)
    return pair_and_write(gateway.client, plan, folder), folder


def manages(gateway: ScratchGateway, kind: Kind, feat: str, heap_kib: int) -> bool:
    node_id, folder = new_flash(gateway, kind, tls=feat == "TLS")
    console: list[str] = []
    outcome: list[str] = []

    def attempt() -> None:
        with suppress(AndonError, TimeoutError), Client(home=gateway.home) as client:
            until(lambda: outcome or client.get_node(node_id)["state"] == "online")
            if feat == "update":
                *_, last = client.update_node(node_id, force=True)
                outcome.extend(last)
            else:
                client.command_node(node_id, "identify")
                outcome.append("done")
        outcome.append("error")

    with EmulatedBoard(folder, resolve(kind), heap_kib=heap_kib, on_console=console.append):
        threading.Thread(target=attempt, daemon=True).start()
        # The gateway would wait two minutes for a node that has run out of memory.
        until(lambda: outcome or FAULT.search("".join(console)), timeout_s=180)
        outcome.append("error")
    if fault := FAULT.search("".join(console)):
        say(f"  {kind}, {feat}, at {heap_kib} KiB: {fault[0].strip()}")
    return outcome[0] == "done"


def smallest_cap_kib(gateway: ScratchGateway, kind: Kind, feat: str) -> int | None:
    """None if the target cap is too small. It stops at the first failure: by luck, a still smaller heap may do."""
    found = min(takewhile(partial(manages, gateway, kind, feat), CAPS_KIB), default=None)
    say(f"  {kind}, {feat}: {found} KiB")
    return found


def random_frame(chance: random.Random, node: Node) -> dict[str, Any]:
    sessions = []
    for slot in range(chance.randint(1, 12)):
        state, project = chance.choice(list(State)), chance.choice(WORDS)
        sessions.append(Session(f"s{slot}", "desk", "claude", "s", 0, 0, slot, state, state, project=project))
    reading = None
    if node.kind == "node01" and chance.random() < 0.6:
        text, name = " ".join(chance.choices(WORDS, k=chance.randint(1, 60))), chance.randbytes(8).hex()
        ask = Ask(name, "s0", "desk", "claude", "s", None, "permission", "Bash", text, "", "L3", None, 0, 0)
        reading = AskProgress.begin(ask, sessions[0], node, 0)
        reading.page = chance.randrange(len(reading.pages))
    scene = frames.Scene(sessions, None, False, False, datetime.now().time())
    return frames.frame(scene, node, reading) | {"chime": chance.random() < 0.01}


@contextmanager
def plain_client(gateway: ScratchGateway) -> Iterator[mqtt.Client]:
    client = mqtt.Client(CallbackAPIVersion.VERSION2)
    client.username_pw_set(GATEWAY_LOGIN, gateway.home.secret(gateway.home.broker / "gateway-password"))
    client.reconnect_delay_set(1, 2)
    client.connect("127.0.0.1", gateway.runtime["mqtt_port"])
    client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # type: ignore[union-attr]
    client.loop_start()
    try:
        yield client
    finally:
        client.disconnect()
        client.loop_stop()


class Feeder:
    """Takes the gateway's place, because a gateway merges frames that come fast and cannot tell which arrived."""

    def __init__(self, client: mqtt.Client, board: EmulatedBoard) -> None:
        settings = json.loads((board.flash / "node.json").read_text())
        self._client, self._key, self._id = client, wire.Key(settings["key"]), settings["id"]
        self._inbox: SimpleQueue[bytes] = SimpleQueue()
        self._channel = wire.Channel(self._key, "", wire.UNKNOWN, wire.UNKNOWN)
        client.on_message = lambda _client, _data, message: self._inbox.put(bytes(message.payload))
        client.subscribe(wire.up_topic(self._id))

    def send(self, message: dict[str, Any]) -> None:
        self._client.publish(wire.down_topic(self._id), self._channel.seal(encode(message)))

    def expect(self, kind: str) -> wire.Envelope:
        while True:
            envelope = self._key.unseal(wire.up_topic(self._id), self._inbox.get(timeout=PATIENCE_S))
            if envelope.message["type"] == kind:
                return envelope

    def welcome_new_connection(self) -> None:
        while (nonce := self.expect("hello").node_nonce) == self._channel.node_nonce:
            pass
        self._channel = wire.Channel(self._key, wire.down_topic(self._id), nonce, wire.new_nonce())
        self.heartbeat()

    def catch_up(self) -> None:
        """The node replies even to an unknown command, and only after it has read all that came before."""
        self.send({"type": "nothing", "id": 1})
        self.expect("reply")

    def heartbeat(self) -> dict[str, Any]:
        self.send({"type": "welcome"})
        return self.expect("beat").message

    def pretend_to_restart(self) -> None:
        self._channel.gateway_nonce = wire.new_nonce()
        self.send({"type": "welcome"})


def heap_is_flat(kind: Kind, what: str, free: list[int]) -> bool:
    """The best of each end's quarter, since buffers in flight lower any single reading."""
    first, last = max(free[: SAMPLES // 4]), max(free[-SAMPLES // 4 :])
    print(f"{kind}  {what}: free heap {first} B at first, {last} B at last; may lose {MAX_LOSS_BYTES}", flush=True)
    return first - last <= MAX_LOSS_BYTES


def soak(gateway: ScratchGateway, kind: Kind, board: EmulatedBoard) -> bool:
    node = Node(kind, kind, 0, True, kind == "node01", len(board.pixels), "", "")
    chance, yardstick = random.Random(0), random_frame(random.Random(1), node)
    with plain_client(gateway) as client:
        feeder = Feeder(client, board)
        feeder.welcome_new_connection()

        def free_heap() -> int:
            feeder.send(yardstick)
            feeder.catch_up()
            return int(feeder.heartbeat()["free_heap"])

        over_frames, over_reconnects = [], []
        for number in range(1, FRAMES + 1):
            feeder.send(random_frame(chance, node))
            if number % FRAMES_IN_FLIGHT == 0:
                feeder.catch_up()
            if number % (FRAMES // SAMPLES) == 0:
                over_frames.append(free_heap())
            if number % (FRAMES // 4) == 0:
                say(f"  {kind}: {number} frames")
        taken = FRAMES - feeder.heartbeat()["dropped"]
        frames_flat = heap_is_flat(kind, f"{taken} of {FRAMES} frames taken", over_frames)
        for number in range(1, RECONNECTS + 1):
            if number % 4 == 0:
                board.set_access_point(None)
                board.set_access_point(SSID)
            # After a Wi-Fi outage, this makes the node find its socket dead without waiting for a heartbeat.
            feeder.pretend_to_restart()
            feeder.welcome_new_connection()
            if number % (RECONNECTS // SAMPLES) == 0:
                over_reconnects.append(free_heap())
            if number % (RECONNECTS // 4) == 0:
                say(f"  {kind}: {number} reconnects")
    reconnects_flat = heap_is_flat(kind, f"{RECONNECTS} reconnects, {board.boots - 1} restarts", over_reconnects)
    return frames_flat and reconnects_flat and taken == FRAMES and board.boots == 1


def broker(gateway: ScratchGateway) -> AbstractContextManager[None]:
    """The gateway's own Mosquitto, with its logins, but with nothing to restart it."""
    return mosquitto(gateway.home.broker, gateway.runtime["mqtt_port"])


def returns_in_time(gateway: ScratchGateway, node_ids: list[str]) -> bool:
    times_s: dict[str, list[float]] = {name: [] for name in (*node_ids, "paho")}
    with ExitStack() as stack:
        with broker(gateway):
            gateway.start()
            client = stack.enter_context(plain_client(gateway))

            def connected() -> set[str]:
                online = {node["id"] for node in gateway.client.nodes() if node["state"] == "online"}
                return online | {"paho"} if client.is_connected() else online

            until(lambda: connected() == set(times_s), "the nodes")
        for outage_s in OUTAGES_S:
            say(f"  an outage of {outage_s} s")
            time.sleep(outage_s)
            until(lambda: not connected(), "the outage to be noticed")
            with broker(gateway):
                started, missing = time.monotonic(), set(times_s)
                while missing:
                    for name in until(lambda: missing & connected(), f"the return of {missing}"):  # noqa: B023
                        missing.remove(name)
                        times_s[name].append(time.monotonic() - started)
    baseline_s = statistics.median(times_s.pop("paho"))
    print(f"a plain paho client is back {baseline_s:.1f} s after its broker (median; it retries every 1 to 2 s)")
    for kind, times in zip(KINDS, times_s.values(), strict=True):
        median_s = statistics.median(times)
        print(
            f"{kind}  online after {median_s:.1f} s, {median_s / baseline_s:.1f} times that;"
            f" slowest {max(times):.1f} s; at most {MAX_RETURN_S}"
        )
    return all(max(times) <= MAX_RETURN_S for times in times_s.values())


def main() -> int:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        gateway = stack.enter_context(ScratchGateway(folder, "[mqtt]\ntls_port = 0"))
        pool = stack.enter_context(ThreadPoolExecutor(len(KINDS)))
        say("Looking for the smallest heaps ...")
        caps = list(pool.map(lambda kind: [smallest_cap_kib(gateway, kind, feat) for feat in FEATS], KINDS))
        for kind, found in zip(KINDS, caps, strict=True):
            figures = ", ".join(f"{feat} {cap or 'more'}" for feat, cap in zip(FEATS, found, strict=True))
            print(f"{kind}  smallest heap in KiB: {figures}; at most {CAP_KIB}", flush=True)

        flashes = dict(new_flash(gateway, kind) for kind in KINDS)
        gateway.stop()
        boards = [
            stack.enter_context(EmulatedBoard(flash, resolve(kind), heap_kib=CAP_KIB))
            for kind, flash in zip(KINDS, flashes.values(), strict=True)
        ]
        say("Sending frames, then breaking connections ...")
        with broker(gateway):
            flat = list(pool.map(partial(soak, gateway), KINDS, boards))
        say("Stopping and starting the broker ...")
        gateway.configure(f'[mqtt]\nurl = "mqtt://127.0.0.1:{gateway.runtime["mqtt_port"]}"')
        back = returns_in_time(gateway, list(flashes))
    return int(not (all(map(all, caps)) and all(flat) and back))


if __name__ == "__main__":
    sys.exit(main())
