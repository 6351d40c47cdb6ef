"""Reads a stretch of the event log: how each session, job and goal ended, and which asks were decided."""

import asyncio
from bisect import bisect_left
from collections import Counter, deque
from dataclasses import dataclass, field
from typing import NamedTuple

from host.store.catalogue import ASK_CLOSED, CARRY_ON_CHANGED, GOAL_CHANGED, JOB_ENDED, SESSION_CHANGED
from host.store.clock import STEPPED_SINCE
from host.store.database import Store
from host.store.sql import Reader

BATCH = 500
IN_TURN = "working"
SESSION_ENDINGS = ("done", "error", "limited", "exited")
GOAL_ENDINGS = {"complete": "done", "error": "error", "budget_limited": "budget_limited"}
DECISIONS = ("allowed", "denied", "answered", "expired")
NO_FAILURES = ("done", "cancelled")
_FIELDS = ("state", "light", "since", "ended_on_question", "reported_at", "job", "host", "session_id", "risk")
_CHANGES = (
    f"SELECT id, type, subject, at, {STEPPED_SINCE},"
    f" {', '.join(f'''json_extract(data, '$.{name}')''' for name in _FIELDS)} FROM events"
)


class Change(NamedTuple):
    """An event, with the keys of its data that matter here. `stepped_s` turns its times into the present clock's."""

    id: int
    type: str
    subject: str
    at: float
    stepped_s: float
    state: str
    light: str
    since: float
    ended_on_question: bool
    reported_at: float | None
    job: str | None
    host: str
    session_id: str
    risk: str | None


class Outcome(NamedTuple):
    state: str
    at: float
    event: int
    # Of a session's turn.
    began_at: float = 0


@dataclass
class Course:
    """How one session, job or goal went. `phase` is its last state that means something here."""

    phase: str | None = None
    began_at: float = 0
    # Of a job.
    last_event: int = 0
    outcomes: list[Outcome] = field(default_factory=list)


@dataclass
class History:
    own_host: str
    # The time of the oldest event, if retention has dropped those before it.
    cut_at: float | None
    max_decisions: int
    sessions: dict[str, Course] = field(default_factory=dict)
    jobs: dict[str, Course] = field(default_factory=dict)
    goals: dict[str, Course] = field(default_factory=dict)
    # By session: the last wait for a reset that came to nothing.
    failed_resumes: dict[str, Outcome] = field(default_factory=dict)
    # By session, and by whether they are routine: the newest, and how many there were.
    decisions: dict[tuple[str, bool], deque[Change]] = field(default_factory=dict)
    decided: Counter[tuple[str, bool]] = field(default_factory=Counter)

    def add(self, reader: Reader, change: Change) -> None:
        at = change.at + change.stepped_s
        if change.type == SESSION_CHANGED:
            if not change.job:  # which is told as the job
                self._add_of_session(reader, change)
        elif change.type == ASK_CLOSED:
            if change.state in DECISIONS:
                key = change.session_id, change.state == "allowed" and change.risk != "L4"
                self.decisions.setdefault(key, deque(maxlen=self.max_decisions)).append(change)
                self.decided[key] += 1
        elif change.type == CARRY_ON_CHANGED:
            if change.state == "failed" and not change.job:
                self.failed_resumes[change.session_id] = Outcome("failed", at, change.id, at)
        elif change.type == JOB_ENDED:
            course = self.jobs.setdefault(change.subject, Course())
            course.last_event = change.id
            if change.state != "needs_input":
                course.outcomes.append(Outcome(change.state, at, change.id))
        else:
            if change.subject not in self.goals:
                before = _last_before(reader, change)
                self.goals[change.subject] = Course(before.state if before else None)
            course = self.goals[change.subject]
            if change.state != course.phase and change.state in GOAL_ENDINGS:
                course.outcomes.append(Outcome(GOAL_ENDINGS[change.state], at, change.id))
            course.phase = change.state

    def _add_of_session(self, reader: Reader, change: Change) -> None:
        course = self.sessions.get(change.subject)
        if not course:
            course = self.sessions[change.subject] = self._course_before(reader, change)
        phase = _phase_after(course.phase, change)
        if phase == course.phase:
            return
        since = change.since + change.stepped_s
        if phase == IN_TURN:
            course.began_at = since
        elif phase in SESSION_ENDINGS:
            # An agent may exit without waiting for the hook of its turn's end.
            if change.state == "offline" and course.phase == "exited" and course.outcomes:
                course.outcomes.pop()
            course.outcomes.append(Outcome(phase, since, change.id, course.began_at))
        course.phase = phase

    def _course_before(self, reader: Reader, change: Change) -> Course:
        if before := _last_before(reader, change):
            phase = _phase_after(None, before)
            return Course(phase, before.since + before.stepped_s if phase == IN_TURN else 0)
        # Where retention has dropped the event of an ending, what follows it must not pass for one.
        is_old = change.since + change.stepped_s < (self.cut_at or 0)
        if is_old or (change.state == "offline" and change.host == self.own_host):
            return Course(_phase_after(None, change))
        return Course()


async def read(store: Store, own_host: str, since: float, max_decisions: int) -> History:
    """Up to the present, so that a row which is read at once afterwards agrees with it."""
    oldest, first = first_event_at(store, 0), first_event_at(store, since)
    history = History(own_host, _time_of(store, oldest) if oldest > 1 else None, max_decisions)
    types = SESSION_CHANGED, ASK_CLOSED, JOB_ENDED, GOAL_CHANGED, CARRY_ON_CHANGED
    while True:
        last = min(first + BATCH - 1, store.last_event)
        for row in store.tuples(
            f"{_CHANGES} WHERE id BETWEEN ? AND ? AND type IN (?, ?, ?, ?, ?)", first, last, *types
        ):
            history.add(store, Change(*row))
        if last == store.last_event:
            return history
        first = last + 1
        await asyncio.sleep(0)  # a long log must not starve the lights


def first_event_at(store: Store, at: float) -> int:
    """The id from which on events are of that time or later. No index has their times, but they come in order."""
    oldest: int = store.value("SELECT min(id) FROM events") or store.last_event + 1
    return oldest + bisect_left(range(oldest, store.last_event + 1), at, key=lambda each: _time_of(store, each))


def _time_of(store: Store, event_id: int) -> float:
    at: float | None = store.value(
        f"SELECT at + {STEPPED_SINCE} FROM events WHERE id >= ? ORDER BY id LIMIT 1", event_id
    )
    return store.clock() if at is None else at


def phase_of(reader: Reader, session_id: str) -> str | None:
    """As far as its last telling event says."""
    last = _last_telling(reader, SESSION_CHANGED, session_id, 2**62)
    return _phase_after(None, last) if last else None


def _last_before(reader: Reader, change: Change) -> Change | None:
    return _last_telling(reader, change.type, change.subject, change.id)


def _last_telling(reader: Reader, event_type: str, subject: str, before: int) -> Change | None:
    where = "subject = ? AND id < ? AND type = ? AND json_extract(data, '$.state') != 'stale'"
    rows = reader.tuples(f"{_CHANGES} WHERE {where} ORDER BY id DESC LIMIT 1", subject, before, event_type)
    return Change(*rows[0]) if rows else None


def _phase_after(phase: str | None, change: Change) -> str | None:
    """An ack, a rename, silence and an exit after its turn all leave a session's phase as it is."""
    if change.state == "stale":
        return phase
    if change.state == "offline":
        if change.light in ("done", "error"):
            return change.light
        return "exited" if phase == IN_TURN else phase
    if change.ended_on_question:
        return "done"
    if change.state in ("working", "waiting"):
        # Without hooks, `working` only says that its process is lively.
        return IN_TURN if change.reported_at else None
    return change.state
