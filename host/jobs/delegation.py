"""A job that an agent starts: in that agent's folder, with no wider permissions, and only so many steps deep."""

from collections.abc import Sequence
from dataclasses import dataclass
from os.path import realpath
from typing import Annotated, Any

from pydantic import Field, ValidationError

from host.auth.identity import requests as signed_requests
from host.auth.tokens import Caller
from host.base.errors import Conflict, Forbidden, Invalid
from host.base.inputs import Folder, Input, Name, Pid, describe
from host.jobs import permissions, queries, records, worktrees
from host.jobs.offers import qualified, unqualified, worker_of
from host.jobs.permissions import Limit
from host.jobs.records import Job
from host.jobs.requests import DelegatedTask, JobRequest, named_agent
from host.jobs.routing import needs
from host.jobs.service import CANCEL_WAIT_S, Jobs, Submitter, check_folder, repeated
from host.jobs.states import JobState
from host.store.sql import Tx


class DelegationSettings(Input):
    max_depth: Annotated[int, Field(ge=0, le=10)] = 2
    max_open: Annotated[int, Field(ge=1, le=1000)] = 10
    # The gateway cannot see what a session in a terminal may do, so the owner says.
    permissions: Limit = "ask"
    exclude: list[Name] = Field(default_factory=list)
    folders: dict[Name, Folder] = Field(default_factory=dict)


class Delegator(Input):
    pid: Pid | None = Field(None, description="The process that sends this; its folder and its job are looked up")
    name: Name | None = Field(None, description="What the job's record calls its submitter, unless that is a job")


class DelegationRequest(Delegator):
    task: dict[str, Any] = Field(description="A `Task`, as its sender gave it, since a signature covers just that")
    default_agent: Name | None = None
    untrusted: bool = Field(False, description="Its sender has read words from outside")


class Cancellation(Delegator):
    reason: Annotated[str, Field(max_length=2000)] | None = None


@dataclass(frozen=True)
class CallingProcess:
    """What the operating system says of the process that holds the connection. Nothing here is the caller's word.

    `job_sessions` has the job that each of its ancestors' environments names, outermost first.
    """

    cwd: str
    job_sessions: Sequence[str]


@dataclass(frozen=True)
class _Rights:
    name: str
    folder: str | None  # only the owner needs none
    limit: Limit
    worker: str | None
    job: Job | None = None

    @property
    def its_jobs(self) -> tuple[str, list[str | None]]:
        """The condition for the jobs that it delegated. A session goes by its folder, as its processes change."""
        if self.job:
            return "depth > 0 AND parent = ?", [self.job.id]
        on_its_machine = "host = ?2" if self.worker else "?2 IS NULL AND host NOT IN (SELECT name FROM workers)"
        in_its_folder = f"(?1 IS NULL OR cwd = ?1 AND {on_its_machine})"
        return f"depth > 0 AND parent IS NULL AND {in_its_folder}", [self.folder, self.worker]


class Delegation:
    def __init__(self, jobs: Jobs, settings: DelegationSettings) -> None:
        self._jobs, self.settings = jobs, settings
        jobs.lifecycle.watchers.append(self._stop_children)

    async def submit(
        self, request: DelegationRequest, caller: Caller, process: CallingProcess | None, door: str
    ) -> Job:
        signature = signed_requests.check(request.task, self._jobs.store.clock())
        digest = request.task["auth"]["request_sha256"] if signature else None
        try:
            task = DelegatedTask.model_validate(request.task)
            work = JobRequest(
                prompt=task.prompt, type=task.type, timeout_s=task.timeout_seconds, priority=task.priority
            )
        except ValidationError as error:
            raise Invalid(describe(error.errors())) from None

        def create(tx: Tx) -> Job:
            rights = self._rights_of(tx, request, caller, process)
            parent = rights.job
            untrusted = request.untrusted or bool(parent and parent.untrusted)
            by = Submitter(rights.name, door, untrusted=untrusted, signature=signature, worker=rights.worker)
            if earlier := repeated(tx, by.scoped(None), digest):
                return earlier
            depth = self._next_depth(tx, rights)
            refusals = self._refusals(tx, rights)
            wanted = task.agent or request.default_agent
            if wanted and (nearby := qualified(wanted, rights.worker)) in self._jobs.agents:
                wanted = nearby
            if agent := named_agent(self._jobs.agents, wanted):
                if agent in refusals:
                    raise Forbidden(f"{agent} cannot take this task: {refusals[agent]}; name another agent")
                routing: dict[str, Any] = {}
            else:
                agent, routing = self._choose_agent(tx, work, refusals, rights.limit)
            placed = {"agent": agent, "host": rights.worker or self._jobs.host, "cwd": rights.folder}
            job = self._jobs.create(
                tx,
                work.model_copy(update=placed),
                by,
                idempotency_key=by.scoped(None),
                request_digest=digest,
                parent=parent and parent.id,
                depth=depth,
                permissions=rights.limit,
                **routing,
            )
            return check_folder(job)

        return await self._jobs.store.write(create)

    async def cancel(self, job_id: str, request: Cancellation, caller: Caller, process: CallingProcess | None) -> Job:
        def request_cancel(tx: Tx) -> None:
            job, rights = records.by_id(tx, job_id), self._rights_of(tx, request, caller, process)
            condition, values = rights.its_jobs
            if not tx.one(f"SELECT 1 FROM jobs WHERE {condition} AND id = ?", *values, job.id):
                raise Forbidden(f"you did not delegate job {job.id}; only the owner can end it: `gateway jobs cancel`")
            self._jobs.request_cancel(tx, job, ": ".join(filter(None, (rights.name, request.reason))))

        await self._jobs.store.write(request_cancel)
        return await self._jobs.wait(job_id, CANCEL_WAIT_S)

    def _rights_of(self, tx: Tx, delegator: Delegator, caller: Caller, process: CallingProcess | None) -> _Rights:
        for session in process.job_sessions if process else ():
            agent, _, name = session.rpartition("/")
            job_id = tx.value("SELECT max(job) FROM sessions WHERE agent = ? AND session = ?", agent, name)
            if job_id and worker_of(agent) == caller.worker:
                return self._rights_of_job(records.by_id(tx, job_id), agent)
        bound = self.settings.folders.get(caller.name)
        folder = bound or (process and process.cwd)
        if not folder and not caller.may("owner"):
            raise Forbidden(
                f"the token {caller.name} has no folder to delegate in; use `gateway mcp` in the project, or have the"
                " owner name one under [delegation.folders] in gateway.toml"
            )
        name = delegator.name if process and delegator.name else caller.name
        if folder and not caller.worker:
            folder = realpath(folder)
        return _Rights(name, folder or None, self.settings.permissions, caller.worker)

    def _rights_of_job(self, job: Job, agent: str) -> _Rights:
        settings = self._jobs.agent_pool.settings_of(job.agent)
        if job.state is not JobState.RUNNING or job.cancelled_by or job.agent != agent or not settings:
            raise Conflict(f"your job {job.id} is over, so it can delegate nothing more; stop")
        folder = str(worktrees.folder_in(job.worktree, job.cwd)) if job.worktree else job.cwd
        return _Rights(job.agent, folder, permissions.held(settings, job.permissions), worker_of(job.agent), job)

    def _next_depth(self, tx: Tx, rights: _Rights) -> int:
        depth, settings = 1 + (rights.job.depth if rights.job else 0), self.settings
        if depth > settings.max_depth:
            raise Forbidden(
                f"this would be delegation {depth} in a row, and [delegation] max_depth is {settings.max_depth};"
                " do the work yourself"
            )
        condition, values = rights.its_jobs
        under_way = tx.value(f"SELECT count(*) FROM jobs WHERE {queries.UNDER_WAY} AND {condition}", *values)
        if under_way >= settings.max_open:
            raise Conflict(f"you have {settings.max_open} delegated tasks under way; wait for one, or cancel it")
        return depth

    def _refusals(self, tx: Tx, rights: _Rights) -> dict[str, str]:
        """The agents that may not work for this submitter, each with the reason."""
        waiting, job = [], rights.job
        while job:
            waiting += [job.agent] if job.state is JobState.RUNNING else []
            job = records.find(tx, job.parent)
        refusals = {}
        for name, agent in self._jobs.agents.items():
            if worker_of(name) != rights.worker:
                refusals[name] = "it is on another machine than your folder"
            elif {name, unqualified(name)}.intersection(self.settings.exclude):
                refusals[name] = "the owner has excluded it from delegation"
            elif obstacle := permissions.obstacle(agent, rights.limit):
                refusals[name] = obstacle
            elif waiting.count(name) >= agent.concurrency:
                refusals[name] = "all its places are taken by the jobs that would wait for this one"
        return refusals

    def _choose_agent(
        self, tx: Tx, work: JobRequest, refusals: dict[str, str], limit: Limit
    ) -> tuple[str, dict[str, object]]:
        if not (able := [name for name in self._jobs.agents if name not in refusals]):
            reasons = "; ".join(f"{name}: {reason}" for name, reason in refusals.items())
            raise Forbidden(f"no agent can take this task ({reasons}); do the work yourself")
        choice = self._jobs.choose(tx, work.prompt, work.type, able, needs.of(work.prompt, work.type), limit)
        fallbacks = choice["fallbacks"] if self._jobs.settings.max_fallbacks else []
        return choice["agent"], {"routed": True, "fallbacks": fallbacks, "why": choice["why"]}

    def _stop_children(self, tx: Tx, job: Job) -> None:
        """Whoever stops a job means the work that it handed on too."""
        if job.state in (JobState.CANCELLED, JobState.TIMEOUT):
            for row in tx.all(f"SELECT id FROM jobs WHERE depth > 0 AND parent = ? AND {queries.UNDER_WAY}", job.id):
                self._jobs.request_cancel(tx, records.by_id(tx, row["id"]), job.cancelled_by or "gateway")
