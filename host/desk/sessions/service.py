"""The operations on sessions."""

import math
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import InitVar, dataclass, replace

from host.base.errors import NotFound, Unavailable
from host.base.uptime import uptime_s
from host.desk.asks import records as asks
from host.desk.asks import steps as ask_steps
from host.desk.sessions import copies, figures, records, texts
from host.desk.sessions.backlog import Backlog, PendingReport, ReportSpool
from host.desk.sessions.copies import FindProcess, Origin
from host.desk.sessions.records import IsJobRunning, Session
from host.desk.sessions.reports import AgentProcess, Report
from host.desk.sessions.stale_overlay import StaleOverlay
from host.desk.sessions.states import LIMIT_LIFTED, OUTCOMES, TURN_OVER, SessionSettings, Signal, State, light_after
from host.desk.sessions.text_keeper import TextKeeper
from host.desk.usage import limits
from host.desk.usage.accounts import Accounts
from host.replies import reply_from
from host.replies.desk import ListedSession
from host.store import clock, ids
from host.store.database import Store
from host.store.sql import Page, PageRequest, Reader, Tx

TRAILING_HOOK_S = 5
REMEMBERED_REPORTS = 256
NEXT_PROMPT = "prompt"
LOST = "a report of its hook was lost for want of room"


@dataclass
class Sessions:
    store: Store
    host: str
    settings: SessionSettings
    find_process: FindProcess
    is_job_running: IsJobRunning
    spool: InitVar[ReportSpool | None] = None

    def __post_init__(self, spool: ReportSpool | None) -> None:
        self.accounts = Accounts(self.host)
        self.backlog = Backlog(self.store, spool, self._apply_pending)
        self.stale_overlay = StaleOverlay(self.store, self.host, self.backlog, self.is_job_running, self._names)
        self.text_keeper = TextKeeper(self.store)
        # The last reports with their sessions' ids and their times, by which one that was overtaken is judged.
        self._recent: deque[tuple[str, float, Report]] = deque(maxlen=REMEMBERED_REPORTS)

    def named(self, reader: Reader, origin: Origin, process: AgentProcess | None) -> Origin:
        return copies.named(reader, self.host, origin, process, self.find_process)

    def _names(self, pending: PendingReport, reader: Reader) -> tuple[str, str]:
        return pending.report.agent, self.named(reader, pending.report, pending.process).session

    def list(self, window: PageRequest) -> Page[Session]:
        """The sessions that hold a slot."""
        return self.store.page(Session.from_row, "sessions", window, "slot IS NOT NULL", order="slot")

    def in_slot(self, slot: int) -> Session:
        for session in records.select(self.store, "slot = ?", slot):
            return session
        raise NotFound(f"no session holds slot {slot}; `gateway status` lists them")

    def find(self, name: str) -> Session:
        """By its slot, its id, or the start of its id that is no number."""
        if name.isascii() and name.isdecimal() and len(name) < 10:
            return self.in_slot(int(name))
        if session := records.find(self.store, ids.complete(self.store, "sessions", name, "slot NOTNULL")):
            return session
        raise NotFound(f"there is no session {name[:40]!r}; `gateway status` lists the slots")

    def listed(self, session: Session, with_texts: bool) -> ListedSession:
        said = texts.of(self.store, session) if with_texts and self.settings.texts else texts.NONE
        age_s = round(max(0, self.store.clock() - session.since), 1)
        return reply_from(ListedSession, {**session.public(), **said, **figures.of(self.store, session)}, age_s=age_s)

    def last_heard(self) -> dict[str, float]:
        """When each agent on this machine last reported by itself."""
        query = "SELECT agent, max(reported_at) AS at FROM sessions WHERE job IS NULL AND host = ? GROUP BY agent"
        rows = self.store.all(query, self.host)
        return {row["agent"]: row["at"] for row in rows if row["at"]}

    async def report(self, report: Report, made_at_uptime_s: float | None = None) -> Session:
        """Without a time of its own a report counts from its commit, so that nothing can overtake it."""
        async with self.recording(report, made_at_uptime_s) as pending:
            if made_at_uptime_s is None:
                return await self.store.write(lambda tx: self.apply(tx, report, pending.process))
            return await self.store.write(lambda tx: self._apply_dated(pending, tx))

    @asynccontextmanager
    async def recording(self, report: Report, made_at_uptime_s: float | None = None) -> AsyncIterator[PendingReport]:
        """Around the write of a report: earlier ones go first, and if it fails it is recorded once there is room."""
        made = None if report.at else min(made_at_uptime_s or math.inf, uptime_s())
        pending = PendingReport(report, made, self.find_process(report))
        try:
            await self.backlog.record()
            yield pending
        except Unavailable:
            self.backlog.keep(pending)
            self.stale_overlay.show()
            raise
        if self.store.unwritten.rows:
            self.stale_overlay.show()

    def _apply_pending(self, pending: PendingReport, tx: Tx) -> None:
        if not pending.is_lost:
            self._apply_dated(pending, tx)
            return
        known = records.by_name(tx, self.host, *self._names(pending, tx))
        at = min(pending.time(clock.boot_time(self.store)), tx.now)
        is_news = known and at > (known.reported_at or 0) and known.state is not State.OFFLINE
        if known and is_news and not asks.open_asks(tx, known.id):
            records.save(tx, records.enter(known, State.STALE, LOST, at, self.settings))  # the report may yet come

    def _apply_dated(self, pending: PendingReport, tx: Tx) -> Session:
        report = pending.report.model_copy(update={"at": pending.time(clock.boot_time(self.store))})
        return self.apply(tx, report, pending.process, is_spooled=pending.is_spooled)

    def apply(
        self,
        tx: Tx,
        report: Report,
        process: AgentProcess | None = None,
        job: str | None = None,
        host: str | None = None,
        *,
        is_spooled: bool = False,
    ) -> Session:
        """Record a report as part of a larger operation."""
        session = self._apply_state(tx, report, process, job, host or self.host, is_spooled)
        if (host or self.host) == self.host:
            figures.follow(tx, session, report.at or tx.now)
        if report.usage:
            figures.record(tx, session, self.accounts, report.usage, report.at or tx.now)
        return session

    def _apply_state(
        self, tx: Tx, report: Report, process: AgentProcess | None, job: str | None, host: str, is_spooled: bool
    ) -> Session:
        at = min(report.at or tx.now, tx.now)
        if host == self.host and not job:
            report = self.named(tx, report, process)
        known = records.by_name(tx, host, report.agent, report.session)
        if known and report.at and at <= (known.reported_at or 0) and not self._still_counts(known, report, at):
            texts.record(tx, known, self.settings, report, at)  # its state is outdated, but not what was said
            return known
        if known and known.state is report.state is State.OFFLINE:
            return known
        if known and known.job and not job and not self.is_job_running(tx, known.job):
            return known  # a hook that lagged behind its job's verdict
        is_orphan = bool(is_spooled or report.reporter_pid) and not process
        if known and _tells_how_it_ended(known, report, at, is_orphan):
            session = replace(known, light=light_after(report.state, State.OFFLINE))
        else:
            process = process or copies.stand_in(report)
            session = self._after(
                tx, report, process, job, host, min(max(at, (known and known.reported_at) or 0), tx.now)
            )
        self._recent.append((session.id, at, report))
        texts.record(tx, session, self.settings, report, at)
        if session.state is State.OFFLINE and session.light in OUTCOMES and session.slot is not None:
            # An ending that is heard of late is still shown for its full time.
            session = replace(session, expires_at=tx.now + self.settings.linger_s)
        return records.save(tx, session)

    def _still_counts(self, session: Session, report: Report, at: float) -> bool:
        """Hooks run side by side. One that was overtaken counts if it is no repeat, and no later one contradicts it."""
        later = {when: other for whose, when, other in self._recent if whose == session.id and when >= at}
        if at in later or session.reported_at not in later:
            return False
        if report.state in OUTCOMES:
            return all(other.state is State.OFFLINE for other in later.values())
        if any(other.state is not State.WORKING for other in later.values()):
            return False
        if report.state is State.WAITING:
            return bool(report.ref) and all(other.settles not in ("*", report.ref) for other in later.values())
        return bool(report.state is State.WORKING and report.settles and session.state is State.WAITING)

    def _after(
        self, tx: Tx, report: Report, process: AgentProcess | None, job: str | None, host: str, at: float
    ) -> Session:
        session = replace(records.claim(tx, host, report, process, host == self.host), reported_at=at)
        if job:
            session = replace(session, job=job)
        elif report.replaces and report.state is not State.OFFLINE:
            session = self.take_place(tx, session, report.replaces, at)
        evidence = f"reported {report.event}" if report.event else "reported"

        settles = "*" if report.state in TURN_OVER else report.settles
        still_open = ask_steps.settle(tx, session.id, settles, f"the agent moved on ({evidence})")
        awaited = session.waiting_ref and report.state is State.WORKING and settles not in ("*", session.waiting_ref)
        if report.state is State.WAITING and report.ref and any(ask.ref == report.ref for ask in still_open):
            session = replace(session, waiting_ref=report.ref)  # its hook has given up, and the agent asks by itself
        if still_open or (awaited and not (report.background and session.ended_on_question)):
            return records.awaiting(session, still_open) if still_open else session

        if report.state is State.DONE or report.background:
            ended = records.end_turn(session, report.message, evidence, at, self.settings, report.ended_on_question)
            if ended.ended_on_question:
                # What its background tasks report meanwhile is no answer.
                return replace(ended, waiting_ref=NEXT_PROMPT) if report.background else ended
        session = replace(records.enter(session, report.state, evidence, at, self.settings), ended_on_question=False)
        if report.state is not State.OFFLINE:
            session = replace(
                session,
                detail=report.detail or "",
                background=report.background,
                only_commands=report.only_commands,
                waiting_ref=(report.ref or session.waiting_ref) if report.state is State.WAITING else None,
            )
            if report.state is State.LIMITED and (resets_at := report.resets_at or session.resets_at):
                session = replace(session, resets_at=resets_at, expires_at=resets_at)
            if report.ttl_s:
                session = replace(session, expires_at=at + report.ttl_s, firm_ttl=True)
        return session

    def take_place(self, tx: Tx, successor: Session, replaces: str, at: float) -> Session:
        """A terminal shows one session, so its light stays where it is when another is opened there."""
        slots = []
        lit = records.select(tx, "slot NOTNULL AND host = ? AND agent = ?", successor.host, successor.agent)
        own = [s for s in lit if successor.pid and (s.pid, s.pid_birth) == (successor.pid, successor.pid_birth)]
        # Its own copy goes first, since the session of that very name may be another terminal's.
        named = [s for s in own if s.own_id == replaces] or [s for s in lit if s.session == replaces]
        for other in own if replaces == "*" else named:
            if other.id != successor.id and not other.job and (other.reported_at or 0) <= at:
                evidence = "its terminal shows another session"
                ask_steps.settle(tx, other.id, "*", evidence)
                ended = records.enter(other, State.OFFLINE, evidence, at, self.settings)
                records.save(tx, replace(ended, light=State.OFFLINE, slot=None, expires_at=None))
                slots.append((other.reported_at or 0, other.slot))
        return replace(successor, slot=max(slots)[1]) if slots else successor

    async def ack(self, slot: int | None = None) -> int:
        """Mark a slot's outcome or closing question, or every one, as seen. Return how many there were."""
        only = None if slot is None else self.in_slot(slot).id

        def mark(tx: Tx) -> int:
            meant = [session for session in records.slotted(tx) if only in (None, session.id)]
            unseen = [s for s in meant if s.ended_on_question or (s.light in OUTCOMES and not s.acked)]
            for session in unseen:
                records.save(tx, records.seen(session, tx.now, self.settings))
            return len(unseen)

        return await self.store.write(mark)

    def next_deadline(self) -> float | None:
        deadline: float | None = self.store.value("SELECT min(expires_at) FROM main.sessions WHERE expires_at NOTNULL")
        return min(filter(None, (deadline, limits.next_change(self.store))), default=None)

    def expire(self, tx: Tx) -> None:
        for limit in limits.advance(tx):
            for session in records.showing(tx, limit):
                records.save(tx, session)  # which gives it the reset
        for session in records.select(tx, "expires_at <= ?", tx.now):
            if session.state is State.OFFLINE:
                records.save(tx, replace(session, slot=None, expires_at=None))
            elif session.resets_at and session.resets_at <= tx.now:
                records.signal(tx, session, Signal.LIMIT_LIFTED, LIMIT_LIFTED, self.settings)
            elif session.state is State.WORKING and self.is_job_running(tx, session.job):
                # The job's runner is better evidence than a timer, and its verdict will end the session.
                records.signal(tx, session, Signal.ACTIVE, f"job {session.job} is running", self.settings)
            else:
                evidence = f"no sign of life for {tx.now - session.seen_at:.0f} s after {session.state}"
                records.signal(tx, session, Signal.TTL_PASSED, evidence, self.settings)

    def woke(self, tx: Tx, slept_s: float) -> None:
        """This machine's agents slept with it, so their silence meanwhile says nothing about them."""
        tx.run(
            "UPDATE sessions SET expires_at = expires_at + ? WHERE host = ? AND seen_at < ?"
            " AND expires_at IS NOT NULL AND pid IS NOT NULL AND resets_at IS NULL AND state != 'offline'",
            slept_s,
            self.host,
            tx.now - slept_s / 2,  # evidence from after the waking has its full time already
        )


def _tells_how_it_ended(session: Session, report: Report, at: float, is_orphan: bool) -> bool:
    """Such a report must not bring it back. An agent may exit without waiting for the hook of its turn's end."""
    if session.state is not State.OFFLINE:
        return False
    just_ended = at - session.since < TRAILING_HOOK_S
    return bool(report.at and at < session.since) or (
        is_orphan and just_ended and report.state in (*OUTCOMES, State.LIMITED)
    )
