"""What watching 20 sessions costs, beside a scan of every process each second: `python -m benchmarks.watch`."""

import asyncio
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Coroutine, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from gateway.agents.for_desk import SessionFiles, agent_paths
from gateway.agents.process_probe import ProcessProbe
from host.desk.ask_service import Asks, AskSettings
from host.desk.risk import RiskRules
from host.desk.sessions.records import slotted
from host.desk.sessions.reports import Report
from host.desk.sessions.service import Sessions
from host.desk.sessions.states import SessionSettings, State
from host.desk.watch import ProcessWatcher
from host.jobs.queries import is_running
from host.store.database import Store

SESSIONS = 20
BYSTANDERS = 400
# Two servers, and a shell whose tool starts a new process every few seconds.
AGENT = "sleep 600 & sleep 600 & (while :; do sleep 3; done) & wait"
WARM_UP_S = 5
MEASURE_S = 30
MAX_PERCENT = 1.0


@contextmanager
def family(script: str) -> Iterator[int]:
    with subprocess.Popen(["sh", "-c", script], start_new_session=True) as shell:
        try:
            yield shell.pid
        finally:
            os.killpg(shell.pid, signal.SIGKILL)


async def percent_of_a_core(loop: Callable[[], Coroutine[Any, Any, None]]) -> float:
    task = asyncio.create_task(loop())
    await asyncio.sleep(WARM_UP_S)
    cpu_s, wall_s = time.process_time(), time.monotonic()
    await asyncio.sleep(MEASURE_S)
    percent = 100 * (time.process_time() - cpu_s) / (time.monotonic() - wall_s)
    task.cancel()
    with suppress(asyncio.CancelledError):
        await task
    return percent


def members(groups: Collection[int]) -> list[int]:
    """Lists the whole table, at its real cost, but leaves this machine's own processes unseen."""
    pids = []
    for pid in psutil.pids():
        try:
            if os.getpgid(pid) in groups:
                pids.append(pid)
        except ProcessLookupError:
            continue
    return pids


async def scan_forever(groups: Collection[int]) -> None:
    while True:
        ours = set(members(groups))
        for process in psutil.process_iter():
            if process.pid in ours:
                with suppress(psutil.Error):
                    process.as_dict(["ppid", "name", "cmdline", "cpu_times", "status"])
        await asyncio.sleep(1)


async def watch_percent(folder: Path, agents: list[int], groups: Collection[int]) -> float:
    async with Store(folder / "state.db") as store:
        probe = ProcessProbe(lambda: members(groups))
        sessions = Sessions(store, "desk", SessionSettings(), probe.find, is_running)
        asks = Asks(
            sessions, AskSettings(), RiskRules(folder, folder, agent_paths(folder), {}), probe.birth_of, SessionFiles()
        )
        for pid in agents:
            await sessions.report(Report(agent="claude", session=str(pid), state=State.WORKING, pid=pid))
        percent = await percent_of_a_core(ProcessWatcher(sessions, asks, probe).run)
        # A watch that saw nothing would be cheap too.
        os.kill(agents[0], signal.SIGKILL)
        await ProcessWatcher(sessions, asks, probe).look()
        states = [session.state for session in slotted(store)]
        if states != [State.OFFLINE] + [State.WORKING] * (SESSIONS - 1):
            raise RuntimeError(f"the watch got the sessions wrong: {states}")
        return percent


def main() -> int:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        agents = [stack.enter_context(family(AGENT)) for _ in range(SESSIONS)]
        groups = {*agents, stack.enter_context(family("sleep 600 & " * BYSTANDERS + "wait"))}
        print(f"Measuring a full scan, then the watch, for {MEASURE_S} s each ...", file=sys.stderr)
        scan = asyncio.run(percent_of_a_core(lambda: scan_forever(groups)))
        watch = asyncio.run(watch_percent(folder, agents, groups))
        print(f"full scan of {len(members(groups))} processes each second  {scan:5.2f}% of a core")
    print(f"watching {SESSIONS} sessions  {watch:5.2f}% of a core, {watch / scan:.2f} times that; under {MAX_PERCENT}%")
    return int(watch >= MAX_PERCENT)


if __name__ == "__main__":
    sys.exit(main())
