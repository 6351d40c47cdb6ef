"""Sessions and asks on a real database, watching real child processes, under a clock that a test can move."""

import os
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

from gateway.agents.for_desk import SessionFiles, agent_paths
from gateway.agents.process_probe import ProcessProbe
from hil.bench.waiting import until
from host.desk.ask_request import AskRequest
from host.desk.ask_service import Asks, AskSettings
from host.desk.risk import RiskRules
from host.desk.sessions import records
from host.desk.sessions.reports import Report
from host.desk.sessions.service import Sessions
from host.desk.sessions.states import SessionSettings
from host.desk.watch import ProcessWatcher
from host.housekeeping import Deadlines
from host.jobs.queries import is_running
from host.store.database import Store
from tests.support.databases import with_schema

STEP_S = 10


class Clock:
    """Runs with the real one, since the start times of processes do."""

    ahead_s = 0

    def __call__(self):
        return time.time() + self.ahead_s


class AgentShell:
    """A shell under an agent's name, which runs what a test tells it to."""

    def __init__(self, command, cwd):
        pipe, bash = subprocess.PIPE, shutil.which("bash")
        self.process = subprocess.Popen(
            command, executable=bash, cwd=cwd, stdin=pipe, stdout=pipe, text=True, start_new_session=True
        )
        self.pid = self.process.pid

    def _tell(self, line):
        print(line, file=self.process.stdin, flush=True)
        return self.process.stdout.readline()

    def start(self, command):
        child = psutil.Process(int(self._tell(f"{command} & echo $!")))
        until(lambda: child.cmdline() not in ([], self.process.args), f"{command} to start")
        return child.pid

    def end(self, pid):
        self._tell(f"kill -9 {pid}; wait {pid} 2>/dev/null; echo")

    def family(self):
        with suppress(psutil.NoSuchProcess):
            return [self.pid, *(child.pid for child in psutil.Process(self.pid).children(recursive=True))]
        return []

    def close(self):
        with self.process, suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)


class Desk:
    def __init__(self, store, folder):
        self.store, self.clock, self.folder, self.shells = store, store.clock, folder, []
        self.restart()

    def restart(self, **settings):
        """Forget all that is not in the database."""
        probe = ProcessProbe(lambda: [pid for shell in self.shells for pid in shell.family()], self.clock)
        self.sessions = Sessions(
            self.store, "desk", SessionSettings(**{"discover": False} | settings), probe.find, is_running
        )
        self.asks = Asks(
            self.sessions,
            AskSettings(),
            RiskRules(self.folder / "home", self.folder, agent_paths(self.folder), {}),
            probe.birth_of,
            SessionFiles(),
        )
        self.watch, self.deadlines = (
            ProcessWatcher(self.sessions, self.asks, probe),
            Deadlines(self.sessions, self.asks),
        )

    def launch(self, name="claude", *arguments):
        self.shells.append(AgentShell([name, *arguments], self.folder))
        return self.shells[-1]

    async def report(self, state, session="s", **fields):
        return await self.sessions.report(Report(agent="claude", session=session, state=state, **fields))

    async def hook(self, shell, state, session="s", **fields):
        """Report as a hook does: from a short-lived child of the agent."""
        hook = shell.start("sleep 600")
        reported = await self.report(state, session, reporter_pid=hook, **fields)
        shell.end(hook)
        return reported

    async def ask(self, text="make deploy", session="s", key=None, **fields):
        return await self.asks.open(AskRequest(agent="claude", session=session, tool="Bash", text=text, **fields), key)

    async def look(self):
        await self.deadlines.tick()
        await self.watch.look()

    async def advance(self, seconds):
        """In steps, because one leap of the clock is what a sleeping machine sees."""
        await self.look()
        while seconds > 0:
            self.clock.ahead_s += min(seconds, STEP_S)
            seconds -= STEP_S
            await self.look()

    def session(self, name="s"):
        return records.by_name(self.store, "desk", "claude", name)

    def lights(self):
        return {session.slot: session.light for session in records.slotted(self.store)}


@pytest.fixture
async def desk(tmp_path):
    async with Store(with_schema(tmp_path / "state.db"), Clock()) as store:
        desk = Desk(store, tmp_path)
        yield desk
        for shell in desk.shells:
            shell.close()
