"""Follows the ends of jobs: starts a review where one is due, and takes in what a review has found."""

import asyncio
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from host.base import projects
from host.base.errors import Busy, Invalid, NotFound
from host.base.inputs import DAY_S
from host.jobs import next_attempt
from host.jobs import records as job_records
from host.jobs.agents import AgentSettings
from host.jobs.job_project import project_of
from host.jobs.offers import worker_of
from host.jobs.records import Job
from host.jobs.requests import JobRequest
from host.jobs.service import Jobs, Submitter
from host.jobs.states import UNDER_WAY, JobState
from host.knowledge.refinement import records, review
from host.knowledge.refinement.records import Cause, Refinement, RefinementState
from host.knowledge.settings import REVIEW_DOOR, RefinementSettings
from host.knowledge.skills.library import SkillLibrary
from host.knowledge.skills.skill import read_text
from host.store.catalogue import JOB_ENDED, KERNEL_CALLED
from host.store.event_types import Event
from host.store.events import run_outbox
from host.store.payloads import JobChange
from host.store.sql import Tx, new_id

OUTBOX = "refinement"
MAX_JOBS_SHOWN = 10


@dataclass(frozen=True)
class _UsedSkill:
    name: str
    file: str
    text: str


def check_reviewer(settings: RefinementSettings, agents: Mapping[str, AgentSettings]) -> None:
    """A review's prompt quotes other jobs, and must never reach a program that would execute it."""
    able = [name for name, agent in agents.items() if agent.driver != "command" or agent.takes_context]
    if settings.enabled and settings.agent not in able:
        choice = ", ".join(able) or "none is configured that can"
        raise Invalid(f"gateway.toml: refinement.agent: name the agent that is to review jobs ({choice})")


class Reviews:
    """`folder` is where they work: an empty one, so that a reviewer that does use its tools meets no project."""

    def __init__(self, jobs: Jobs, library: SkillLibrary, settings: RefinementSettings, folder: Path) -> None:
        self._jobs, self._store, self._library = jobs, jobs.store, library
        self._settings, self._folder = settings, folder
        self._started_after = self._store.last_event

    async def run(self) -> None:
        await self._store.write(self._resume)
        if self._settings.enabled:
            await run_outbox(self._store, OUTBOX, (JOB_ENDED,), self._job_ended)
        await asyncio.Event().wait()

    def _resume(self, tx: Tx) -> None:
        """Jobs count from when it was turned on, and while it is off no cursor holds back retention."""
        if self._settings.enabled:
            tx.run("INSERT OR IGNORE INTO cursors VALUES (?, ?)", OUTBOX, self._started_after)
        else:
            tx.run("DELETE FROM cursors WHERE name = ?", OUTBOX)
        for refinement in records.where(tx, "state = ?", RefinementState.REVIEWING):
            _read_finding(tx, refinement)

    async def _job_ended(self, event: Event[JobChange]) -> None:
        job = job_records.by_id(self._store, event.subject)
        cwd = None if worker_of(job.agent) else job.cwd
        used = await asyncio.to_thread(self._read_skills, self._skill_names(job), cwd)

        def follow(tx: Tx) -> None:
            # The cursor moves in this commit, so that no job counts twice.
            if not tx.run("UPDATE cursors SET position = ?1 WHERE name = ?2 AND position < ?1", event.id, OUTBOX):
                return
            if job.door == REVIEW_DOOR:
                for refinement in records.where(tx, "review = ?", job.id):
                    _read_finding(tx, refinement)
            elif job.state == event.data["state"]:  # else it was opened again, and its next end will tell
                self._count(tx, job, used)

        await self._store.write(follow)

    def _skill_names(self, job: Job) -> list[str]:
        """Those that it called in a kernel, and those that its context named."""
        sessions = [f"{each.agent}/{each.session}" for each in job_records.attempts(self._store, job.id)]
        called = self._store.all(
            "SELECT DISTINCT json_extract(data, '$.skill') AS skill FROM events WHERE type = ?"
            " AND subject IN (SELECT value FROM json_each(?))",
            KERNEL_CALLED,
            json.dumps(sessions),
        )
        return list(dict.fromkeys([*filter(None, (row["skill"] for row in called)), *job.skills]))

    def _read_skills(self, names: list[str], cwd: str | None) -> list[_UsedSkill]:
        used = []
        for name in names:
            with suppress(NotFound, Invalid):  # removed or broken since
                file = self._library.get(name, cwd).file
                used.append(_UsedSkill(name, str(file), read_text(file)))
        return used

    def _count(self, tx: Tx, job: Job, used: list[_UsedSkill]) -> None:
        # A spent quota or a lost login says nothing about the work.
        telling = [attempt for attempt in job_records.attempts(tx, job.id) if next_attempt.is_scored(job, attempt)]
        if not telling or job.state not in (JobState.DONE, JobState.FAILED, JobState.TIMEOUT):
            return
        if self._settings.after_recovery:
            had_failures = any(each.state is not JobState.DONE and each.number >= job.first_attempt for each in telling)
            if recovery := _recovery(tx, job, had_failures):
                self._start(tx, "recovery", recovery, next(iter(used), None))
        for skill in used:
            tx.run("INSERT OR IGNORE INTO skill_uses VALUES (?, ?)", skill.file, job.id)
            rows = tx.all("SELECT job FROM skill_uses WHERE file = ? ORDER BY rowid", skill.file)
            uses = [row["job"] for row in rows]
            if len(uses) >= self._settings.every_jobs and self._start(tx, "uses", uses, skill):
                tx.run("DELETE FROM skill_uses WHERE file = ?", skill.file)

    def _start(self, tx: Tx, cause: Cause, job_ids: list[str], skill: _UsedSkill | None) -> bool:
        """False if the day's reviews are spent, or the queue is full."""
        if tx.value("SELECT count(*) FROM refinements WHERE created_at > ?", tx.now - DAY_S) >= self._settings.per_day:
            return False
        jobs = [job for each in job_ids[-MAX_JOBS_SHOWN:] if (job := job_records.find(tx, each))]
        shown = skill.text if skill and len(skill.text) <= review.MAX_SKILL_CHARS else None
        self._folder.mkdir(mode=0o700, exist_ok=True)
        request = JobRequest(
            prompt=review.prompt(cause, [(job, job_records.attempts(tx, job.id)) for job in jobs], shown),
            agent=self._settings.agent,
            type=REVIEW_DOOR,
            cwd=str(self._folder),
            timeout_s=self._settings.timeout_s,
            priority="low",
            context=False,
            wait_for_quota=True,
        )
        untrusted = any(job.untrusted for job in jobs)
        names = {project.id: project.name for project in map(project_of, jobs)}
        try:
            job = self._jobs.create(tx, request, Submitter(REVIEW_DOOR, REVIEW_DOOR, untrusted=untrusted))
        except Busy:
            return False
        project_id, project = names.popitem() if len(names) == 1 else (None, None)
        name, file = (skill.name, skill.file) if skill else (None, None)
        refinement = Refinement(
            new_id(), cause, [each.id for each in jobs], job.id, project, untrusted, tx.now, project_id
        )
        records.insert(tx, replace(refinement, skill=name, file=file, old_text=shown))
        return True


def _recovery(tx: Tx, job: Job, had_failures: bool) -> list[str]:
    """Note a failure. Of a success, give the jobs that tell how it came after one, if it did."""
    tx.run("DELETE FROM setbacks WHERE at < ?", tx.now - DAY_S)
    folder = projects.id_of(job.cwd, worker_of(job.agent))
    if job.state is not JobState.DONE:
        if had_failures:
            tx.run("REPLACE INTO setbacks VALUES (?, ?, ?, ?)", folder, job.type, job.id, tx.now)
        return []
    failed = tx.value("DELETE FROM setbacks WHERE cwd = ? AND type = ? RETURNING job", folder, job.type)
    return list(dict.fromkeys([failed or job.id, job.id])) if failed or had_failures else []


def _read_finding(tx: Tx, refinement: Refinement) -> None:
    if refinement.state not in (RefinementState.REVIEWING, RefinementState.FAILED):
        return  # what the owner may have read never changes
    if not (job := job_records.find(tx, refinement.review)):
        why = "its review ended while refinement was off, and is gone"
        records.move(tx, refinement, RefinementState.FAILED, why=why)
    elif job.state not in UNDER_WAY:
        state, changes = review.finding(refinement, job)
        records.move(tx, refinement, state, untrusted=refinement.untrusted or job.untrusted, **changes)
