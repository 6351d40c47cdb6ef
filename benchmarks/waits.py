"""What 1,000 long polls on other things add to the cost of a report: `python -m benchmarks.waits`."""

import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path

import psutil

from benchmarks.calls import Line, request
from benchmarks.timing import cpu_s, elapsed_ms
from gateway.client import Client
from gateway.demo.scratch import ScratchGateway
from hil.bench.waiting import until

POLLS = 1000
# The polls are spread over this many things of their kind.
SUBJECTS = 20
ROUNDS = 1000
FILES = 8192
MAX_SLOWDOWN = 2.0
CONFIG = 'agents.slow = { driver = "command", command = ["sh", "-c", "sleep 3600"] }'


def subjects(client: Client) -> dict[str, list[str]]:
    """For each kind of poll, the paths of things that will not change."""
    running = client.submit("wait")["id"]
    until(lambda: client.get_job(running)["state"] == "running", "a job to run")
    client.turn_switch("dispatch_paused", True)
    makers: dict[str, Callable[[int], str]] = {
        "asks": lambda n: f"/v1/asks/{client.ask('claude', f'asking {n}', 'Bash', 'make', timeout_s=3600)['id']}",
        "jobs": lambda _: f"/v1/jobs/{client.submit('wait')['id']}",
        "goals": lambda _: f"/v1/goals/{client.start_goal('wait')['id']}",
        "output": lambda n: f"/v1/jobs/{client.submit('wait')['id'] if n % 2 else running}/output",
        "inboxes": lambda n: f"/v1/teams/crew/members/{client.join('crew', f'member{n}')['name']}/inbox",
    }
    return {kind: [*map(make, range(SUBJECTS))] for kind, make in makers.items()}


class Side:
    """One of two gateways that hold the same records."""

    def __init__(self, stack: ExitStack, folder: Path) -> None:
        self._gateway = stack.enter_context(ScratchGateway(folder, CONFIG))
        self._token, self._port = self._gateway.home.owner_token.read_text().strip(), self._gateway.runtime["api_port"]
        self._process = psutil.Process(self._gateway.home.read_runtime()["pid"])
        stack.callback(self._end_jobs)
        self.paths = subjects(self._gateway.client)
        self._line, self._reports = stack.enter_context(closing(Line(self._port))), count()

    def report(self) -> None:
        state = ("working", "idle")[next(self._reports) % 2]  # a repeat would log no event
        self._line.send(request("/v1/reports", self._token, {"agent": "claude", "session": "timed", "state": state}))
        self._line.reply()

    def open_polls(self, stack: ExitStack, kind: str) -> None:
        lines = [stack.enter_context(closing(Line(self._port))) for _ in range(POLLS)]
        for number, line in enumerate(lines):
            target = f"{self.paths[kind][number % SUBJECTS]}?wait=3600"
            line.send(request(target, self._token, {} if kind == "inboxes" else None))
        self.settle()
        if answered := sum(line.has_reply() for line in lines):
            raise RuntimeError(f"{answered} polls on {kind} did not wait")

    def settle(self) -> None:
        """Until the work of taking or dropping the polls is done, or ten seconds show that it goes on."""
        for _ in range(20):
            before = cpu_s(self._process)
            time.sleep(0.5)
            if cpu_s(self._process) - before < 0.05:
                return

    def _end_jobs(self) -> None:
        for job in self._gateway.client.jobs("running"):
            self._gateway.client.cancel_job(job["id"])
            self._gateway.client.wait_for_job(job["id"])


def slowdown(name: str, quiet: Side, crowded: Side) -> float:
    """The mean, since a median would hide work that comes in bursts."""
    times = [(elapsed_ms(quiet.report), elapsed_ms(crowded.report)) for _ in range(ROUNDS)]
    alone, amid = map(statistics.fmean, zip(*times, strict=True))
    print(f"{name:18} {amid:6.2f} ms: {amid / alone:.2f} times the quiet {alone:.2f} ms", flush=True)
    return amid / alone


def main() -> int:
    resource.setrlimit(resource.RLIMIT_NOFILE, (FILES, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    ratios = []
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        quiet, crowded = Side(stack, Path(folder, "quiet")), Side(stack, Path(folder, "crowded"))
        for kind in crowded.paths:
            with ExitStack() as polls:
                crowded.open_polls(polls, kind)
                ratios.append(slowdown(f"{kind}, live", quiet, crowded))
            crowded.settle()
            ratios.append(slowdown(f"{kind}, hung up", quiet, crowded))
    print(f"The worst is {max(ratios):.2f} times; at most {MAX_SLOWDOWN}")
    return int(max(ratios) > MAX_SLOWDOWN)


if __name__ == "__main__":
    sys.exit(main())
