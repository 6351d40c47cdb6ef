"""Turns what the processes do, and what the agents' own files say, into session states."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Protocol

from host.base.errors import Unavailable
from host.desk.ask_service import Asks
from host.desk.asks import exact
from host.desk.asks import records as asks
from host.desk.asks.records import Ask, AskState
from host.desk.figure_watch import FigureWatcher, Write
from host.desk.file_watch import FileWatcher
from host.desk.sessions import agent_files, records
from host.desk.sessions.agent_files import Verdict
from host.desk.sessions.records import Session
from host.desk.sessions.reports import AgentProcess, SessionOrigin
from host.desk.sessions.service import Sessions
from host.desk.sessions.stale_overlay import stored_asks, stored_sessions
from host.desk.sessions.states import TRANSITIONS, SessionSettings, Signal, State
from host.desk.sessions.verdicts import apply_verdict
from host.store import clock
from host.store.sql import Tx

# Start times and our clock differ by two roundings: the boot time to a second, and the start to a tick.
CLOCK_SLACK_S = 1.1
# Hooks and status lines come and go faster than this; a tool that is worth a light does not.
TOOL_MIN_AGE_S = 3.0
SHELLS = frozenset({"sh", "bash", "zsh", "dash", "fish", "pwsh", "powershell.exe", "cmd.exe", "bwrap"})


@dataclass(frozen=True)
class ChildProcess:
    name: str
    age_s: float
    command: str


@dataclass(frozen=True)
class ProcessSample:
    """A live agent process: its age, the CPU time of its whole tree, and its direct children."""

    age_s: float
    cpu_s: float
    children: tuple[ChildProcess, ...] = ()


class Probe(Protocol):
    def birth_of(self, pid: int) -> float | None:
        """Identifies a live process. None if there is none, or only its zombie."""

    def find(self, origin: SessionOrigin) -> AgentProcess | None: ...

    def listener(self, agent: str, port: int) -> AgentProcess | None:
        """The one of this agent that listens on a TCP port. Any thread may call this."""

    def refresh(self) -> None:
        """Catch up with the processes that began and ended."""

    def sample(self, pid: int, birth: float) -> ProcessSample | None: ...

    def at_rest(self, pid: int, turn: float, now: float) -> list[str] | None:
        """The names of the commands that a turn left running, once looks at them have shown that none is at work."""

    def discover(self, known: Collection[int]) -> list[AgentProcess]:
        """The agents that are none of the known processes, nor their launchers or their offspring."""


@dataclass
class CpuLoad:
    """Busy once the CPU has stayed over the threshold for the hold time, until it has stayed under it as long."""

    at: float
    cpu_s: float
    busy: bool = False
    differs_since: float | None = None

    def update(self, at: float, cpu_s: float, settings: SessionSettings) -> None:
        if at > self.at:
            over = (cpu_s - self.cpu_s) / (at - self.at) > settings.busy_cores
            if over == self.busy:
                self.differs_since = None
            elif self.differs_since is None:
                self.differs_since = self.at
            if self.differs_since is not None and at - self.differs_since >= settings.busy_hold_s:
                self.busy, self.differs_since = over, None
        self.at, self.cpu_s = at, cpu_s


def judge(
    session: Session, sample: ProcessSample | None, busy: bool, now: float, settings: SessionSettings
) -> Verdict | None:
    """What a look at its process says about a session that has no open ask."""
    if sample is None:
        return Verdict(Signal.PROCESS_GONE, f"process {session.pid} is gone")
    cpu = f"its processes use over {settings.busy_cores:g} of a core"
    if session.reported_at is None:
        if busy or sample.age_s < settings.new_process_s:
            return Verdict(Signal.PROCESS_LIVELY, f"no hooks; {cpu if busy else 'its process is new'}")
        return Verdict(Signal.PROCESS_QUIET, "no hooks; its process is alive and quiet")
    if session.firm_ttl or session.ended_on_question:
        return None
    for child in sample.children:
        if child.age_s < TOOL_MIN_AGE_S:
            continue
        started_at = now - child.age_s
        if session.state is State.WAITING:
            # After a quick answer, only its command line tells that the tool is the one that was asked about.
            is_asked = bool(session.detail) and _words(session.detail) in _words(child.command)
            if started_at > session.since + (-CLOCK_SLACK_S if is_asked else CLOCK_SLACK_S):
                return Verdict(Signal.TOOL_STARTED, f"it started {child.name} after it asked")
        elif session.state is State.WORKING:
            # Servers that the agent keeps for itself are older than its last word, and are no shells.
            earliest = session.since if child.name in SHELLS else session.reported_at
            if session.background or started_at > earliest - CLOCK_SLACK_S:
                return Verdict(Signal.ACTIVE, f"its tool {child.name} is running")
    return Verdict(Signal.ACTIVE, cpu) if busy else None


def _words(command: str) -> str:
    unquoted = re.sub(r"""['"\\]""", "", command)
    return f" {' '.join(unquoted.split())} "


def is_running(ask: Ask, sample: ProcessSample, now: float) -> bool:
    """Whether the command was started all the same, as after an answer at the keyboard, which fires no hook."""
    return any(
        TOOL_MIN_AGE_S <= child.age_s < now - ask.created_at + CLOCK_SLACK_S
        and _words(ask.text) in _words(child.command)
        for child in sample.children
    )


@dataclass
class ProcessWatcher:
    sessions: Sessions
    asks: Asks
    probe: Probe
    _loads: dict[str, CpuLoad] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._files = FileWatcher(self.sessions, self.asks, self.probe.at_rest)
        self._figures = FigureWatcher(self.sessions, self.asks.files)

    async def run(self) -> None:
        while True:
            await self.look()
            await self._files.pause()

    async def look(self) -> None:
        store, settings = self.sessions.store, self.sessions.settings
        with suppress(Unavailable):  # an agent's last words come before its end
            await self.sessions.backlog.record()
        slotted = [s for s in stored_sessions(store) if s.host == self.sessions.host]
        live = [s for s in slotted if s.state is not State.OFFLINE]
        watched = [s for s in live if s.pid]
        open_asks = [*map(Ask.from_row, stored_asks(store))]
        if watched or open_asks or settings.discover:
            self.probe.refresh()
        now, tick = store.clock(), clock.stopwatch_s(store)
        samples = {s.id: self.probe.sample(s.pid or 0, s.pid_birth or 0) for s in watched}
        self._loads = {
            key: self._loads.get(key) or CpuLoad(tick, sample.cpu_s) for key, sample in samples.items() if sample
        }
        asking = {ask.session_id for ask in open_asks}

        verdicts = []
        for session in live:
            if sample := samples.get(session.id):
                self._loads[session.id].update(tick, sample.cpu_s, settings)
            is_gone = bool(session.pid and not sample)
            if session.id in asking and not is_gone:
                continue
            verdict = None if is_gone else self._files.judge(session, now, tick)
            if not verdict and session.pid:
                verdict = judge(session, sample, bool(sample and self._loads[session.id].busy), now, settings)
            if verdict and self._is_news(session, verdict, now):
                verdicts.append((session, verdict))
        findings = self._files.findings(slotted) + self._figures.findings(live, now, tick)

        withdrawn, by_id = [], {session.id: session for session in slotted}
        for ask in open_asks:
            asker = by_id.get(ask.session_id) or records.by_id(store, ask.session_id)
            after = agent_files.after_keyboard(store, self.asks.files, asker, ask)
            is_gone = bool(ask.waiter_pid and not self.probe.sample(ask.waiter_pid, ask.waiter_birth or 0))
            # A refusal that ends the turn has a result too, but also ends the hook.
            if after is Signal.INTERRUPTED or (after and not is_gone):
                withdrawn.append((ask, after, agent_files.ANSWERED))
            elif is_gone:
                withdrawn.append((ask, Signal.ASKER_GONE, "its hook ended without an answer"))
            elif (sample := samples.get(ask.session_id)) and is_running(exact.of(store, ask), sample, now):
                withdrawn.append((ask, Signal.TOOL_STARTED, "it was allowed at the keyboard"))

        found = self.probe.discover({s.pid for s in slotted if s.pid}) if settings.discover else []
        stale_overlay = self.sessions.stale_overlay
        try:
            if verdicts or withdrawn or found or findings:
                await self.sessions.backlog.record()
                await store.write(lambda tx: self._record(tx, verdicts, withdrawn, found, findings))
        except Unavailable:
            changes = [(s, verdict) for s, verdict in verdicts if TRANSITIONS[verdict.signal][s.state] is not s.state]
            stale_overlay.verdicts = {session: (verdict.signal, verdict.evidence) for session, verdict in changes}
            gone = {s.id: verdict.evidence for s, verdict in verdicts if verdict.signal is Signal.PROCESS_GONE}
            stale_overlay.withdrawn = {ask.id: gone[ask.session_id] for ask in open_asks if ask.session_id in gone}
            stale_overlay.withdrawn |= {ask.id: reason for ask, _, reason in withdrawn}
            stale_overlay.show()
        else:
            stale_overlay.verdicts, stale_overlay.withdrawn = {}, {}
            self._files.stored()
            self._figures.stored()

    def _is_news(self, session: Session, verdict: Verdict, now: float) -> bool:
        """Evidence that merely confirms a state is written only often enough to keep it from expiring."""
        state = TRANSITIONS[verdict.signal].get(session.state)
        return state is not None and (
            state is not session.state
            or bool(verdict.status)
            or now - session.seen_at > self.sessions.settings.working_ttl_s / 4
        )

    def _record(
        self,
        tx: Tx,
        verdicts: list[tuple[Session, Verdict]],
        withdrawn: list[tuple[Ask, Signal, str]],
        found: list[AgentProcess],
        findings: list[Write],
    ) -> None:
        settings = self.sessions.settings
        for write in findings:
            write(tx)
        for session, verdict in verdicts:
            if records.by_id(tx, session.id) == session:  # else a report overtook this look
                apply_verdict(tx, session, verdict, settings)
        for ask, signal, reason in withdrawn:
            if asks.by_id(tx, ask.id).state is AskState.OPEN:
                # A hook that gave up has reported that its agent goes on waiting.
                gave_up = signal is Signal.ASKER_GONE and records.by_id(tx, ask.session_id).waiting_ref == ask.ref
                after = Signal.ASKED if gave_up and ask.ref else signal
                self.asks.close(tx, ask, AskState.WITHDRAWN, after, f"is withdrawn: {reason}", reason=reason)
        for process in found:
            if not records.select(tx, "slot IS NOT NULL AND host = ? AND pid = ?", self.sessions.host, process.pid):
                origin = SessionOrigin(agent=process.agent, session=f"pid-{process.pid}")
                session = replace(records.claim(tx, self.sessions.host, origin, process), reported_at=None)
                records.save(tx, records.enter(session, State.IDLE, "no hooks; found by its process", tx.now, settings))
