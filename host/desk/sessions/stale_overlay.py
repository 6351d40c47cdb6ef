"""While state.db cannot be written: shows every reader which sessions and asks are no longer as they are stored."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from host.base.errors import Unavailable
from host.desk.asks.records import Ask, AskState
from host.desk.sessions import records
from host.desk.sessions.backlog import Backlog, PendingReport
from host.desk.sessions.records import IsJobRunning, Session
from host.desk.sessions.states import OUTCOMES, TURN_OVER, Signal, State
from host.store import clock
from host.store.catalogue import ASK_CLOSED, SESSION_CHANGED
from host.store.database import Store
from host.store.sql import Reader, Tx, new_id
from host.store.unwritten import Row

CAUSE = "but state.db cannot be written"
MAX_NEWCOMERS = 100
BY_NAME = "FROM main.sessions WHERE host = ? AND agent = ? AND session = ?"
NamesOf = Callable[[PendingReport, Reader], tuple[str, str]]


def stored_sessions(reader: Reader, where: str = "slot IS NOT NULL ORDER BY slot") -> list[Session]:
    """As they are written, whatever is shown in their place."""
    return [Session.from_row(row) for row in reader.all(f"SELECT * FROM main.sessions WHERE {where}")]


def stored_asks(reader: Reader) -> list[Row]:
    return reader.all("SELECT rowid AS rowid, * FROM main.asks WHERE state = 'open' ORDER BY rowid")


class StaleOverlay:
    """Whoever could not write what it saw notes it here, and takes it back once it has."""

    def __init__(self, store: Store, host: str, backlog: Backlog, is_job_running: IsJobRunning, names: NamesOf) -> None:
        self._names = names
        self._store, self._host, self._backlog, self._is_job_running = store, host, backlog, is_job_running
        # What the last look at the processes found: by session as it was stored then, and by ask.
        self.verdicts: dict[Session, tuple[Signal, str]] = {}
        self.withdrawn: dict[str, str] = {}
        # Evidence against all sessions of a worker, and against that of a job for as long as it is stored as running.
        self._hosts: dict[str, str] = {}
        self._jobs: dict[str, str] = {}
        self._shown: dict[str, Session] = {}
        self._to_correct: dict[str, Session] = {}

    def show(self) -> None:
        store, unwritten = self._store, self._store.unwritten
        now, slotted = store.clock(), stored_sessions(store)
        reports = self._unrecorded()
        by_id = {session.id: session for session in slotted}
        waiting, closed, asked = set(), [], {}
        for row in stored_asks(store):
            asker = by_id.get(row["session_id"])
            later = reports.get((asker.agent, asker.session), []) if asker and asker.host == self._host else []
            if ending := self._ending(row, later, now):
                closed.append(row | ending)
                asked[row["session_id"]] = f"ask {row['id']} is over"
            else:
                waiting.add(row["session_id"])

        self._jobs = {job: why for job, why in self._jobs.items() if why and self._is_job_running(store, job)}
        shown = []
        for session in slotted:
            said = reports.pop((session.agent, session.session), []) if session.host == self._host else []
            if session.id in waiting and session.host not in self._hosts:
                continue  # its open ask is evidence enough
            if instead := self._instead(session, said, asked.get(session.id), now):
                shown.append(instead)
        shown += self._newcomers(reports, {session.slot for session in slotted}, now)

        before, self._shown = self._shown, {session.id: session for session in shown}
        self._to_correct |= before
        has_changed = unwritten.show("sessions", [dict(vars(session)) for session in shown])
        if unwritten.show("asks", closed) or has_changed:
            self._tell(shown, closed, now)
            store.wake_readers()

    def about_job(self, job_id: str, evidence: str) -> None:
        """Empty evidence takes it back, and so does the job's verdict."""
        self._jobs[job_id] = evidence
        self.show()

    @contextmanager
    def about_host(self, host: str, evidence: str) -> Iterator[None]:
        """Around a write that says how all of a worker's sessions stand."""
        try:
            yield
        except Unavailable:
            self._hosts[host] = evidence
            self.show()
            raise
        if self._hosts.pop(host, None):
            self.show()

    async def review(self) -> None:
        """After writes have worked: take back what they settled, and log it for those who were told otherwise."""
        if self._store.unwritten.rows or self._jobs:
            self.show()
        if over := [session for session in self._to_correct.values() if session.id not in self._shown]:
            await self._store.write(lambda tx: _correct(tx, over))
            for session in over:
                self._to_correct.pop(session.id, None)

    def slotted(self, tx: Tx) -> list[Session]:
        """As every other reader sees them. A transaction by itself sees only what is stored."""
        merged = {session.id: session for session in records.slotted(tx)} | self._shown
        return sorted((each for each in merged.values() if each.slot is not None), key=lambda each: each.slot or 0)

    def _unrecorded(self) -> dict[tuple[str, str], list[PendingReport]]:
        """By session, oldest first, without the repeats of what is recorded."""
        boot_time = clock.boot_time(self._store)
        reports: dict[tuple[str, str], list[PendingReport]] = {}
        for _, pending in self._backlog.in_order():
            reports.setdefault(self._names(pending, self._store), []).append(pending)
        for names, said in reports.items():
            recorded_at = self._store.value(f"SELECT reported_at {BY_NAME}", self._host, *names) or 0
            said[:] = [pending for pending in said if pending.time(boot_time) > recorded_at]
        return reports

    def _ending(self, ask: Row, reports: list[PendingReport], now: float) -> Row | None:
        earlier = self._store.unwritten.rows.get("asks", {}).get(ask["id"])
        closed_at = earlier["closed_at"] if earlier else now
        if ask["expires_at"] <= now:
            return {"state": AskState.EXPIRED, "closed_at": closed_at, "reason": "nobody answered in time"}
        reason = self.withdrawn.get(ask["id"])
        for report in (pending.report for pending in reports if not pending.is_lost):
            if report.state in TURN_OVER or (report.settles and report.settles in ("*", ask["ref"])):
                reason = "the agent moved on"
        return {"state": AskState.WITHDRAWN, "closed_at": closed_at, "reason": reason} if reason else None

    def _instead(
        self, session: Session, reports: list[PendingReport], ask_over: str | None, now: float
    ) -> Session | None:
        is_due = session.expires_at is not None and session.expires_at <= now
        if session.state is State.OFFLINE and all(each.report.state is State.OFFLINE for each in reports):
            return replace(session, slot=None, expires_at=None) if is_due else None
        signal, found = self.verdicts.get(session, (None, None))
        if signal is Signal.PROCESS_GONE and session.light in OUTCOMES and not reports:
            return replace(session, state=State.OFFLINE, evidence=f"{found}, {CAUSE}")  # how it ended is still true
        evidence = (
            found
            or _said(reports)
            or self._hosts.get(session.host)
            or self._jobs.get(session.job or "")
            or ask_over
            or (f"its time as {session.state} is up" if is_due else None)
        )
        return self._stale(session, evidence, now) if evidence else None

    def _newcomers(
        self, reports: dict[tuple[str, str], list[PendingReport]], taken: set[int | None], now: float
    ) -> list[Session]:
        """Those that would have been given a slot."""
        earlier = {(each.agent, each.session): each for each in self._shown.values() if each.host == self._host}
        new = [(names, said) for names, said in reports.items() if said][:MAX_NEWCOMERS]
        free = (slot for slot in range(len(taken) + len(new)) if slot not in taken)
        shown = []
        for (names, said), slot in zip(new, free, strict=False):
            row = self._store.one(f"SELECT * {BY_NAME}", self._host, *names)
            session = Session.from_row(row) if row else earlier.get(names)
            session = session or Session(new_id(), self._host, *names, now, now, cwd=said[0].report.cwd)
            shown.append(self._stale(replace(session, slot=slot), _said(said), now))
        return shown

    def _stale(self, session: Session, evidence: str, now: float) -> Session:
        evidence, earlier = f"{evidence}, {CAUSE}", self._shown.get(session.id, session)
        return replace(
            session,
            state=State.STALE,
            light=State.STALE,
            evidence=evidence,
            since=earlier.since if earlier.state is State.STALE else now,
            seen_at=earlier.seen_at if earlier.evidence == evidence else now,
            detail="",
            acked=False,
            expires_at=None,
            resets_at=None,
        )

    def _tell(self, sessions: list[Session], closed: list[Row], now: float) -> None:
        news = [SESSION_CHANGED.about(session.id, session.public()) for session in sessions]
        news += [ASK_CLOSED.about(row["id"], Ask.from_row(dict(row)).announced()) for row in closed]
        before, events = self._store.unwritten.events, {}
        for event_type, subject, facts in news:
            data = {**facts, "unwritten": True}
            is_repeat = subject in before and before[subject]["data"] == data
            event = {"at": now, "type": event_type, "subject": subject, "data": data}
            events[subject] = before[subject] if is_repeat else event
        self._store.unwritten.events = events


def _said(reports: list[PendingReport]) -> str:
    for pending in reversed(reports):
        if not pending.is_lost:
            return f"it reported {pending.report.state}"
    return "it reported something" if reports else ""


def _correct(tx: Tx, were_shown: list[Session]) -> None:
    for shown in were_shown:
        # A newcomer is stored under another id.
        gone = replace(shown, state=State.OFFLINE, light=State.OFFLINE, slot=None)
        session = records.find(tx, shown.id) or gone
        tx.emit(SESSION_CHANGED.about(session.id, session.public()))
