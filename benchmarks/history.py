"""Whether the gateway stays quick as its history grows tenfold: `python -m benchmarks.history`."""

import sqlite3
import statistics
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from benchmarks.timing import elapsed_ms
from gateway.demo.scratch import ScratchGateway

JOBS = 100_000
EVENTS_PER_JOB = 10
MAX_SLOWDOWN = 1.5
CONFIG = 'agents.echo = { driver = "command", command = ["cat"] }'
NUMBERS = "WITH RECURSIVE numbers(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?)"


def add_history(gateway: ScratchGateway, jobs: int) -> None:
    """Copies of one real job, with its attempt, its ended session, its notification and its events."""
    gateway.client.run("hello")
    gateway.stop()
    with closing(sqlite3.connect(gateway.home.state_db)) as database, database:

        def copy(table: str, count: int, **changed: str) -> None:
            columns = [changed.get(row[1], row[1]) for row in database.execute(f"PRAGMA table_info({table})")]
            first = f"(SELECT * FROM {table} ORDER BY rowid LIMIT 1)"
            database.execute(
                f"{NUMBERS} INSERT INTO {table} SELECT {', '.join(columns)} FROM numbers, {first}", [count]
            )

        copy("jobs", jobs, number="n", id="n")
        copy("attempts", jobs, job="n")
        copy("notifications", jobs, id="n", job="n")
        copy("sessions", jobs, id="n", session="n", job="n", slot="NULL", expires_at="NULL")
        copy("events", jobs * EVENTS_PER_JOB, id="NULL", subject=f"n % {jobs}")
        database.execute("UPDATE cursors SET position = (SELECT max(id) FROM events)")
    gateway.start()


def start_ms(gateway: ScratchGateway) -> float:
    gateway.stop()
    return elapsed_ms(gateway.start)


def command_ms(*arguments: str) -> Callable[[ScratchGateway], float]:
    return lambda gateway: elapsed_ms(lambda: gateway.run(*arguments).check_returncode())


def route_ms(path: str) -> Callable[[ScratchGateway], float]:
    return lambda gateway: elapsed_ms(lambda: list(gateway.client.lines("GET", path)))


MEASURES = {
    "GET /v1/sessions": (200, route_ms("/v1/sessions")),
    "GET /v1/jobs": (200, route_ms("/v1/jobs")),
    "GET /metrics": (200, route_ms("/metrics")),
    "gateway status": (11, command_ms("status")),
    "gateway jobs list": (11, command_ms("jobs", "list")),
    "start": (11, start_ms),
}


def main() -> int:
    worst = 0.0
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        gateways = []
        for jobs in (JOBS // 10, JOBS):
            print(f"Adding {jobs:,} jobs and {jobs * EVENTS_PER_JOB:,} events ...", file=sys.stderr)
            gateways.append(stack.enter_context(ScratchGateway(Path(folder, str(jobs)), CONFIG)))
            add_history(gateways[-1], jobs)
        for name, (rounds, measure_ms) in MEASURES.items():
            times = [[measure_ms(gateway) for gateway in gateways] for _ in range(rounds)]
            small, large = map(statistics.median, zip(*times, strict=True))
            print(f"{name:17} {large:7.1f} ms: {large / small:.2f} times the {small:.1f} ms of a tenth", flush=True)
            worst = max(worst, large / small)
    print(f"The worst is {worst:.2f} times; at most {MAX_SLOWDOWN}")
    return int(worst > MAX_SLOWDOWN)


if __name__ == "__main__":
    sys.exit(main())
