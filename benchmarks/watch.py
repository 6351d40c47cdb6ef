"""What watching 20 sessions costs, beside a scan of every process each second: `python -m benchmarks.watch`.

Each has a transcript of 100 MB. They are all idle, all at work and adding 10 kB a second, or all waiting at a dialog.
"""

import asyncio
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Coroutine, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle
from pathlib import Path
from typing import Any

import psutil

from benchmarks import watch_files
from gateway.agents.for_desk import SessionFiles, agent_paths
from gateway.agents.process_probe import ProcessProbe
from host.desk.ask_request import AskRequest
from host.desk.ask_service import Asks, AskSettings
from host.desk.file_watch import NEW_DIALOG_S
from host.desk.risk import RiskRules
from host.desk.sessions.agent_files import HOOK_LEAD_S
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
STATUSES = {State.IDLE: "idle", State.WORKING: "busy", State.WAITING: "waiting"}
WARM_UP_S = 5
MEASURE_S = 21
MAX_PERCENT = 1.0


@contextmanager
def family(script: str) -> Iterator[int]:
    with subprocess.Popen(["sh", "-c", script], start_new_session=True) as shell:
        try:
            yield shell.pid
        finally:
            os.killpg(shell.pid, signal.SIGKILL)


async def percent_of_a_core(loop: Callable[[], Coroutine[Any, Any, None]], warm_up_s: float = WARM_UP_S) -> float:
    task = asyncio.create_task(loop())
    await asyncio.sleep(warm_up_s)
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


async def watch_percent(folder: Path, state: State, pids: list[int], groups: Collection[int]) -> float:
    agents = dict(zip(pids, cycle(watch_files.AGENTS), strict=False))
    transcripts = {pid: watch_files.create(folder, agent, pid) for pid, agent in agents.items()}
    async with Store(folder / "state.db") as store:
        probe = ProcessProbe(lambda: members(groups))
        sessions = Sessions(store, "desk", SessionSettings(), probe.find, is_running)
        asks = Asks(
            sessions, AskSettings(), RiskRules(folder, folder, agent_paths(folder), {}), probe.birth_of, SessionFiles()
        )
        for pid, agent in agents.items():
            watch_files.set_status(transcripts[pid], pid, STATUSES[state])
            origin: dict[str, Any] = {"agent": agent, "session": str(pid), "pid": pid}
            origin["transcript"] = str(transcripts[pid])
            await sessions.report(Report(state=state, **origin))
            if state is State.WAITING:
                hook = psutil.Process(pid).children()[0].pid
                held = {"ref": "call", "call_transcript": origin["transcript"], "reporter_pid": hook, "attended": True}
                await asks.open(AskRequest(tool="Bash", text="make deploy", **origin | held))
        watcher = ProcessWatcher(sessions, asks, probe)
        writer = shlex.join([sys.executable, "-m", watch_files.__name__, *map(str, transcripts.values())])
        with family(writer if state is State.WORKING else "sleep 600"):
            # Twenty dialogs do not open at once, so they are measured as they stay.
            percent = await percent_of_a_core(watcher.run, NEW_DIALOG_S if state is State.WAITING else WARM_UP_S)

        # A watch that saw nothing would be cheap too.
        seen = {session.state for session in slotted(store)}
        for pid, agent in agents.items():
            watch_files.interrupt(transcripts[pid], agent, pid)
        await asyncio.sleep(HOOK_LEAD_S)
        await watcher.look()
        if (seen, after := {session.state for session in slotted(store)}) != ({state}, {State.IDLE}):
            raise RuntimeError(f"the watch took {state} sessions for {seen}, and interrupted ones for {after}")
        counted = {row["agent"] for row in store.all("SELECT DISTINCT agent FROM spending")}
        if counted != (set(watch_files.AGENTS) if state is State.WORKING else set()):
            raise RuntimeError(f"the watch counted tokens of {counted} for {state} sessions")
        return percent


def main() -> int:
    with ExitStack() as stack:
        agents = [stack.enter_context(family(AGENT)) for _ in range(SESSIONS)]
        groups = {*agents, stack.enter_context(family("sleep 600 & " * BYSTANDERS + "wait"))}
        print(f"Measuring a full scan, then the watch in three states, for {MEASURE_S} s each ...", file=sys.stderr)
        scan = asyncio.run(percent_of_a_core(lambda: scan_forever(groups)))
        print(f"full scan of {len(members(groups))} processes each second  {scan:5.2f}% of a core", flush=True)
        percents = []
        for state in STATUSES:
            with tempfile.TemporaryDirectory() as folder:
                percents.append(watch := asyncio.run(watch_percent(Path(folder), state, agents, groups)))
            figures = f"{watch:5.2f}% of a core, {watch / scan:.2f} times that; under {MAX_PERCENT}%"
            print(f"watching {SESSIONS} {state:7} sessions  {figures}", flush=True)
    return int(max(percents) >= MAX_PERCENT)


if __name__ == "__main__":
    sys.exit(main())
