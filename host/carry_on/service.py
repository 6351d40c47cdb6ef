"""The operations on carry-ons. They record what is wanted; a job or `follower` makes it so."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Annotated, Self

from pydantic import Field, model_validator

from host.base.errors import AndonError, Conflict, Forbidden
from host.base.escaping import visible
from host.base.inputs import Input, Name
from host.base.limits import MAX_PROMPT_CHARS
from host.carry_on import briefing, planning, records, resets, steps, writers
from host.carry_on.briefing import Conversation
from host.carry_on.follower import Follower
from host.carry_on.records import CarryOn
from host.carry_on.writers import SecondWriter
from host.desk.prompts import records as prompt_records
from host.desk.sessions import records as sessions
from host.desk.sessions.records import Session
from host.desk.sessions.states import State
from host.jobs import records as job_records
from host.jobs.prompts import Context
from host.jobs.records import Job
from host.jobs.requests import AUTO
from host.jobs.service import CANCEL_WAIT_S, Jobs, Submitter
from host.replies.carry_on import CarryOnOptions
from host.store import idempotency, ids
from host.store.sql import Page, PageRequest, Reader, Tx, new_id
from memory.redaction import redact

MOVED_ON = "The session's work has gone to job {job}, so this was not sent; send it again if it still fits."
# Given a job's id, what to search for, and the folder.
Recall = Callable[[str, str, str], Awaitable[Context]]


class CarryOnRequest(Input):
    agent: Name | None = Field(None, description="Who goes on; else the router chooses")
    wait: bool = Field(False, description="Prompt the same session once its quota resets")
    force: bool = Field(False, description="Go on although somebody else is at work in the checkout")
    task: Annotated[str, Field(pattern=r"\S", max_length=MAX_PROMPT_CHARS)] | None = Field(
        None, description="What to do, in addition to the session's prompts. It is kept as any job's prompt is"
    )

    @model_validator(mode="after")
    def _waits_as_itself(self) -> Self:
        if self.wait and (self.agent or self.task):
            raise ValueError("with `wait` the same session goes on with its own task; leave out `agent` and `task`")
        return self


@dataclass
class CarryOns:
    jobs: Jobs
    follower: Follower
    recall: Recall

    def __post_init__(self) -> None:
        self._prompts, self._sessions = self.follower.prompts, self.follower.prompts.sessions
        self.store = self._sessions.store
        self.jobs.lifecycle.watchers.append(self.follower.follow_job)

    def under_way(self, window: PageRequest) -> Page[CarryOn]:
        return self.store.page(CarryOn.from_row, "carry_ons", window, "closed_at ISNULL")

    async def start(self, session: Session, request: CarryOnRequest, by: Submitter, key: str | None = None) -> CarryOn:
        if request.wait and session.state is not State.OFFLINE and (why_not := await self.follower.no_way_in(session)):
            raise Conflict(why_not)

        def add(tx: Tx) -> CarryOn:
            made = idempotency.once(
                tx, by.scoped(key), f"carry on {session.id}", request, lambda: self.add(tx, session.id, request, by).id
            )
            return records.by_id(tx, made)

        await self._sessions.text_keeper.mask()
        return await self.store.write(add)

    def add(self, tx: Tx, session_id: str, request: CarryOnRequest, by: Submitter) -> CarryOn:
        """As part of a larger operation. It changes nothing before it has raised what it has to."""
        session = sessions.by_id(tx, session_id)
        earlier = records.select(tx, "session_id = ? AND (closed_at ISNULL OR keeps_asleep)", session.id)
        for each in earlier:
            if _is_repeat(tx, each, request):
                return records.save(tx, replace(each, is_forced=True)) if request.force else each
            if each.job and not each.closed_at:
                raise Conflict(f"its work is with {each.agent} already; first run `gateway jobs cancel {each.job}`")
        resumes_at = self._reset_of(tx, session, tx.now) if request.wait else None
        job_request, choice = (
            (None, {}) if request.wait else planning.job_for(self.jobs, tx, session, request.agent, request.task)
        )
        # A wait looks at its reset, and holds off then. To refuse it now would only have the owner force it.
        if job_request and not request.force and (objection := writers.objection(tx, session, self._sessions.host)):
            raise SecondWriter(f"{objection}; wait for it or stop it, or force the carry-on")

        carry_on = CarryOn(
            *(new_id(), session.id, session.slot, "resume", "waiting", session.agent, "", by.name, by.door),
            is_forced=request.force,
            keeps_asleep=False,
            after_event=records.last_event(tx),
            created_at=tx.now,
        )
        if job_request:
            job = self.jobs.create(tx, job_request, by, **choice)
            carry_on = steps.with_job(replace(carry_on, kind="job", job=job.id), job)
            for prompt in prompt_records.on_their_way(tx, session.id):
                if (prompt.kind, prompt.state) == ("prompt", "queued"):
                    prompt_records.move(tx, prompt.id, "cancelled", MOVED_ON.format(job=job.id))
        elif resumes_at:
            carry_on = replace(carry_on, resumes_at=resumes_at, note=steps.waiting_note(resumes_at, tx.now))
        for each in earlier:
            superseded = steps.dropped(each, steps.SUPERSEDED)
            self.follower.save(tx, replace(each, keeps_asleep=False) if each.closed_at else superseded)
        self.follower.show(tx, records.insert(tx, carry_on))
        return carry_on

    def options(self, reader: Reader, session: Session, now: float) -> CarryOnOptions:
        task, agents = Conversation.of(reader, session.id).task, []
        try:
            planning.work_folder(self.jobs, session)
            agents = planning.successors(self.jobs, reader, session, task)
            why = f"{agents[0]} is {planning.CHOSEN}"
        except AndonError as error:
            why = str(error)
        try:
            resumes_at = self._reset_of(reader, session, now)
        except AndonError:
            resumes_at = None
        over = [each for each in records.select(reader, "session_id = ?", session.id)[-1:] if each.closed_at]
        fresh = next((each for each in over if not steps.has_worked(reader, each)), None)
        current = records.open_of(reader, session.id) or fresh
        return {
            "agents": agents,
            "why": why,
            "needs_task": not task,
            "can_resume": resumes_at is not None,
            "resumes_at": resumes_at,
            "objection": writers.objection(reader, session, self._sessions.host),
            "current": current.public() if current else None,
        }

    async def cancel(self, carry_on_id: str, who: str) -> CarryOn:
        whole_id = ids.complete(self.store, "carry_ons", carry_on_id)
        carry_on = await self.store.write(lambda tx: self.call_off(tx, whole_id, who))
        if carry_on.job and not carry_on.closed_at:
            await self.jobs.wait(carry_on.job, CANCEL_WAIT_S)
        return records.by_id(self.store, whole_id)

    def call_off(self, tx: Tx, carry_on_id: str, who: str) -> CarryOn:
        """Cancel as part of a larger operation. One whose job runs is over only once that job's processes are gone."""
        carry_on = records.by_id(tx, carry_on_id)
        if carry_on.state == "cancelled":
            return carry_on
        if carry_on.closed_at or (carry_on.prompt and prompt_records.by_id(tx, carry_on.prompt).state != "queued"):
            raise Conflict(f"it is too late to cancel carry-on {carry_on.id}. {carry_on.note}")
        if carry_on.job:
            self.jobs.request_cancel(tx, job_records.by_id(tx, carry_on.job), who)
        else:
            self.follower.save(tx, steps.dropped(carry_on, "You called it off, so the session will not be prompted."))
        return records.by_id(tx, carry_on.id)

    async def brief(self, job: Job) -> Context | None:
        """What goes before the prompt of a carry-on's job as it begins. Raises Conflict if it must not begin."""
        if not (carry_on := records.of_job(self.store, job.id)):
            return None
        self.follower.tell_hooks()
        if job.step.get("resume"):  # a reply of the owner's, to an agent that has been told all this
            return Context()
        if self.jobs.agent_pool.runs_prompts(job.agent):
            raise Conflict(f"{job.agent} executes its prompt, and must be given no words but yours; name another")
        await self._sessions.text_keeper.mask()
        conversation = Conversation.of(self.store, carry_on.session_id)
        if not (task := planning.given_task(job) or conversation.task):
            raise Conflict("the session's texts have been erased, so its task is not known; start a job that says it")
        text = await asyncio.to_thread(briefing.compose, conversation, job.cwd)
        agent = self.jobs.agent_pool.settings_of(job.agent)
        memory = await self.recall(job.id, task, job.cwd) if agent and agent.takes_context else Context()
        # Last, since git and memory may have taken a while.
        session = None if carry_on.is_forced else sessions.find(self.store, carry_on.session_id)
        if session and (objection := writers.objection(self.store, session, self._sessions.host, job.id)):
            raise Conflict(f"it did not begin, as {objection}; once that is over, run `gateway jobs retry {job.id}`")
        return replace(memory, text="\n\n".join(filter(None, (memory.text, text))), is_private=True)

    def refuse_output(self, job_id: str) -> None:
        """To all but the owner, since some CLIs print the prompt that they were given."""
        if records.of_job(self.store, job_id):
            raise Forbidden(f"the output of job {job_id} may hold a session's texts, so it needs the owner's token")

    def _reset_of(self, reader: Reader, session: Session, now: float) -> float:
        planning.refuse_job(session)
        if done := steps.finished_by(reader, session.id):
            raise Conflict(f"its work was finished by {done.agent} in job {done.job}; to have more done, prompt it")
        if session.state is State.OFFLINE:
            raise Conflict("that session has ended, so it can take no prompt; have another agent go on instead")
        if session.host == self._sessions.host and not self._prompts.senders.get(session.agent):
            raise Conflict(f"Andon cannot prompt {visible(session.agent)}; have another agent go on instead")
        if resumes_at := resets.resumes_at(reader, session, self._sessions.accounts, now):
            return resumes_at
        if session.state is State.LIMITED:
            raise Conflict("it is not known when its quota resets; have another agent go on instead")
        raise Conflict(f"that session waits for no reset; prompt it now with `gateway say {session.slot}`")


def _is_repeat(reader: Reader, earlier: CarryOn, request: CarryOnRequest) -> bool:
    """A job that is done counts until its session has worked again, so a late tap does not have it done twice."""
    if not earlier.job:
        return request.wait and not earlier.closed_at
    if request.wait or request.agent not in (None, AUTO, earlier.agent):
        return False
    return not request.task or planning.given_task(job_records.by_id(reader, earlier.job)) == redact(request.task)
