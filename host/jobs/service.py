"""The operations on jobs. They only record what is wanted; `dispatch` makes it so."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from os.path import isdir
from pathlib import Path
from typing import Any

from host.auth.identity.requests import Signature
from host.base import projects
from host.base.errors import Busy, Conflict, Invalid
from host.jobs import prompts, queries, records, views, worktrees
from host.jobs.assigning import Assigning
from host.jobs.lifecycle import Lifecycle
from host.jobs.offers import is_peer, worker_of
from host.jobs.placement import Placement, check_allowed
from host.jobs.records import Job, NextStep
from host.jobs.requests import PRIORITIES, JobRequest, Reply, Retry, Work
from host.jobs.routing import needs, work
from host.jobs.routing.router import Router
from host.jobs.states import UNDER_WAY, JobState, check_move
from host.replies import jobs as replies
from host.store import idempotency, ids
from host.store.catalogue import JOB_CANCELLING
from host.store.sql import Page, PageRequest, Tx, new_id

MAX_PENDING = 100_000
CANCEL_WAIT_S = 15


@dataclass(frozen=True)
class Submitter:
    """`untrusted` says that the prompt holds words from outside, and `worker` which one the request came from."""

    name: str
    door: str
    route: str | None = None
    untrusted: bool = False
    signature: Signature | None = None
    worker: str | None = None

    def scoped(self, idempotency_key: str | None) -> str | None:
        """Each caller has keys of its own, and so has each signer; a token's name holds no slash and no colon."""
        if not self.signature:
            return idempotency_key and f"{self.name}/{idempotency_key}"
        if idempotency_key not in (None, self.signature.nonce):
            raise Invalid("Idempotency-Key: a signed request's key is its nonce; make the two the same")
        return f"{self.signature.did}/{self.signature.nonce}"


class Jobs(Assigning):
    def __init__(self, lifecycle: Lifecycle, router: Router, find_peer: Callable[[str], str]) -> None:
        super().__init__(lifecycle, router)
        self._find_peer = find_peer

    def public(self, job: Job) -> replies.Job:
        return views.public(self.store, job)

    def preview(self, job: Job) -> replies.Job:
        return views.preview(self.store, job)

    def whole_id(self, start: str) -> str:
        return ids.complete(self.store, "jobs", start)

    def list(self, window: PageRequest, state: replies.JobState | None = None, agent: str | None = None) -> Page[Job]:
        """Newest first, with only as much of their texts as `preview` needs."""
        # One character more than a list shows tells whether a text was cut.
        return records.newest(self.store, window, views.PREVIEW_CHARS + 1, state=state, agent=agent)

    async def wait(self, job_id: str, timeout_s: float) -> Job:
        await self.store.wait_until(
            lambda: queries.state(self.store, job_id),
            lambda state: state not in UNDER_WAY,
            timeout_s,
            subject=job_id,
        )
        return records.by_id(self.store, job_id)

    async def submit(self, request: JobRequest, by: Submitter, idempotency_key: str | None = None) -> Job:
        key = by.scoped(idempotency_key)
        digest = key and hashlib.sha256(request.model_dump_json(exclude_defaults=True).encode()).hexdigest()

        def create(tx: Tx) -> Job:
            if earlier := repeated(tx, key, digest):
                return earlier
            return check_folder(self.create(tx, request, by, idempotency_key=key, request_digest=digest))

        return await self.store.write(create)

    def create(
        self, tx: Tx, request: JobRequest, by: Submitter, *, work_folder: Path | None = None, **columns: Any
    ) -> Job:
        """Queue a job as part of a larger operation. `columns` overrule what the request gives.

        With a `work_folder`, a job that names no folder gets an empty one in it.
        """
        if _queue_is_full(tx):
            raise Busy(f"{MAX_PENDING} jobs are pending already; let some run, or cancel them", retry_after_s=60)
        job_id = new_id()
        placement = Placement(self.agent_pool, self.host, request, by.worker)
        peer = request.peer and self._find_peer(request.peer)
        if placement.is_routed and not peer:
            wanted = needs.of_work(request.prompt, request, request.type, is_goal="goal" in columns)
            limit = columns.get("permissions")
            assignment = self._routed(
                self.choose(tx, request.prompt, request.type, placement.candidates(), wanted, limit)
            )
        else:
            assignment = self._named(tx, [peer] if peer else placement.candidates(), request.prompt, request.type)
        own_folder = work_folder and placement.own_folder(assignment["agent"], f"{by.route}-{job_id}", work_folder)
        cwd = own_folder or placement.folder(assignment["agent"])
        # A worker looks for itself, and an empty folder of the job's own has no repository that could go away.
        is_noted = not worker_of(assignment["agent"]) and not own_folder
        # A worker finds the repository itself, as it begins.
        plan_worktree = worktrees.remote_plan if worker_of(assignment["agent"]) else worktrees.plan
        is_long = work.is_long(request.prompt, assignment["type"])
        fields: dict[str, Any] = assignment | {
            "cwd": cwd,
            "project": projects.noted(cwd) if is_noted else None,
            "worktree": plan_worktree(cwd, columns.get("goal") or job_id) if request.worktree else None,
            "timeout_s": request.timeout_s or (self.settings.long_timeout_s if is_long else self.settings.timeout_s),
            "priority": PRIORITIES[request.priority],
            "wait_for_quota": request.wait_for_quota,
            "gates": [*request.gates],
            "expect": [*request.expect],
            "gate_retries": self.settings.gate_retries if request.gate_retries is None else request.gate_retries,
            "context": request.context,
            "signer": by.signature and by.signature.did,
            "callback_url": request.callback and str(request.callback),
        }
        fields |= {"door": by.door, "submitter": by.name, "route": by.route, "untrusted": by.untrusted}
        fields |= {"created_at": tx.now, "queued_at": tx.now}
        job = Job(job_id, prompt=request.prompt, **fields | columns)
        check_allowed(self.agent_pool, job)
        records.insert(tx, job)
        return job

    async def retry(self, job_id: str, retry: Retry, key: str | None = None) -> Job:
        """Run an ended job again from its prompt. One that was routed is routed again."""

        def reopen(tx: Tx) -> Job:
            job = _ended(tx, job_id)
            agent = retry.agent or (None if job.routed else job.agent)
            host = worker_of(agent or "") or worker_of(job.agent) or self.host
            again = Placement(self.agent_pool, self.host, Work(agent=agent, host=host, type=job.type), None)
            if again.is_routed:
                is_stuck = job.state is JobState.NEEDS_INPUT and not job.awaits_reply
                last_resort = {job.agent: "it could not do this job"} if is_stuck else {}
                wanted, among = needs.of_job(job), again.candidates()
                choice = self.choose(tx, job.prompt, job.type, among, wanted, job.permissions, last_resort)
                assignment = self._routed(choice)
            else:
                stays_with_peer = is_peer(job.agent) and not retry.agent
                assignment = self._named(
                    tx, [job.agent] if stays_with_peer else again.candidates(), job.prompt, job.type
                )
            if job.worktree and assignment["host"] != job.host:
                raise Conflict(
                    f"the worktree of job {job.id} is on {job.host}; name an agent there, or start a new job"
                )
            check_allowed(self.agent_pool, replace(job, **assignment))
            # A goal's turn keeps the instructions that tell how the goal ends.
            step = NextStep(cause="retry", text=job.step.get("text") if job.goal else None)
            return self.lifecycle.reopen(tx, job, step, timeout_s=retry.timeout_s or job.timeout_s, **assignment)

        return await self._once(key, f"retry {job_id}", retry, reopen)

    async def reply(self, job_id: str, reply: Reply, key: str | None = None) -> Job:
        """Go on with an ended job, in the agent's own session if it has one."""
        return await self._once(key, f"reply {job_id}", reply, lambda tx: self.resume(tx, job_id, reply.text))

    async def _once(self, key: str | None, operation: str, request: Retry | Reply, act: Callable[[Tx], Job]) -> Job:
        """`key` is an Idempotency-Key, scoped to its caller."""
        return await self.store.write(
            lambda tx: records.by_id(tx, idempotency.once(tx, key, operation, request, lambda: act(tx).id))
        )

    def resume(self, tx: Tx, job_id: str, said: str) -> Job:
        """Reply as part of a larger operation."""
        job = _ended(tx, job_id)
        own = [attempt for attempt in records.attempts(tx, job.id) if attempt.agent == job.agent]
        if not own:
            raise Conflict(f"job {job.id} never began, so there is nothing to reply to; use `gateway jobs retry`")
        if self.agent_pool.runs_prompts(job.agent):
            raise Conflict(f"{job.agent} executes its prompt, so it can take no reply; start another job")
        # A reply that failed before it reached the session leaves that session as it was.
        memo = own[-1].memo or (None if own[-1].reason == "unknown_session" else job.step.get("resume"))
        text = said if memo else prompts.reply_without_session(job, said)
        return self.lifecycle.reopen(tx, job, NextStep(cause="reply", text=text, resume=memo), fallbacks=[])

    async def lift(self, agent: str) -> None:
        def release(tx: Tx) -> None:
            if not self.lifecycle.lift(tx, agent):
                raise Conflict(f"{agent[:64]!r} is neither limited nor backing off; `gateway agents` shows which are")

        await self.store.write(release)

    async def cancel(self, job_id: str, who: str) -> Job:
        """A running job counts as cancelled only once its processes are gone. If it ends first, its verdict stands."""
        await self.store.write(lambda tx: self.request_cancel(tx, records.by_id(tx, job_id), who))
        is_away = self.agent_pool.is_out_of_reach(self.store, records.by_id(self.store, job_id).agent)
        return await self.wait(job_id, 0 if is_away else CANCEL_WAIT_S)

    def request_cancel(self, tx: Tx, job: Job, who: str) -> None:
        if job.cancelled_by and job.state is not JobState.NEEDS_INPUT:
            return
        check_move(job.id, job.state, JobState.CANCELLED)
        job = records.change(tx, job, cancelled_by=who)
        if job.state is JobState.RUNNING:
            records.announce(tx, JOB_CANCELLING, job)
        else:
            self.lifecycle.end(tx, job, JobState.CANCELLED, reason="cancelled", detail="it was cancelled as it waited")


def repeated(tx: Tx, key: str | None, digest: str | None) -> Job | None:
    """The job that the same request has started before."""
    earlier = tx.one("SELECT id, request_digest FROM jobs WHERE idempotency_key = ?", key)
    if earlier and earlier["request_digest"] != digest:
        raise Conflict("this Idempotency-Key was used for another job; send a new key")
    return records.by_id(tx, earlier["id"]) if earlier else None


def check_folder(job: Job) -> Job:
    if not worker_of(job.agent) and not isdir(job.cwd):
        raise Invalid(f"cwd: there is no folder {job.cwd}; create it, or name another")
    return job


def _ended(tx: Tx, job_id: str) -> Job:
    job = records.by_id(tx, job_id)
    if job.state in UNDER_WAY:
        raise Conflict(f"job {job.id} is still {job.state}; wait for its end, or cancel it first")
    return job


def _queue_is_full(tx: Tx) -> bool:
    # Counting takes as long as the queue is, so it waits until that many jobs exist at all.
    span = tx.value("SELECT (SELECT max(number) FROM jobs) - (SELECT min(number) FROM jobs) + 1") or 0
    return span >= MAX_PENDING and queries.count(tx, JobState.PENDING) >= MAX_PENDING
