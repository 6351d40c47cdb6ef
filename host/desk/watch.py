"""Turns what the processes do, and what the agents' own files say, into session states."""

import asyncio
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Protocol

from host.base.errors import Unavailable
from host.desk.ask_service import Asks
from host.desk.asks import exact
from host.desk.asks import records as asks
from host.desk.asks import steps as ask_steps
from host.desk.asks.records import Ask, AskState
from host.desk.sessions import agent_files, records, texts
from host.desk.sessions.agent_files import Verdict
from host.desk.sessions.records import Session
from host.desk.sessions.reports import AgentProcess, SessionOrigin
from host.desk.sessions.service import Sessions
from host.desk.sessions.stale_overlay import stored_asks, stored_sessions
from host.desk.sessions.states import TRANSITIONS, SessionSettings, Signal, State
from host.store import clock
from host.store.sql import Tx

# Start times and our clock differ by two roundings: the boot time to a second, and the start to a tick.
CLOCK_SLACK_S = 1.1
# Hooks and status lines come and go faster than this; a tool that is worth a light does not.
TOOL_MIN_AGE_S = 3.0
# How often the agents' files are read between two looks: while a dialog is new, and otherwise.
DIALOG_POLL_S, FILE_POLL_S = 0.25, 1.0
# Whoever sits at the terminal has answered by then. A dialog may stay up for days.
NEW_DIALOG_S = 20.0
# The wait for a dialog that no hook has told of. No report settles it, so another tool's end leaves the light amber.
UNNAMED_DIALOG = "dialog"
MAX_DETAIL_CHARS = 500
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
            if started_at > session.since + CLOCK_SLACK_S:
                return Verdict(Signal.TOOL_STARTED, f"it started {child.name} after it asked")
        elif session.state is State.WORKING:
            # Servers that the agent keeps for itself are older than its last word, and are no shells.
            earliest = session.since if child.name in SHELLS else session.reported_at
            if session.background or started_at > earliest - CLOCK_SLACK_S:
                return Verdict(Signal.ACTIVE, f"its tool {child.name} is running")
    return Verdict(Signal.ACTIVE, cpu) if busy else None


def is_running(ask: Ask, sample: ProcessSample, now: float) -> bool:
    """Whether the command was started all the same, as after an answer at the keyboard, which fires no hook."""

    def words(command: str) -> str:
        unquoted = re.sub(r"""['"\\]""", "", command)
        return f" {' '.join(unquoted.split())} "

    return any(
        TOOL_MIN_AGE_S <= child.age_s < now - ask.created_at + CLOCK_SLACK_S and words(ask.text) in words(child.command)
        for child in sample.children
    )


def _storable(text: str) -> str:
    """JSON can hold half a surrogate pair, which UTF-8 cannot."""
    return text.encode(errors="backslashreplace").decode()


@dataclass
class ProcessWatcher:
    sessions: Sessions
    asks: Asks
    probe: Probe
    _loads: dict[str, CpuLoad] = field(default_factory=dict)
    _titles: dict[str, str] = field(default_factory=dict)

    async def run(self) -> None:
        while True:
            await self.look()
            await self._pause()

    async def _pause(self) -> None:
        """Until the next look is due, or an agent's files have news. They cost far less to read than the processes."""
        store, left_s = self.sessions.store, self.sessions.settings.poll_s
        if not store.value("SELECT 1 FROM main.sessions WHERE slot NOTNULL AND transcript NOTNULL LIMIT 1"):
            await asyncio.sleep(left_s)  # a session that comes meanwhile waits for the next look
            return
        while True:
            waits = "SELECT max(since) FROM main.sessions WHERE slot NOTNULL AND state = 'waiting'"
            has_new_dialog = store.clock() - (store.value(f"{waits} AND NOT ended_on_question") or 0) < NEW_DIALOG_S
            step_s = min(left_s, DIALOG_POLL_S if has_new_dialog else FILE_POLL_S)
            await asyncio.sleep(step_s)
            if (left_s := left_s - step_s) <= 0:
                return
            busy = "slot NOTNULL AND transcript NOTNULL AND state IN ('working', 'waiting') AND NOT ended_on_question"
            if any(map(self._has_news, stored_sessions(store, busy))):
                return

    def _has_news(self, session: Session) -> bool:
        store = self.sessions.store
        if session.state is State.WAITING and (open_asks := asks.open_asks(store, session.id)):
            return any(agent_files.after_keyboard(store, self.asks.files, session, ask) for ask in open_asks)
        return bool(self._by_status(session, store.clock()))

    def _by_status(self, session: Session, now: float) -> Verdict | None:
        return agent_files.judge_status(session, self.asks.files.status(session), now, self.sessions.settings)

    async def look(self) -> None:
        store, settings = self.sessions.store, self.sessions.settings
        with suppress(Unavailable):  # an agent's last words come before its end
            await self.sessions.backlog.record()
        slotted = [s for s in stored_sessions(store) if s.host == self.sessions.host]
        live = [s for s in slotted if s.state is not State.OFFLINE]
        watched = [s for s in live if s.pid]
        open_asks = [*map(Ask.from_row, stored_asks(store))]
        if watched or settings.discover:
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
            verdict = None if is_gone else self._by_status(session, now)
            if not verdict and session.pid:
                verdict = judge(session, sample, bool(sample and self._loads[session.id].busy), now, settings)
            if verdict and self._is_news(session, verdict, now):
                verdicts.append((session, verdict))
        titles = {s.id: title for s in live if settings.texts and (title := self.asks.files.title(s))}
        renamed = [
            (s, titles[s.id])
            for s in live
            if s.id in titles and texts.wants_title(store, s.id, titles[s.id], self._titles.get(s.id))
        ]

        withdrawn = []
        for ask in open_asks:
            after = agent_files.after_keyboard(store, self.asks.files, records.by_id(store, ask.session_id), ask)
            is_gone = bool(ask.waiter_pid and self.probe.birth_of(ask.waiter_pid) != ask.waiter_birth)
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
            if verdicts or withdrawn or found or renamed:
                await self.sessions.backlog.record()
                await store.write(lambda tx: self._record(tx, verdicts, withdrawn, found, renamed))
        except Unavailable:
            changes = [(s, verdict) for s, verdict in verdicts if TRANSITIONS[verdict.signal][s.state] is not s.state]
            stale_overlay.verdicts = {session: (verdict.signal, verdict.evidence) for session, verdict in changes}
            gone = {s.id: verdict.evidence for s, verdict in verdicts if verdict.signal is Signal.PROCESS_GONE}
            stale_overlay.withdrawn = {ask.id: gone[ask.session_id] for ask in open_asks if ask.session_id in gone}
            stale_overlay.withdrawn |= {ask.id: reason for ask, _, reason in withdrawn}
            stale_overlay.show()
        else:
            stale_overlay.verdicts, stale_overlay.withdrawn = {}, {}
            self._titles = titles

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
        renamed: list[tuple[Session, str]],
    ) -> None:
        settings = self.sessions.settings
        for session, title in renamed:
            texts.note(tx, session, settings, title=title)
        for session, verdict in verdicts:
            if records.by_id(tx, session.id) == session:  # else a report overtook this look
                self._apply(tx, session, verdict)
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

    def _apply(self, tx: Tx, session: Session, verdict: Verdict) -> None:
        settings, signal, status = self.sessions.settings, verdict.signal, verdict.status
        if signal is Signal.PROCESS_GONE:
            ask_steps.settle(tx, session.id, "*", verdict.evidence)
        if status and signal is Signal.FINISHED:
            session = records.end_turn(session, status.message, verdict.evidence, tx.now, settings)
        else:
            session = records.enter(session, TRANSITIONS[signal][session.state], verdict.evidence, tx.now, settings)
        if signal is Signal.ASKED:
            session = replace(session, waiting_ref=UNNAMED_DIALOG)
        elif status and signal is not Signal.FINISHED:
            session = replace(session, detail=_storable(" ".join(status.detail[:MAX_DETAIL_CHARS].split())))
            if signal is Signal.HIT_LIMIT and status.resets_at:
                session = replace(session, resets_at=status.resets_at, expires_at=status.resets_at)
        if status and status.message:
            texts.note(tx, session, settings, message=status.message)
        records.save(tx, session)
