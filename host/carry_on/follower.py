"""Keeps each carry-on in step with its job or its session's reset, and the session's light and hooks with that."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, Protocol

from host.base.errors import Conflict
from host.base.marker import MARKER
from host.carry_on import neighbours, records, steps
from host.carry_on.records import CarryOn
from host.desk.ask_service import Answerer
from host.desk.prompts import records as prompt_records
from host.desk.prompts.service import PromptRequest, Prompts
from host.desk.sessions import records as sessions
from host.desk.sessions.notes import with_note
from host.desk.sessions.records import Session
from host.desk.sessions.states import State
from host.jobs import records as jobs
from host.jobs.prompts import QUOTA_IS_BACK
from host.jobs.records import Job
from host.jobs.states import JobState
from host.store.catalogue import CARRY_ON_CHANGED, JOB_QUEUED, JOB_STARTED, PROMPT_CHANGED, SESSION_CHANGED
from host.store.sql import Reader, Tx
from memory.redaction import redact

# Timers stand still while a laptop sleeps, so the wait for a reset is taken in pieces.
MAX_NAP_S = 5.0
NEWS = (CARRY_ON_CHANGED, JOB_STARTED, JOB_QUEUED, PROMPT_CHANGED, SESSION_CHANGED)
BESIDE = "Another session's work is being carried on by {agent} in job {job}."
GO_ON = PromptRequest(text=f"{MARKER} {QUOTA_IS_BACK} Others may have changed the files meanwhile.")


class Hold(NamedTuple):
    """What the hooks of a session that must not go on by itself need to know."""

    agent: str
    session: str
    note: str
    job: str | None
    is_under_way: bool
    # Whether the job carries on another session's work, in the same checkout.
    is_beside: bool = False


class Refusal(NamedTuple):
    """Of the turn with which a session beside a job would have gone on by itself."""

    agent: str
    session: str
    at: float


class Hooks(Protocol):
    def hold(self, holds: Sequence[Hold]) -> None:
        """In place of all earlier ones."""

    def refusals(self) -> list[Refusal]: ...

    def forget(self, refusal: Refusal) -> None: ...


@dataclass
class Follower:
    prompts: Prompts
    hooks: Hooks
    _told: list[Hold] | None = None
    _looked_at: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._sessions, self._store = self.prompts.sessions, self.prompts.store

    async def run(self) -> None:
        """A restart needs no step of its own: each look compares how things stand."""
        store = self._store
        while not store.closing:
            seen, was_holding = store.last_event, bool(self._told)
            for refusal in self.hooks.refusals():
                await store.write(partial(self._wait_for, refusal))
                self.hooks.forget(refusal)
            if any(self._is_behind(store, each, store.clock()) for each in records.followed(store)):
                await store.write(self._catch_up)
            self.tell_hooks()
            await self._look_for_ways_in()
            # A hook that read its hold just before that ended has yet to leave its refusal.
            if (followed := records.followed(store)) or was_holding:
                due_s = [left_s for each in followed if (left_s := (each.resumes_at or 0) - store.clock()) > 0]
                await store.wait_past(seen, min([MAX_NAP_S, *due_s]), types=NEWS)
            else:
                await store.wait_past(seen, types=(CARRY_ON_CHANGED,))

    def follow_job(self, tx: Tx, job: Job) -> None:
        """In the commit that ends the job, or opens it again. Only this machine can brief it."""
        if not (carry_on := records.of_job(tx, job.id)):
            return
        if job.state is JobState.PENDING:
            if job.host != (host := self._sessions.host):
                raise Conflict(f"job {job.id} carries on a session's work, which stays here; name an agent on {host}")
            for wait in records.select(tx, "session_id = ? AND job ISNULL AND closed_at ISNULL", carry_on.session_id):
                self.save(tx, steps.dropped(wait, steps.SUPERSEDED))
        self.save(tx, steps.with_job(carry_on, job))

    def save(self, tx: Tx, carry_on: CarryOn) -> None:
        """With what follows from it for its prompt and its session's light."""
        before = records.by_id(tx, carry_on.id)
        is_unwanted = before.prompt and (not carry_on.prompt or carry_on.state == "cancelled")
        if before.prompt and is_unwanted and prompt_records.by_id(tx, before.prompt).state == "queued":
            self.prompts.take_back(tx, before.prompt)
        if (carry_on.kind, carry_on.state, carry_on.prompt) == ("resume", "running", None):
            carry_on = self._prompted(tx, carry_on)
        self.show(tx, records.save(tx, carry_on), before.note)

    def show(self, tx: Tx, carry_on: CarryOn, old_note: str | None = None) -> None:
        if session := self._relit(tx, carry_on, old_note):
            sessions.save(tx, session)

    def tell_hooks(self) -> None:
        own = {
            session.id: Hold(session.agent, session.own_id, each.note, each.job, bool(each.job and not each.closed_at))
            for each in records.select(self._store, "keeps_asleep")
            if (session := sessions.find(self._store, each.session_id)) and session.host == self._sessions.host
        }
        beside = {
            session.id: Hold(session.agent, session.own_id, BESIDE.format_map(vars(each)), each.job, True, True)
            for session, each in neighbours.sessions_beside(self._store, self._sessions.host)
            if not (session.id in own and own[session.id].job)
        }
        if (holds := [*(own | beside).values()]) != self._told:
            self.hooks.hold(holds)
            self._told = holds

    async def no_way_in(self, session: Session) -> str | None:
        """Why no prompt can reach the session, if that is plain already."""
        if session.job or session.host != self._sessions.host:
            return None
        why = await self.prompts.refusal(session, GO_ON.text)
        return why and f"that session could not be prompted at its reset. {why}"

    async def _look_for_ways_in(self) -> None:
        """So that the owner hears of it now, and not at the reset. A transaction cannot look at a terminal."""
        waiting = records.select(self._store, "kind = 'resume' AND state = 'waiting'")
        fresh = [each for each in waiting if each.id not in self._looked_at]
        self._looked_at = {each.id for each in waiting}
        for carry_on in fresh:
            session = sessions.find(self._store, carry_on.session_id)
            if session and (why := await self.no_way_in(session)):
                await self._store.write(partial(self._give_up, carry_on.id, why))

    def _wait_for(self, refusal: Refusal, tx: Tx) -> None:
        where = "slot NOTNULL AND host = ? AND agent = ? AND state != 'offline'"
        for session in sessions.select(tx, where, self._sessions.host, refusal.agent):
            if session.own_id == refusal.session:
                neighbours.wait_for(tx, session, refusal.at)
                break

    def _give_up(self, carry_on_id: str, why: str, tx: Tx) -> None:
        if (carry_on := records.by_id(tx, carry_on_id)).state == "waiting":
            self.save(tx, steps.dropped(carry_on, why[0].upper() + why[1:], "failed"))

    def _prompted(self, tx: Tx, carry_on: CarryOn) -> CarryOn:
        if prompt_records.on_their_way(tx, carry_on.session_id):
            return steps.dropped(carry_on, "Its quota has reset, and a prompt of your own is on its way to it.")
        prompt = self.prompts.add(tx, carry_on.session_id, GO_ON, Answerer(carry_on.who, carry_on.door))
        return replace(carry_on, prompt=prompt.id)

    def _catch_up(self, tx: Tx) -> None:
        for carry_on in records.followed(tx):
            self.save(tx, self._wanted(tx, carry_on, tx.now))

    def _is_behind(self, reader: Reader, carry_on: CarryOn, now: float) -> bool:
        return self._wanted(reader, carry_on, now) != carry_on or bool(self._relit(reader, carry_on))

    def _wanted(self, reader: Reader, carry_on: CarryOn, now: float) -> CarryOn:
        session = sessions.find(reader, carry_on.session_id)
        if carry_on.closed_at:
            return steps.afterwards(reader, carry_on, session, now)
        if carry_on.job:
            return steps.with_job(carry_on, jobs.by_id(reader, carry_on.job))
        return steps.of_resume(reader, carry_on, session, self._sessions, now)

    def _relit(self, reader: Reader, carry_on: CarryOn, old_note: str | None = None) -> Session | None:
        """The session with the detail that says where its work went, if it lacks that. One at work has its own."""
        session = sessions.find(reader, carry_on.session_id)
        if not session or session.host != self._sessions.host or session.state in (State.WORKING, State.WAITING):
            return None
        is_news = not carry_on.closed_at or (carry_on.job and carry_on.keeps_asleep)
        if session.slot is None or not (is_news or (old_note and session.detail.startswith(old_note))):
            return None
        detail = with_note(session.detail, carry_on.note) if session.state is State.LIMITED else carry_on.note
        # Compared as it would be stored.
        return None if redact(detail) == session.detail else replace(session, detail=detail)
