"""From a report to a pixel and from a press to its answer, quiet and under load: `python -m benchmarks.trips`."""

import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from queue import SimpleQueue

from benchmarks import crowd
from benchmarks.calls import Line, request
from benchmarks.floor import Floor
from firmware.lib import wire
from gateway.demo.scratch import ScratchGateway
from gateway.nodes.boards.hardware import resolve
from gateway.nodes.bundle import NodePlan, pair_and_write
from gateway.nodes.emulated import EMULATED_WIFI
from gateway.nodes.emulator.board import EmulatedBoard
from hil.bench.waiting import PATIENCE_S, until

REPORTS, PRESSES, WARM_UP = 400, 120, 10
# Long enough for the screen to be drawn, and uneven, so that no trip keeps step with the firmware's timers.
PAUSE_S = (0.05, 0.1)
MAX_MEDIAN, MAX_P99, MAX_LOADED = 2, 5, 2
SESSION = {"agent": "claude", "session": "measured"}

say = partial(print, file=sys.stderr, flush=True)


class Desk:
    """One emulated console, whose first pixel belongs to the measured session."""

    def __init__(self, stack: ExitStack, gateway: ScratchGateway) -> None:
        self._client, self.token = gateway.client, gateway.home.secret(gateway.home.owner_token)
        self._line = stack.enter_context(closing(Line(gateway.runtime["api_port"])))
        self._changes: SimpleQueue[tuple[float, bool]] = SimpleQueue()
        hardware, flash = resolve("node01"), gateway.home.root / "flash"
        pair_and_write(gateway.client, NodePlan("node01", hardware, EMULATED_WIFI, "127.0.0.1", emulated=True), flash)
        self._board = EmulatedBoard(flash, hardware, watchers=[self._note_pixel])
        stack.enter_context(self._board)
        self._client.report(**SESSION, state="done")
        until(self._is_green, "the node")

    def _is_green(self) -> bool:
        red, green, _ = self._board.pixels[0]
        return green > 0 and not red

    def _note_pixel(self) -> None:
        self._changes.put((time.perf_counter(), self._is_green()))

    def report_to_pixel_s(self) -> float:
        green = not self._is_green()
        report = request("/v1/reports", self.token, SESSION | {"state": "done" if green else "working"})
        began = time.perf_counter()
        self._line.send(report)
        while True:
            at, is_green = self._changes.get(timeout=PATIENCE_S)
            if at > began and is_green == green:
                self._line.reply()
                return at - began

    def press_to_answer_s(self) -> float:
        """From the contact's closing until the agent that waits has read its answer."""
        text = f"make {random.getrandbits(32):x}"
        ask = self._client.ask(**SESSION, tool="Bash", text=text)
        self._line.send(request(f"/v1/asks/{ask['id']}?wait=30", self.token))
        until(lambda: text in self._board.screen, "the ask")
        time.sleep(wire.READING_MS / 1000 + random.uniform(*PAUSE_S))
        began = time.perf_counter()
        self._board.set_button("approve", True)
        state, ended = self._line.reply()["state"], time.perf_counter()
        self._board.set_button("approve", False)
        if state != "allowed":
            raise RuntimeError(f"a press left its ask {state}")
        return ended - began


def floor_trip_s(line: Line, messages: Iterator[bytes]) -> float:
    report = request("/v1/reports", "", SESSION | {"state": "done"})
    began = time.perf_counter()
    line.send(report)
    next(messages)
    ended = time.perf_counter()
    line.reply()
    return ended - began


@dataclass
class Times:
    ms: list[float] = field(default_factory=list)

    @property
    def median(self) -> float:
        return statistics.median(self.ms[WARM_UP:])

    @property
    def p99(self) -> float:
        return statistics.quantiles(self.ms[WARM_UP:], n=100, method="inclusive")[-1]

    def __str__(self) -> str:
        return f"median {self.median:5.1f} ms, p99 {self.p99:5.1f} ms"


def measure(what: str, rounds: int, *trips: Callable[[], float]) -> list[Times]:
    """In turn, so that a change in the machine's load falls on all alike."""
    say(f"Timing {rounds} {what} ...")
    found = [Times() for _ in trips]
    for _ in range(WARM_UP + rounds):
        for times, trip in zip(found, trips, strict=True):
            time.sleep(random.uniform(*PAUSE_S))
            times.ms.append(trip() * 1000)
    return found


def main() -> int:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        floor = Floor(Path(folder))
        stack.enter_context(floor.app())
        bare = partial(floor_trip_s, stack.enter_context(closing(Line(floor.port))), stack.enter_context(floor.node()))
        gateway = stack.enter_context(ScratchGateway(Path(folder, "home")))
        # The measured node is paired amid the rest, so that it is neither the first nor the last to get a frame.
        others = crowd.pair(gateway.client, crowd.NODES // 2)
        desk = Desk(stack, gateway)
        others += crowd.pair(gateway.client, crowd.NODES // 2)

        report, report_floor = measure("reports", REPORTS, desk.report_to_pixel_s, bare)
        [press] = measure("presses", PRESSES, desk.press_to_answer_s)

        def all_online() -> bool:
            return all(node["state"] == "online" for node in gateway.client.nodes())

        load = stack.enter_context(crowd.crowding(gateway.runtime, desk.token, others))
        until(lambda: all_online() and len(gateway.client.sessions()) > crowd.SESSIONS, "the crowd")
        before, began = load.tally(), time.monotonic()
        [loaded_report] = measure("reports under load", REPORTS, desk.report_to_pixel_s)
        [loaded_press] = measure("presses under load", PRESSES, desk.press_to_answer_s)
        rates = {name: count / (time.monotonic() - began) for name, count in (load.tally() - before).items()}
        if not all_online():
            raise RuntimeError("some of the nodes went offline")

    held = rates["reports"] >= 0.99 * crowd.REPORTS_PER_S
    print(f"The load: {rates['reports']:.0f} reports and {rates['bytes'] / 1000:.0f} kB of frames a second")
    for name, quiet, loaded in (("Report to pixel", report, loaded_report), ("Press to answer", press, loaded_press)):
        slowdown = loaded.median / quiet.median
        print(f"{name}\n  quiet   {quiet}")
        print(f"  loaded  {loaded}: {slowdown:.1f} times the quiet median; at most {MAX_LOADED}")
        held &= slowdown <= MAX_LOADED
    # A press is not held against the floor, which has no button to debounce.
    median, p99 = report.median / report_floor.median, report.p99 / report_floor.median
    print(f"The floor {report_floor}")
    print(f"A quiet report takes {median:.1f} and {p99:.1f} times its median; at most {MAX_MEDIAN} and {MAX_P99}")
    held &= median <= MAX_MEDIAN and p99 <= MAX_P99
    return int(not held)


if __name__ == "__main__":
    sys.exit(main())
