"""Makes the recap's entries from the log's history and from how sessions, asks and jobs stand now."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple, cast

from host.base.agent_texts import MAX_TITLE_CHARS, masked_line
from host.base.closing_questions import closing_question, last_paragraph
from host.base.limits import CUT_MARGIN_CHARS, MAX_MESSAGE_CHARS
from host.carry_on import records as carry_ons
from host.carry_on.steps import finished_by
from host.desk.asks.records import Ask, open_asks
from host.desk.sessions import records as sessions
from host.desk.sessions import texts, turns
from host.desk.sessions.notes import without_note
from host.desk.sessions.records import Session
from host.desk.sessions.states import State
from host.jobs import outlines
from host.jobs.outlines import JobOutline
from host.jobs.states import JobState
from host.recap import history
from host.recap.history import IN_TURN, NO_FAILURES, Change, Course, History, Outcome
from host.recap.places import Place, Places
from host.replies.desk import SessionTexts
from host.replies.recap import Decided, Ending, Waiting, Work, Working
from host.store.sql import Reader
from memory.redaction import redact

MAX_SAID_CHARS = 600
MAX_LINE_CHARS = 300
ListName = Literal["waiting", "failed", "finished", "decided", "working"]


class Entry(NamedTuple):
    """Texts are read and masked only for those that are shown, which are the lowest in `rank`."""

    place: Place
    list: ListName
    rank: tuple[float, ...]
    make: Callable[[], Work]
    # With those that had no chance of being shown.
    stands_for: int = 1


@dataclass(frozen=True)
class Source:
    place: Place
    session: Session | None
    job: JobOutline | None = None


@dataclass
class Entries:
    reader: Reader
    since: float
    now: float
    past: History
    places: Places
    with_texts: bool

    def every(self) -> Iterator[Entry | None]:
        """With a None for each record that makes no entry, so that the caller can pause as often there."""
        asks = open_asks(self.reader)
        slotted = {session.id: session for session in sessions.slotted(self.reader)}
        askers = {ask.session_id for ask in asks}
        yield from map(self._open_ask, asks)
        yield from (self._live(each) for each in slotted.values() if not each.job and each.id not in askers)
        asking_jobs = {slotted[each].job for each in askers & slotted.keys()}
        yield from (self._unfinished(each) for each in outlines.unfinished(self.reader) if each not in asking_jobs)
        for session_id in self.past.sessions | self.past.failed_resumes:
            course = self.past.sessions.get(session_id) or Course()
            yield self._session_ending(slotted.get(session_id) or sessions.find(self.reader, session_id), course)
        yield from (self._job_ending(*each) for each in self.past.jobs.items())
        yield from (self._goal_ending(*each) for each in self.past.goals.items())
        for key, newest in self.past.decisions.items():
            counts = [1 + self.past.decided[key] - len(newest), *[1] * (len(newest) - 1)]
            yield from map(partial(self._decision, is_routine=key[1]), newest, counts)

    def _of_session(self, session: Session | None) -> Source | None:
        if session and session.job:
            return self._of_job(session.job)
        return Source(self.places.of_session(session), session) if session else None

    def _of_job(self, job_id: str) -> Source | None:
        if not (job := outlines.job(self.reader, job_id)):
            return None
        session = sessions.by_name(self.reader, job.host, job.agent, f"job-{job.id}")
        return Source(self.places.of_job(job), session, job)

    def _open_ask(self, ask: Ask) -> Entry | None:
        source = self._of_session(sessions.find(self.reader, ask.session_id))
        return self._waiting(source, ask.kind, ask.created_at, lambda: _asked(vars(ask)), ask=ask) if source else None

    def _live(self, session: Session) -> Entry | None:
        source = Source(self.places.of_session(session), session)
        if session.ended_on_question:
            return self._waiting(source, "reply", session.since, lambda: self._texts(session)["question"] or "")
        if session.state is State.WAITING:
            return self._waiting(source, "dialog", session.since, lambda: session.detail)
        if self._waits_for_quota(session):
            detail = without_note(session.detail)
            return self._waiting(source, "limit", session.since, lambda: detail, until=session.resets_at)
        is_silent = session.state is State.STALE and history.phase_of(self.reader, session.id) == IN_TURN
        if is_silent or session.state is State.WORKING:
            return self._working(source, session.state.value, session.since)
        return None

    def _waits_for_quota(self, session: Session) -> bool:
        return session.state is State.LIMITED and not finished_by(self.reader, session.id)

    def _unfinished(self, job_id: str) -> Entry | None:
        if not (source := self._of_job(job_id)) or not (job := source.job) or job.is_stuck:
            return None
        if job.state is JobState.NEEDS_INPUT:
            # One that nobody answered would else stand in every recap for a month.
            if job.id in self.past.jobs or (source.session and source.session.slot is not None):
                return self._waiting(source, "reply", job.ended_at or self.now, partial(self._question_of, job))
            return None
        if job.state is JobState.PENDING and job.reason == "quota":
            return self._waiting(source, "limit", job.queued_at, lambda: job.detail)
        if job.state is JobState.PENDING:
            return self._working(source, "pending", job.queued_at)
        is_silent = source.session and source.session.state is State.STALE
        since = source.session.since if source.session else job.queued_at
        return self._working(source, "stale" if is_silent else "working", since)

    def _session_ending(self, session: Session | None, course: Course) -> Entry | None:
        if not session:
            return None
        outcomes = course.outcomes[:]
        if session.ended_on_question or self._waits_for_quota(session):
            del outcomes[-1:]  # which is told as a wait
        if (resume := self.past.failed_resumes.get(session.id)) and session.state is not State.LIMITED:
            outcomes = sorted([*outcomes, resume], key=lambda each: each.event)
        if not outcomes:
            return None
        last = outcomes[-1]
        has_gone_on = course.phase == IN_TURN or course.began_at > last.began_at

        def words() -> tuple[str, str | None]:
            logged = self._data(last.event)
            detail = logged.get("evidence" if last.state == "exited" else "detail", "")
            said = (
                self._message(session, last, course.began_at) if has_gone_on else self._texts(session)["last_message"]
            )
            return "" if logged.get("ended_on_question") else detail, said

        entry = self._ending(Source(self.places.of_session(session), session), outcomes, has_gone_on, words)
        return entry._replace(list="finished") if finished_by(self.reader, session.id) else entry

    def _job_ending(self, job_id: str, course: Course) -> Entry | None:
        if not (source := self._of_job(job_id)) or not (job := source.job):
            return None
        stuck = [Outcome("failed", job.ended_at or self.now, course.last_event)] if job.is_stuck else []
        if not (outcomes := [*course.outcomes, *stuck]):
            return None
        # A goal speaks for its turns, but for the last of one that was paused or stopped.
        goal = outlines.goal(self.reader, job.goal)
        if goal and (goal.job != job.id or goal.state not in ("paused", "idle")):
            return None
        last = outcomes[-1]
        if job.state != last.state and not stuck:
            return self._ending(source, outcomes, True, lambda: (self._data(last.event).get("reason") or "", None))
        return self._ending(source, outcomes, False, lambda: (job.detail, self._result(job)))

    def _goal_ending(self, goal_id: str, course: Course) -> Entry | None:
        goal = outlines.goal(self.reader, goal_id)
        if not (course.outcomes and goal) or not (source := self._of_job(goal.job)) or not (job := source.job):
            return None
        last = course.outcomes[-1]
        if history.GOAL_ENDINGS.get(goal.state) != last.state:
            return self._ending(
                source, course.outcomes, True, lambda: (self._data(last.event).get("reason") or "", None)
            )
        return self._ending(source, course.outcomes, False, lambda: (goal.detail, self._result(job)))

    def _decision(self, change: Change, stands_for: int, *, is_routine: bool) -> Entry | None:
        if not (source := self._of_session(sessions.find(self.reader, change.session_id))):
            return None

        def make() -> Decided:
            ask = self._data(change.id)
            return Decided(
                **self._work(source),
                at=change.at + change.stepped_s,
                ask=change.subject,
                state=cast(Any, change.state),
                text=_asked(ask) if ask else "",
                answer=ask.get("answer") and _cut(ask["answer"], MAX_LINE_CHARS),
                risk=change.risk,
                remembered=ask.get("remembered"),
                who=ask.get("who"),
                door=ask.get("door"),
            )

        return Entry(source.place, "decided", (is_routine, -change.id), make, stands_for)

    def _waiting(
        self,
        source: Source,
        kind: str,
        since: float,
        text: Callable[[], str],
        *,
        ask: Ask | None = None,
        until: float | None = None,
    ) -> Entry:
        def make() -> Waiting:
            return Waiting(
                **self._work(source),
                kind=cast(Any, kind),
                since=since,
                waited_s=round(max(0, self.now - since), 1),
                until=until,
                text=_cut(text(), MAX_LINE_CHARS),
                ask=ask.id if ask else None,
                risk=ask.risk if ask else None,
            )

        return Entry(source.place, "waiting", (kind == "limit", since), make)

    def _working(self, source: Source, state: str, since: float) -> Entry:
        def make() -> Working:
            return Working(**self._work(source), state=cast(Any, state), since=since)

        return Entry(source.place, "working", (("stale", "working", "pending").index(state), since), make)

    def _ending(
        self, source: Source, outcomes: list[Outcome], has_gone_on: bool, words: Callable[[], tuple[str, str | None]]
    ) -> Entry:
        last = outcomes[-1]

        def make() -> Ending:
            detail, said = words()
            return Ending(
                **self._work(source),
                at=last.at,
                state=cast(Any, last.state),
                count=len(outcomes),
                failures=sum(outcome.state not in NO_FAILURES for outcome in outcomes),
                detail=_cut(detail, MAX_LINE_CHARS),
                said=_cut(said.strip(), MAX_SAID_CHARS) if said and not said.isspace() else None,
                has_exited=bool(not source.job and source.session and source.session.state is State.OFFLINE),
                has_gone_on=has_gone_on,
            )

        return Entry(source.place, "finished" if last.state == "done" else "failed", (-last.event,), make)

    def _work(self, source: Source) -> Work:
        session, job = source.session, source.job
        if job:
            agent, host, title = job.agent, job.host, self._title(job)
        else:
            assert session
            agent, host, title = session.agent, session.host, self._texts(session)["title"]
        return Work(
            agent=agent,
            host=host,
            session_id=session.id if session else None,
            job=job.id if job else None,
            goal=job.goal if job else None,
            slot=session.slot if session else None,
            title=title,
            carry_on=self._carry_on(session) if session else None,
        )

    def _carry_on(self, session: Session) -> str | None:
        found = carry_ons.select(
            self.reader, "session_id = ? AND coalesce(closed_at, ?2) >= ?2", session.id, self.since
        )
        return found[-1].note if found else None

    def _texts(self, session: Session) -> SessionTexts:
        return texts.of(self.reader, session) if self.with_texts else texts.NONE

    def _message(self, session: Session, outcome: Outcome, next_at: float) -> str | None:
        """Of a turn that is no longer its last."""
        turn = self.reader.one(
            "SELECT * FROM session_turns WHERE session_id = ? AND role = 'agent' AND at >= ? AND (at <= ? OR at < ?)"
            " ORDER BY at DESC, rowid DESC LIMIT 1",
            *(session.id, outcome.began_at, outcome.at, next_at),
        )
        return turns.text_of(turn) if turn and self.with_texts else None

    def _title(self, job: JobOutline) -> str | None:
        task, _ = outlines.task_and_result(self.reader, job.id, CUT_MARGIN_CHARS)
        # Others' words come after our preface.
        task = task.partition("\n\n> ")[2] or task if task.startswith("[andon]") else task
        return masked_line(task, MAX_TITLE_CHARS, first_only=True) or None

    def _result(self, job: JobOutline) -> str | None:
        _, result = outlines.task_and_result(self.reader, job.id, MAX_SAID_CHARS + CUT_MARGIN_CHARS)
        return result and redact(result)

    def _question_of(self, job: JobOutline) -> str:
        _, result = outlines.task_and_result(self.reader, job.id, MAX_MESSAGE_CHARS)
        asked = result and (closing_question(result) or last_paragraph(result))
        return masked_line(asked or job.detail, MAX_LINE_CHARS)

    def _data(self, event_id: int) -> dict[str, Any]:
        """Empty if retention has dropped it meanwhile."""
        data: dict[str, Any] = json.loads(self.reader.text("SELECT data FROM events WHERE id = ?", event_id) or "{}")
        return data


def _asked(ask: dict[str, Any]) -> str:
    return _cut(f"{ask['tool']}: {ask['text']}" if ask["kind"] == "permission" else ask["text"], MAX_LINE_CHARS)


def _cut(text: str, max_chars: int) -> str:
    return text if len(text) <= max_chars else f"{text[: max_chars - 1]}…"
