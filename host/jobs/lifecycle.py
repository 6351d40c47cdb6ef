"""The steps of a job's life, each inside one transaction with all that follows from it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from host.jobs import callbacks, holds, notifications, records, sequels, worktrees
from host.jobs.agents import AgentSettings
from host.jobs.holds import Hold, Holds
from host.jobs.offers import worker_of
from host.jobs.records import Attempt, Job, Step
from host.jobs.settings import JobSettings
from host.jobs.staff import Staff
from host.jobs.states import REPORTS, JobState
from host.jobs.verdicts import Outcome
from host.routing import scores
from host.sessions import records as session_records
from host.sessions.reports import Report, WorktreeReport
from host.sessions.service import Sessions
from host.store.sql import Tx
from memory.redaction import redact


class Lifecycle:
    def __init__(self, sessions: Sessions, staff: Staff, settings: JobSettings) -> None:
        self.sessions, self.staff, self.settings = sessions, staff, settings
        self.holds = Holds(sessions, settings.quota_retry_s)
        # Each is told, in the same transaction, of a job that has ended or was opened again.
        self.watchers: list[Callable[[Tx, Job], None]] = []

    def configure(self, settings: JobSettings, agents: Mapping[str, AgentSettings]) -> None:
        """An attempt that has begun keeps what it began with."""
        self.settings = settings
        self.staff.configure(agents)
        self.holds = Holds(self.sessions, settings.quota_retry_s)

    def begin(self, tx: Tx, job: Job, driver: str) -> Attempt:
        job = records.move(tx, job, JobState.RUNNING)
        number = 1 + tx.value("SELECT count(*) FROM attempts WHERE job = ?", job.id)
        attempt = Attempt(job.id, number, job.host, job.agent, driver, _session(job), job.step["cause"], tx.now)
        records.save_attempt(tx, attempt)
        self._show(tx, job)
        return attempt

    def conclude(self, tx: Tx, attempt: Attempt, outcome: Outcome) -> None:
        """Record how an attempt ended, and end its job or queue it again."""
        job, verdict = records.by_id(tx, attempt.job), outcome.verdict
        # The detail may quote a command that was refused, or the program's own complaint.
        attempt = replace(outcome.applied_to(attempt), detail=redact(verdict.detail))
        records.save_attempt(tx, attempt)
        self._judge_agent(tx, job, attempt, outcome)

        changes: dict[str, Any] = {"result": verdict.result, "result_truncated": verdict.result_truncated}
        if job.worktree:
            changes["worktree"] = job.worktree | {"kept": outcome.worktree_kept}
        if outcome.changed_files is not False:
            changes["fallbacks"] = []  # another agent would start from half-done work
        job = records.change(tx, job, **changes)

        tried = records.attempts(tx, job.id)[job.first_attempt - 1 :]
        sequel = sequels.sequel(job, tried, verdict, self._available(tx, job), self.settings.max_fallbacks)
        if not sequel:
            verified = attempt.state is JobState.DONE and bool(attempt.checks)
            self.end(tx, job, attempt.state, reason=attempt.reason, detail=attempt.detail, verified=verified)
        elif job.cancelled_by:
            self.end(tx, job, JobState.CANCELLED, reason="cancelled", detail="it was cancelled")
        else:
            job = records.move(tx, job, JobState.PENDING, step=sequel.step, result=None, result_truncated=False)
            self._show(tx, job)
            if sequel.agent != job.agent:
                self._hand_over(tx, job, sequel.agent, attempt.reason or "", f"{job.agent} failed: {attempt.detail}")

    def end(self, tx: Tx, job: Job, state: JobState, **changes: Any) -> Job:
        job = records.move(tx, job, state, **changes)
        self._show(tx, job)
        if not job.goal:  # a goal gives one notice, not one for each turn
            notifications.add(tx, job, job.state, job.reason, job.detail)
        for watcher in self.watchers:
            watcher(tx, job)
        if job.callback_url:
            callbacks.queue(tx, records.by_id(tx, job.id))
        return job

    def reopen(self, tx: Tx, job: Job, step: Step, **changes: Any) -> Job:
        self._show(tx, replace(job, state=JobState.PENDING))
        blank = {"result": None, "result_truncated": False, "verified": False, "cancelled_by": None, "receipt": None}
        first_attempt = len(records.attempts(tx, job.id)) + 1
        job = records.move(
            tx, job, JobState.PENDING, step=step, queued_at=tx.now, first_attempt=first_attempt, **blank | changes
        )
        for watcher in self.watchers:
            watcher(tx, job)
        return job

    def park(self, tx: Tx, job: Job, hold: Hold) -> None:
        """Settle a pending job whose agent is on hold: it moves to a fallback, fails, or waits."""
        if fallback := next(iter(self._available(tx, job)), None):
            self._hand_over(tx, job, fallback, hold.reason, hold.summary)
        elif hold.reason == "quota" and not (job.routed or job.wait_for_quota):
            detail = f"{hold.summary}; wait with --wait-for-quota, or if it is back, `gateway agents lift {job.agent}`"
            self.end(tx, job, JobState.FAILED, reason="quota", detail=detail)
        elif job.reason != hold.reason:
            records.announce(tx, "job.parked", records.change(tx, job, reason=hold.reason, detail=hold.summary))

    def release(self, tx: Tx, hold: Hold) -> None:
        """End a hold. Its agent's jobs go on, and so may those parked elsewhere that have it as a fallback."""
        self.holds.lift(tx, hold)
        tx.run(
            "UPDATE jobs SET reason = NULL, detail = '' WHERE state = 'pending' AND reason IS NOT NULL"
            " AND (agent = ?1 OR EXISTS (SELECT 1 FROM json_each(fallbacks) WHERE value = ?1))",
            hold.agent,
        )

    def _available(self, tx: Tx, job: Job) -> list[str]:
        unavailable = self.staff.unavailable(tx) if job.fallbacks else {}
        return [name for name in job.fallbacks if name in self.staff.agents and name not in unavailable]

    def _hand_over(self, tx: Tx, job: Job, agent: str, reason: str, why: str) -> None:
        # An agent that only ran out of quota may yet be the first to get it back.
        fallbacks = [name for name in job.fallbacks if name != agent] + ([job.agent] if reason == "quota" else [])
        step = Step(cause=job.step["cause"], text=job.step.get("text"))
        why = f"it is the fallback, and {why}"[:500]
        records.change(tx, job, agent=agent, fallbacks=fallbacks, step=step, why=why, reason=None, detail="")
        tx.emit("job.handed_over", job.id, {"id": job.id, "from": job.agent, "to": agent, "reason": reason})

    def _judge_agent(self, tx: Tx, job: Job, attempt: Attempt, outcome: Outcome) -> None:
        if attempt.reason == "quota":
            self.holds.limit(tx, attempt.agent, job.id, attempt.detail, outcome.verdict.resets_at)
        elif sequels.died_at_once(attempt, outcome.verdict):
            self.holds.back_off(tx, attempt.agent, job.id, attempt.detail)
        elif attempt.state in (JobState.DONE, JobState.NEEDS_INPUT):
            # An attempt that began before a hold says nothing about it.
            if (hold := holds.current(tx).get(attempt.agent)) and hold.since < attempt.started_at:
                self.release(tx, hold)
            tx.run("DELETE FROM holds WHERE agent = ? AND until IS NULL", attempt.agent)
        if sequels.is_scored(job, attempt):
            success = attempt.state is JobState.DONE
            scores.record(tx, attempt.agent, job.type, success, attempt.duration_s, attempt.usage)

    def _show(self, tx: Tx, job: Job) -> None:
        host = worker_of(job.agent) or self.sessions.host
        known = session_records.by_name(tx, host, job.agent, _session(job))
        if job.state is not JobState.RUNNING and (not known or known.slot is None):
            return  # a job that holds no light takes none in order to put it out
        for state in REPORTS[job.state]:
            report = Report(
                agent=job.agent,
                session=_session(job),
                cwd=job.cwd,
                state=state,
                detail=f"job {job.id}: {job.reason}" if job.reason else f"job {job.id}",
                event=f"job {job.state}",
                settles="*",
            )
            if job.worktree:
                report = WorktreeReport(
                    **vars(report) | {"cwd": str(worktrees.folder_in(job.worktree, job.cwd))},
                    repository=job.worktree["repository"],
                    checkout=job.worktree["path"],
                    branch=job.worktree["branch"],
                )
            self.sessions.apply(tx, report, job=job.id, host=host)


def _session(job: Job) -> str:
    return f"job-{job.id}"
