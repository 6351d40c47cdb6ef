"""Looks at this machine's processes with psutil.

Scanning every process each time costs several percent of a core, so only new pids are inspected, and the family
tree is kept from one look to the next.
"""

import math
import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice, takewhile
from typing import TYPE_CHECKING

import psutil

from gateway.agents.processes import identify, is_shared_server, is_spare
from gateway.agents.registry import CLIS
from gateway.system.terminals import terminal_of
from host.desk.sessions.reports import AgentProcess, SessionOrigin
from host.desk.watch import ChildProcess, ProcessSample

if TYPE_CHECKING:
    from gateway.agents.left_running import LeftRunning

# A fork takes its own name only at exec, so a new process gets a second inspection.
INSPECTIONS = 2
MAX_ANCESTORS = 32
JOB_RUNNER = "host.jobs.runner"


@dataclass
class _Known:
    process: psutil.Process
    parent: int = 0
    name: str = ""
    command: str = ""
    agent: str | None = None
    is_spare: bool = False
    birth: float | None = None
    inspections: int = 0
    left_running: "tuple[float, LeftRunning] | None" = None


def _birth(process: psutil.Process) -> float:
    # Linux derives start times from a boot time that moves with the clock, as after sleep; the offset does not.
    return round(process.create_time() - psutil.boot_time(), 2) if sys.platform == "linux" else process.create_time()


def _clock_at_birth_zero() -> float:
    """Turns a birth into a time by the clock as it stands now, which psutil's own, once read, is not."""
    return psutil.boot_time() if sys.platform == "linux" else 0


def _command_of(process: psutil.Process) -> tuple[str, list[str]]:
    try:
        return process.name(), process.cmdline()
    except psutil.Error:
        return "", []


def _ancestors(process: psutil.Process) -> Iterator[psutil.Process]:
    while parent := process.parent():
        yield parent
        process = parent


def _describe(agent: str, process: psutil.Process, launchers: tuple[int, ...] = ()) -> AgentProcess:
    cwd = process.as_dict(["cwd"])["cwd"]
    return AgentProcess(agent, process.pid, _birth(process), cwd, terminal_of(process), launchers)


class ProcessProbe:
    def __init__(
        self, list_pids: Callable[[], Iterable[int]] = psutil.pids, clock: Callable[[], float] = time.time
    ) -> None:
        self._list_pids, self._clock = list_pids, clock
        self._known: dict[int, _Known] = {}
        self._children: dict[int, list[_Known]] = {}
        self._birth_zero = _clock_at_birth_zero()

    def birth_of(self, pid: int) -> float | None:
        """Identifies a live process, since its pid alone may be reused. None if there is none, or only its zombie."""
        try:
            process = psutil.Process(pid)
            with process.oneshot():
                return None if process.status() == psutil.STATUS_ZOMBIE else _birth(process)
        except psutil.Error:
            return None

    def find(self, origin: SessionOrigin) -> AgentProcess | None:
        with suppress(psutil.Error):
            if origin.pid:
                return _describe(origin.agent, psutil.Process(origin.pid))
            if origin.reporter_pid:
                with suppress(psutil.NoSuchProcess):  # a hook that timed out has not waited
                    if found := self._agent_among(_ancestors(psutil.Process(origin.reporter_pid)), origin):
                        return found
                if origin.agent_pid and identify(*_command_of(psutil.Process(origin.agent_pid))):
                    return self.find_by_parent(origin, origin.agent_pid, born_by=math.inf)
        return None

    def find_by_parent(self, origin: SessionOrigin, parent_pid: int, born_by: float) -> AgentProcess | None:
        """For a hook that is gone. A process that was born after it has only been given its parent's pid."""
        with suppress(psutil.Error):
            if _birth(parent := psutil.Process(parent_pid)) <= born_by:
                return self._agent_among(chain([parent], _ancestors(parent)), origin)
        return None

    def _agent_among(self, ancestors: Iterable[psutil.Process], origin: SessionOrigin) -> AgentProcess | None:
        line = islice(ancestors, MAX_ANCESTORS)
        for process in line:
            command = _command_of(process)
            if is_shared_server(*command):
                return self._sole_client(origin)
            if agent := identify(*command):
                if agent != origin.agent:
                    return None
                launchers = takewhile(lambda parent: identify(*_command_of(parent)) == origin.agent, line)
                found = _describe(agent, process, tuple(parent.pid for parent in launchers))
                return replace(found, runs_its_sessions=not CLIS[agent].shared_server)
        return None

    def _sole_client(self, origin: SessionOrigin) -> AgentProcess | None:
        """A shared server descends from whichever terminal came first, so only the folder tells whose hook it ran."""
        self.refresh()
        clients = []
        for pid, known in self._known.items():
            if known.agent == origin.agent and not any(parent.agent for parent in self._lineage(pid)):
                with suppress(psutil.Error):
                    clients.append(_describe(origin.agent, psutil.Process(pid)))
        here = [client for client in clients if client.cwd == origin.cwd]
        return replace(here[0], is_guess=True) if len(here) == 1 else None

    def listener(self, agent: str, port: int) -> AgentProcess | None:
        def is_agent(process: psutil.Process) -> bool:
            return identify(*_command_of(process)) == agent

        for pid in self._list_pids():
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                sockets = process.net_connections("tcp") if is_agent(process) else []
                if any(each.status == psutil.CONN_LISTEN and each.laddr[1:] == (port,) for each in sockets):
                    # The outermost, as it is discovered: a launcher may have started the real program.
                    return _describe(agent, [process, *takewhile(is_agent, _ancestors(process))][-1])
        return None

    def refresh(self) -> None:
        before, self._known, self._birth_zero = self._known, {}, _clock_at_birth_zero()
        self._children = defaultdict(list)
        for pid in self._list_pids():
            try:
                known = before.get(pid) or _Known(psutil.Process(pid))
            except psutil.Error:
                continue
            if known.inspections < INSPECTIONS:
                self._inspect(known)
            self._known[pid] = known
            self._children[known.parent].append(known)

    def _inspect(self, known: _Known) -> None:
        known.inspections += 1
        with suppress(psutil.Error), known.process.oneshot():
            known.parent, known.name = known.process.ppid(), known.process.name()
            arguments = known.process.cmdline()
            known.command = " ".join(arguments)
            agent = identify(known.name, arguments)
            known.agent = agent if agent and (not psutil.POSIX or known.process.uids().real == os.getuid()) else None
            known.is_spare = is_spare(known.name, arguments)

    def sample(self, pid: int, birth: float) -> ProcessSample | None:
        try:
            root = self._same_process(pid, birth)
            with root.oneshot():
                if root.status() == psutil.STATUS_ZOMBIE:
                    return None
                cpu_s = sum(root.cpu_times()[:4])
        except psutil.Error:
            return None
        now = self._clock() - self._birth_zero
        children = []
        for known in self._offspring(pid):
            with suppress(psutil.Error), known.process.oneshot():
                # The times of ended children count too, or a build of many short steps would look idle.
                cpu_s += sum(known.process.cpu_times()[:4])
                if known.parent == pid and known.process.status() != psutil.STATUS_ZOMBIE:
                    known.birth = known.birth or _birth(known.process)
                    children.append(ChildProcess(known.name, now - known.birth, known.command))
        return ProcessSample(now - birth, cpu_s, tuple(children))

    def at_rest(self, pid: int, turn: float, now: float) -> list[str] | None:
        if not psutil.POSIX or pid not in self._known:
            return None
        from gateway.agents.left_running import LeftRunning  # not on Windows

        known = self._known[pid]
        if not known.left_running or known.left_running[0] != turn:
            known.left_running = turn, LeftRunning()
        families = [[child, *self._offspring(child.process.pid)] for child in self._children.get(pid, ())]
        return known.left_running[1].at_rest(pid, [[each.process for each in family] for family in families], now)

    def discover(self, known: Collection[int]) -> list[AgentProcess]:
        launchers = {parent.process.pid for pid in known for parent in self._lineage(pid)}
        found = []
        for pid, candidate in self._known.items():
            if not candidate.agent or candidate.inspections < INSPECTIONS or pid in known or pid in launchers:
                continue
            if candidate.is_spare or any(
                parent.agent or parent.is_spare or JOB_RUNNER in parent.command for parent in self._lineage(pid)
            ):
                continue
            with suppress(psutil.Error):
                if candidate.process.is_running() and candidate.process.status() != psutil.STATUS_ZOMBIE:
                    found.append(_describe(candidate.agent, psutil.Process(pid)))
        return found

    def _same_process(self, pid: int, birth: float) -> psutil.Process:
        """A birth costs two reads of the boot time, so it is worked out once; psutil's own identity tells a reuse."""
        process = psutil.Process(pid)
        known = self._known.get(pid)
        if not known or known.process != process:
            known = self._known[pid] = _Known(process)
        if known.birth is None:
            known.birth = _birth(process)
        if known.birth != birth:
            raise psutil.NoSuchProcess(pid)
        return known.process

    def _offspring(self, pid: int, depth: int = 0) -> Iterator[_Known]:
        for child in self._children.get(pid, ()) if depth < MAX_ANCESTORS else ():
            yield child
            yield from self._offspring(child.process.pid, depth + 1)

    def _lineage(self, pid: int) -> list[_Known]:
        lineage: list[_Known] = []
        known = self._known.get(pid)
        while known and len(lineage) < MAX_ANCESTORS and (known := self._known.get(known.parent)):
            lineage.append(known)
        return lineage
