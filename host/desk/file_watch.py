"""The watch's reading of the agents' own files, and of what their turns left in the background."""

import asyncio
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from host.desk.ask_service import Asks
from host.desk.asks import records as asks
from host.desk.asks.records import Ask
from host.desk.figure_watch import Write
from host.desk.sessions import agent_files, records, texts, verdicts
from host.desk.sessions.agent_files import FileStatus, Verdict
from host.desk.sessions.records import Session
from host.desk.sessions.service import Sessions
from host.desk.sessions.stale_overlay import stored_sessions
from host.desk.sessions.states import Signal, State
from host.store.sql import Tx

# How often the files are read between two looks at the processes: while a dialog is new, and otherwise.
DIALOG_POLL_S, FILE_POLL_S = 0.25, 1.0
# Whoever sits at the terminal has answered by then. A dialog may stay up for days.
NEW_DIALOG_S = 20.0
# What a turn left running is examined each second at first, then at each look, and then seldom.
JUST_LEFT_S, RECENTLY_LEFT_S, SELDOM_S = 6.0, 60.0, 15.0
WITH_FILES = "slot NOTNULL AND transcript NOTNULL AND state != 'offline' AND NOT ended_on_question"


@dataclass
class FileWatcher:
    sessions: Sessions
    asks: Asks
    at_rest: Callable[[int, float, float], list[str] | None]
    _rows: tuple[int, list[tuple[Session, list[Ask]]]] | None = None
    _examined_at: dict[str, float] = field(default_factory=dict)
    # By session, its title and its activity: as they were last read, and as they are stored.
    _read: dict[str, tuple[str | None, str | None]] = field(default_factory=dict)
    _stored: dict[str, tuple[str | None, str | None]] = field(default_factory=dict)

    async def pause(self) -> None:
        """Until the next look is due, or an agent's files have news. They cost far less to read than the processes."""
        left_s, unread_s = self.sessions.settings.poll_s, 0.0
        if not self._followed():
            await asyncio.sleep(left_s)  # a session that comes meanwhile waits for the next look
            return
        while True:
            step_s = min(left_s, DIALOG_POLL_S if self._at_new_dialogs() else FILE_POLL_S)
            await asyncio.sleep(step_s)
            left_s, unread_s = left_s - step_s, unread_s + step_s
            if left_s <= 0:
                return
            due = self._followed() if unread_s >= FILE_POLL_S else self._at_new_dialogs()
            unread_s %= FILE_POLL_S
            if any(self._has_news(*each) for each in due):
                self._rows = None
                return

    def judge(self, session: Session, now: float, tick: float) -> Verdict | None:
        """Of a live session that has no open ask."""
        return self._by_commands(session, now, tick) or self._by_status(session, now)

    def findings(self, slotted: list[Session]) -> list[Write]:
        """What the files tell besides a state. Call `stored` once these have been written."""
        files, settings = self.asks.files, self.sessions.settings
        live = [session for session in slotted if session.state is not State.OFFLINE]
        self._examined_at = {s.id: self._examined_at[s.id] for s in live if s.background and s.id in self._examined_at}
        self._read = {}
        writes: list[Write] = []
        for session in live if settings.texts else ():
            title, activity = files.title(session), files.activity(session) if session.state is State.WORKING else None
            self._read[session.id] = title, activity
            stored_title, stored_activity = self._stored.get(session.id, (None, None))
            is_renamed = title and texts.wants_title(self.sessions.store, session.id, title, stored_title)
            if is_renamed or activity not in (None, stored_activity):
                writes.append(partial(self._note, session, title, activity))
        for session in slotted:
            # A CLI may exit without waiting for the hook that would have told of its failure.
            status = files.status(session) if session.light is State.OFFLINE else None
            if status and agent_files.failed_before_its_end(self.sessions.store, session, status):
                writes.append(partial(_turn_red, session, status))
        return writes

    def stored(self) -> None:
        self._stored = self._read

    def _note(self, session: Session, title: str | None, activity: str | None, tx: Tx) -> None:
        texts.note(tx, records.by_id(tx, session.id), self.sessions.settings, title=title, activity=activity)

    def _followed(self) -> list[tuple[Session, list[Ask]]]:
        """With their open asks. What changes in a row without an event can only cause a needless look."""
        store = self.sessions.store
        if not self._rows or self._rows[0] != store.last_event:
            last_event, open_asks = store.last_event, asks.open_asks(store)
            followed = stored_sessions(store, WITH_FILES)
            self._rows = last_event, [(s, [ask for ask in open_asks if ask.session_id == s.id]) for s in followed]
        return self._rows[1]

    def _at_new_dialogs(self) -> list[tuple[Session, list[Ask]]]:
        since = self.sessions.store.clock() - NEW_DIALOG_S
        return [(s, open_asks) for s, open_asks in self._followed() if s.state is State.WAITING and s.since > since]

    def _has_news(self, session: Session, open_asks: list[Ask]) -> bool:
        store = self.sessions.store
        if open_asks:
            return any(agent_files.after_keyboard(store, self.asks.files, session, ask) for ask in open_asks)
        now = store.clock()
        if session.background and now - (session.reported_at or 0) < JUST_LEFT_S:
            return True
        verdict = self._by_status(session, now)
        return bool(verdict and verdict.signal is not Signal.ACTIVE)

    def _by_status(self, session: Session, now: float) -> Verdict | None:
        status = self.asks.files.status(session)
        verdict = agent_files.judge_status(session, status, now, self.sessions.settings)
        return verdict if verdict and status and agent_files.is_own(self.sessions.store, session, status) else None

    def _by_commands(self, session: Session, now: float, tick: float) -> Verdict | None:
        """A turn is over if all that it left in the background are servers, or have long been silent."""
        if not (session.background and session.pid and session.reported_at) or session.firm_ttl:
            return None
        if not (session.only_commands or ((status := self.asks.files.status(session)) and status.has_commands)):
            return None
        is_due = tick - self._examined_at.get(session.id, -math.inf) >= SELDOM_S
        if now - session.reported_at > RECENTLY_LEFT_S and not is_due:
            return None
        self._examined_at[session.id] = tick
        if (names := self.at_rest(session.pid, session.reported_at, tick)) is None:
            return None
        ended = FileStatus(State.DONE, now, detail=f"left running: {', '.join(names)}" if names else "")
        return Verdict(Signal.FINISHED, "nothing in its background is at work", ended)


def _turn_red(ended: Session, status: FileStatus, tx: Tx) -> None:
    if records.by_id(tx, ended.id) == ended:
        records.save(tx, replace(ended, light=State.ERROR, detail=verdicts.detail_of(status)))
