"""Finds a job's tasks, and what the system tells of each. A command's name is never evidence."""

import os
import termios
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from host.jobs.tree import is_alive, members_of, unless_gone

# Parts of the names of the kernel functions in which a process sleeps. Only Linux tells them.
ON_A_TIMER = "nanosleep"
ON_A_PIPE = ("pipe_read", "pipe_wait")
ON_A_LOCAL_SOCKET = ("unix_stream_read", "unix_stream_data_wait")
FILE_WATCHES = ("anon_inode:inotify", "anon_inode:[fanotify]")
# An idle event loop wakes itself by writes of this size, which are no output.
WAKEUP_BYTES = 8


@dataclass
class BackgroundTask:
    """One look at a task."""

    session: int
    processes: set[psutil.Process]
    program: str = ""
    ports: set[int] = field(default_factory=set)
    has_named_socket: bool = False
    watches_files: bool = False
    # It is asleep on a timer or waits for a reply, so it may go on by itself.
    may_go_on: bool = False
    is_computing: bool = False
    # Those at the ends of its tree that neither belong to a server nor wait for input.
    workers: set[psutil.Process] = field(default_factory=set)
    commands: set[tuple[str, ...]] = field(default_factory=set)
    cpu_s: float = 0
    output_mark: int = 0

    @property
    def serves(self) -> bool:
        return bool(self.ports) or self.has_named_socket or self.watches_files

    @property
    def name(self) -> str:
        """Without its arguments, which may hold a key."""
        return f"{self.program} on port {min(self.ports)}" if self.ports else self.program


def attached_tasks(cli_pid: int) -> list[BackgroundTask]:
    """Those that a living CLI started itself. This process's own is none of them."""
    children: dict[int, list[psutil.Process]] = defaultdict(list)
    by_session: dict[int, list[psutil.Process]] = defaultdict(list)
    sessions = {}
    for pid in psutil.pids():
        with unless_gone():
            process, sessions[pid] = psutil.Process(pid), os.getsid(pid)
            children[process.ppid()].append(process)
            by_session[sessions[pid]].append(process)
    tasks, launchers = [], [cli_pid]
    while launchers:
        launcher = launchers.pop()
        for child in children[launcher]:
            session = sessions[child.pid]
            if session == sessions.get(cli_pid):
                # A launcher hands its output on to the CLI proper. A helper, such as an MCP server, has its own.
                launchers += [child.pid] if _link(child.pid, 1) == _link(launcher, 1) else []
            elif session != os.getsid(0):
                family = list(by_session[session])
                for member in family:
                    family += [process for process in children[member.pid] if process not in family]
                tasks.append(examine(session, family))
    return [task for task in tasks if task.workers or task.serves]


def detached_tasks(job_session: str, cli_pid: int) -> list[BackgroundTask]:
    """Those that have outlived the CLI."""
    by_session = defaultdict(list)
    for process in members_of(job_session):
        with unless_gone():
            by_session[os.getsid(process.pid)].append(process)
    tasks = [examine(session, processes) for session, processes in by_session.items() if session != cli_pid]
    return [task for task in tasks if task.workers or task.serves]


def in_sessions(sessions: Collection[int]) -> dict[int, list[psutil.Process]]:
    found = defaultdict(list)
    for pid in psutil.pids():
        with unless_gone():
            if (session := os.getsid(pid)) in sessions:
                found[session].append(psutil.Process(pid))
    return found


def examine(session: int, processes: Iterable[psutil.Process]) -> BackgroundTask:
    task = BackgroundTask(session, set(filter(is_alive, processes)))
    parents, names, servers, readers = {}, {}, [], set()
    for process in sorted(task.processes, key=lambda process: process.pid):
        with unless_gone(), process.oneshot():
            parents[process.pid] = process.ppid()
            # Node names its process after a thread.
            names[process.pid] = os.path.basename(process.exe()) or process.name()
            task.commands.add(tuple(process.cmdline()))
            # The times of ended children count too, or a build of many short steps would look idle.
            task.cpu_s += sum(process.cpu_times()[:4])
            task.is_computing |= process.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
            task.output_mark += _output_mark(process)
            sleeps_in = _sleeps_in(process.pid)
            task.may_go_on |= sleeps_in is None or ON_A_TIMER in sleeps_in
            if _awaits_input(process.pid, sleeps_in or ""):
                readers.add(process.pid)
            if _note_services(process, task):
                servers.append(process.pid)

    def belongs_to_a_server(pid: int) -> bool:
        return pid in servers or (pid in parents and belongs_to_a_server(parents[pid]))

    ends = {process for process in task.processes if process.pid not in parents.values()}
    task.workers = {end for end in ends if end.pid not in readers and not belongs_to_a_server(end.pid)}
    named = servers or sorted(worker.pid for worker in task.workers)
    task.program = names.get(named[0], "a process") if named else "a process"
    return task


def _note_services(process: psutil.Process, task: BackgroundTask) -> bool:
    """Whether the process waits for others to call on it, or for files to change."""
    sockets = process.net_connections("all")
    ports = {socket.laddr.port for socket in sockets if socket.status == psutil.CONN_LISTEN and socket.laddr}
    has_named_socket = any(isinstance(socket.laddr, str) and socket.laddr for socket in sockets)
    descriptors = Path(f"/proc/{process.pid}/fd")
    watches = descriptors.is_dir() and any(_link(process.pid, name) in FILE_WATCHES for name in os.listdir(descriptors))
    task.ports |= ports
    task.has_named_socket |= has_named_socket
    task.watches_files |= watches
    task.may_go_on |= any(
        socket.status == psutil.CONN_ESTABLISHED and socket.laddr and socket.laddr.port not in ports
        for socket in sockets
    )
    return bool(ports) or has_named_socket or watches


def _awaits_input(pid: int, sleeps_in: str) -> bool:
    """As a filter in a pipeline does, or an interpreter at its prompt."""
    source = _link(pid, 0) or ""
    if source.startswith("socket:") and any(name in sleeps_in for name in ON_A_LOCAL_SOCKET):
        return True
    if source.startswith("/dev/pts/"):
        with unless_gone(), suppress(termios.error):
            terminal = os.open(f"/proc/{pid}/fd/0", os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
            try:
                if not termios.tcgetattr(terminal)[3] & termios.ICANON:  # a line editor has it
                    return True
            finally:
                os.close(terminal)
    return any(name in sleeps_in for name in ON_A_PIPE)


def _output_mark(process: psutil.Process) -> int:
    """A figure that changes when the process prints. Only a file tells exactly."""
    if (output := Path(f"/proc/{process.pid}/fd/1")).is_file():
        return output.stat().st_size
    if not psutil.LINUX:
        return 0
    counts = process.io_counters()
    return int(counts.write_chars - WAKEUP_BYTES * counts.write_count)


def _sleeps_in(pid: int) -> str | None:
    with unless_gone():
        return Path(f"/proc/{pid}/wchan").read_text()
    return None


def _link(pid: int, descriptor: int | str) -> str | None:
    with unless_gone():
        return os.readlink(f"/proc/{pid}/fd/{descriptor}")
    return None
