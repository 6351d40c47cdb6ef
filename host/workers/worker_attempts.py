"""A worker's side of its attempts. Each is on disk before it begins, and its result until the gateway has it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from host.base import projects
from host.base.errors import Invalid
from host.desk.sessions.service import Sessions
from host.jobs import permissions, queries, records, worktrees
from host.jobs.agent_pool import AgentPool, missing
from host.jobs.agents import AgentSettings
from host.jobs.executor import Executor
from host.jobs.lifecycle import Lifecycle
from host.jobs.offers import MAX_AGENTS, OfferedAgent, WorkerOffer, qualified, unqualified
from host.jobs.records import Attempt, Job
from host.jobs.settings import JobSettings
from host.jobs.spool import Ending
from host.jobs.states import JobState
from host.jobs.verdicts import AttemptOutcome, unfinished
from host.store.catalogue import JOB_CANCELLING, JOB_ENDED
from host.store.sql import Reader, Tx
from host.workers.messages import Assignment, AttemptDetails, AttemptResult
from host.workers.settings import WorkerSettings


class WorkerAttempts:
    """What follows from an attempt's end is the gateway's to decide, so here it only leaves a result to deliver."""

    def __init__(self, sessions: Sessions, executor: Executor, work_folder: Path) -> None:
        self.sessions, self.lifecycle = sessions, Lifecycle(sessions, AgentPool({}), JobSettings())
        self._executor, self._work_folder, self._allowed = executor, work_folder, WorkerSettings()

    def allow(self, allowed: WorkerSettings, settings: JobSettings, agents: Mapping[str, AgentSettings]) -> None:
        self._allowed = allowed
        self.lifecycle.configure(
            settings, {qualified(name, self.sessions.host): agent for name, agent in agents.items()}
        )

    def offer(self) -> WorkerOffer:
        shared = {"driver", "permissions", "concurrency", "cheap", "context", "cwd"}
        agents = {
            unqualified(name): OfferedAgent(
                **agent.model_dump(include=shared),
                executes_prompt=agent.executes_prompt,
                problem=missing(agent),
                hold_s=self.lifecycle.settings.hold_s if agent.hold_s is None else agent.hold_s,
                account=self.sessions.accounts.of_agent(unqualified(name))[1:],
            )
            for name, agent in [*self.lifecycle.agent_pool.agents.items()][:MAX_AGENTS]
        }
        folders = [os.path.normpath(folder) for folder in self._allowed.folders]
        return WorkerOffer(
            agents=agents,
            folders=folders,
            gates=self._allowed.gates,
            work_folder=str(self._work_folder),
            takes_prompts=True,
        )

    def take(self, tx: Tx, details: AttemptDetails) -> None:
        job, attempt = details.job, replace(details.attempt, started_at=tx.now)
        if queries.has_attempt(tx, job.id, attempt.number):
            return
        spool, ending = self._executor.spool(job.id, attempt.number), None
        try:
            job = self._admit(job)
        except Invalid as error:
            ending = Ending("refused", tx.now, error=str(error))
        if details.was_taken and not spool.has_begun():
            ending = Ending("vanished", tx.now)
        records.overwrite(tx, job)
        records.save_attempt(tx, attempt)
        if ending:
            self.conclude(tx, attempt, unfinished(ending))
        else:
            self._executor.reserve(spool)
            self.lifecycle.show_on_desk(tx, job)

    def apply_assignments(self, tx: Tx, assignments: Sequence[Assignment]) -> None:
        for wanted in (each for each in assignments if queries.has_attempt(tx, each.job, each.number)):
            job = records.by_id(tx, wanted.job)
            if wanted.cancelled_by and not job.cancelled_by:
                records.announce(tx, JOB_CANCELLING, records.change(tx, job, cancelled_by=wanted.cancelled_by))
            # A gateway that was restored from a backup may wait for a result that it once had.
            if tx.run(
                "UPDATE results SET delivered = 0 WHERE delivered AND job = ? AND number = ?", job.id, wanted.number
            ):
                records.announce(tx, JOB_ENDED, job)

    def conclude(self, tx: Tx, attempt: Attempt, outcome: AttemptOutcome) -> None:
        job = records.by_id(tx, attempt.job)
        records.save_attempt(tx, outcome.applied_to(attempt))
        result = AttemptResult(
            outcome=outcome, worktree=job.worktree, entries=job.entries, skills=job.skills, project=job.project
        )
        tx.run("REPLACE INTO results VALUES (?, ?, 0, ?)", job.id, attempt.number, result.model_dump_json())
        # With no time of ending it is spared by retention, until it is delivered.
        job = records.change(tx, job, state=outcome.verdict.state)
        records.announce(tx, JOB_ENDED, job)
        self.lifecycle.show_on_desk(tx, replace(job, state=JobState.STALE))

    def undelivered(self, reader: Reader) -> dict[tuple[str, int], AttemptResult | None]:
        """The attempts that the gateway has not heard the end of. One that is running has no result."""
        ended = reader.all("SELECT job, number, result FROM results WHERE NOT delivered ORDER BY rowid")
        results = {(row["job"], row["number"]): AttemptResult.model_validate_json(row["result"]) for row in ended}
        return {**results, **dict.fromkeys(queries.running_attempts(reader))}

    def mark_delivered(self, tx: Tx, job_id: str, number: int) -> None:
        tx.run("UPDATE results SET delivered = 1 WHERE job = ? AND number = ?", job_id, number)
        records.release_to_retention(tx, job_id)

    def _admit(self, job: Job) -> Job:
        """Links are followed here, since one inside an allowed folder may lead anywhere."""
        host, agent = self.sessions.host, self.lifecycle.agent_pool.agents.get(job.agent)
        if not agent:
            raise Invalid(f"{host} has no agent {unqualified(job.agent)}; add it to the gateway.toml there")
        if job.depth and job.permissions and (obstacle := permissions.obstacle(agent, job.permissions)):
            raise Invalid(f"{job.agent} cannot take this task: {obstacle}")
        paths = [job.cwd, *(str(Path(job.cwd, os.path.expanduser(name))) for name in job.expect)]
        folders, work_folder = [*map(os.path.realpath, self._allowed.folders)], os.path.realpath(self._work_folder)
        allowed = WorkerOffer(folders=folders, gates=self._allowed.gates, work_folder=work_folder)

        def check(*paths: str) -> None:
            if objection := allowed.objection(host, [*map(os.path.realpath, paths)], job.gates):
                raise Invalid(objection)

        check(*paths)
        if job.worktree:
            job = replace(job, worktree=(worktree := worktrees.plan(job.cwd, job.goal or job.id)))
            check(worktree["path"])
        return replace(job, project=projects.noted(job.cwd, host))
