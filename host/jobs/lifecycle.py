"""The steps of a job's life, each inside one transaction with all that follows from it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

from host.desk.sessions import figures
from host.desk.sessions import records as session_records
from host.desk.sessions.reports import Report, WorktreeReport
from host.desk.sessions.service import Sessions
from host.desk.usage import limits
from host.desk.usage.settings import QuotaSettings
from host.jobs import advice, attempt_usage, callbacks, completions, cooldowns, next_attempt, records, worktrees
from host.jobs.agent_pool import AgentPool
from host.jobs.agents import AgentSettings
from host.jobs.cooldowns import Cooldown, Cooldowns
from host.jobs.offers import worker_of
from host.jobs.permissions import Limit
from host.jobs.records import Attempt, Job, NextStep
from host.jobs.routing import abilities, needs, scores, sparing
from host.jobs.routing.needs import Needs
from host.jobs.settings import JobSettings
from host.jobs.states import REPORTS, JobState
from host.jobs.verdicts import AttemptOutcome
from host.replies.jobs import REPLY_CANNOT_HELP, Spared
from host.store.catalogue import JOB_HANDED_OVER, JOB_PARKED
from host.store.sql import Reader, Tx
from memory.redaction import redact


class Lifecycle:
    def __init__(self, sessions: Sessions, agent_pool: AgentPool, settings: JobSettings) -> None:
        self.sessions, self.agent_pool, self.settings = sessions, agent_pool, settings
        agent_pool.accounts = sessions.accounts
        self.quota = QuotaSettings()
        self.cooldowns = Cooldowns(sessions, settings.quota_retry_s)
        # Each is told, in the same transaction, of a job that has ended or was opened again.
        self.watchers: list[Callable[[Tx, Job], None]] = []

    def configure(self, settings: JobSettings, agents: Mapping[str, AgentSettings]) -> None:
        """An attempt that has begun keeps what it began with."""
        self.settings = settings
        self.agent_pool.configure(agents)
        self.cooldowns = Cooldowns(self.sessions, settings.quota_retry_s)

    def unable(self, wanted: Needs, limit: Limit | None) -> dict[str, str]:
        return abilities.unable(self.agent_pool, self.settings.hold_s, wanted, limit)

    def spared(self, reader: Reader) -> dict[str, Spared]:
        return sparing.nearly_spent(reader, self.agent_pool, self.quota, self.sessions.store.clock())

    def begin(self, tx: Tx, job: Job, driver: str) -> Attempt:
        job = records.move(tx, job, JobState.RUNNING)
        number = 1 + tx.value("SELECT count(*) FROM attempts WHERE job = ?", job.id)
        attempt = Attempt(job.id, number, job.host, job.agent, driver, _session(job), job.step["cause"], tx.now)
        records.save_attempt(tx, attempt)
        if memo := job.step.get("resume"):
            figures.leave_to_job(tx, driver, str(memo.get("session")))
        self.show_on_desk(tx, job)
        return attempt

    def conclude(self, tx: Tx, attempt: Attempt, outcome: AttemptOutcome) -> None:
        """Record how an attempt ended, and end its job or queue it again."""
        job, verdict = records.by_id(tx, attempt.job), outcome.verdict
        # The detail may quote a command that was refused, or the program's own complaint.
        attempt = replace(outcome.applied_to(attempt), detail=redact(verdict.detail))
        if attempt.state is JobState.NEEDS_INPUT:
            unavailable = self.agent_pool.unavailable(tx)
            detail = advice.instead_of_a_reply(self.agent_pool, self.settings.hold_s, job, attempt, unavailable)
            attempt = replace(attempt, detail=detail or attempt.detail)
        records.save_attempt(tx, attempt)
        attempt_usage.record(tx, self.sessions.accounts, job, attempt, verdict)
        self._judge_agent(tx, job, attempt, outcome)

        changes: dict[str, Any] = {"result": verdict.result, "result_truncated": verdict.result_truncated}
        if job.worktree:
            changes["worktree"] = job.worktree | {"kept": outcome.worktree_kept}
        if outcome.changed_files is not False:
            changes["fallbacks"] = []  # another agent would start from half-done work
        job = records.change(tx, job, **changes)

        tried = records.attempts(tx, job.id)[job.first_attempt - 1 :]
        lacked_a_tool = next_attempt.lacked_a_tool(attempt)
        available = self._available(tx, job, needs.EVERYTHING if lacked_a_tool else None)
        planned = next_attempt.plan_next(job, tried, verdict, available, self.settings.max_fallbacks)
        if not planned:
            verified = attempt.state is JobState.DONE and bool(attempt.checks)
            self.end(tx, job, attempt.state, reason=attempt.reason, detail=attempt.detail, verified=verified)
        elif job.cancelled_by:
            self.end(tx, job, JobState.CANCELLED, reason="cancelled", detail="it was cancelled")
        else:
            job = records.move(tx, job, JobState.PENDING, step=planned.step, result=None, result_truncated=False)
            self.show_on_desk(tx, job)
            if planned.agent != job.agent:
                fault = "needed a tool that it cannot ask for" if lacked_a_tool else f"failed: {attempt.detail}"
                self._hand_over(tx, job, planned.agent, attempt.reason or "", f"{job.agent} {fault}")

    def end(self, tx: Tx, job: Job, state: JobState, **changes: Any) -> Job:
        job = records.move(tx, job, state, **changes)
        self.show_on_desk(tx, job)
        if not job.goal:  # a goal gives one notice, not one for each turn
            completions.add(tx, job, job.state, job.reason, job.detail)
        for watcher in self.watchers:
            watcher(tx, job)
        if job.callback_url:
            callbacks.queue(tx, records.by_id(tx, job.id))
        return job

    def reopen(self, tx: Tx, job: Job, step: NextStep, **changes: Any) -> Job:
        self.show_on_desk(tx, replace(job, state=JobState.PENDING))
        blank = {"result": None, "result_truncated": False, "verified": False, "cancelled_by": None, "receipt": None}
        first_attempt = len(records.attempts(tx, job.id)) + 1
        job = records.move(
            tx, job, JobState.PENDING, step=step, queued_at=tx.now, first_attempt=first_attempt, **blank | changes
        )
        for watcher in self.watchers:
            watcher(tx, job)
        return job

    def park(self, tx: Tx, job: Job, cooldown: Cooldown) -> None:
        """Settle a pending job whose agent is in a cooldown: it moves to a fallback, fails, or waits."""
        if fallback := next(iter(self._available(tx, job)), None):
            self._hand_over(tx, job, fallback, cooldown.reason, cooldown.summary)
        elif cooldown.reason == "quota" and not (job.routed or job.wait_for_quota or cooldown.is_passing):
            advice = f"wait with --wait-for-quota, or if it is back, `gateway agents lift {job.agent}`"
            self.end(tx, job, JobState.FAILED, reason="quota", detail=f"{cooldown.summary}; {advice}")
        elif job.reason != cooldown.reason:
            records.announce(tx, JOB_PARKED, records.change(tx, job, reason=cooldown.reason, detail=cooldown.summary))

    def spare(self, tx: Tx, job: Job, low: Spared, others: Collection[str]) -> None:
        """Move a pending job from its nearly spent agent to one of `others`, and forget those that cannot do it."""
        if fallback := next((name for name in self._available(tx, job) if name in others), None):
            self._hand_over(tx, job, fallback, "spared", f"{job.agent} is spared for your own work ({low['why']})")
        else:
            records.change(tx, job, fallbacks=[name for name in job.fallbacks if name not in others])

    def lift(self, tx: Tx, agent: str) -> bool:
        """At the owner's word, also for a CLI that takes no jobs. Return whether anything held it back."""
        held = cooldowns.current(tx).get(agent)
        found = self.agent_pool.limits_of(tx, agent)
        for limit in found:
            limits.end(tx, limit, "lifted")
            session_records.end_limit(tx, limit)
        if held and held.reason == "crash":
            self.release(tx, held)
        self.follow_limits(tx)
        return bool(held or found)

    def follow_limits(self, tx: Tx) -> None:
        """Hold the agents whose account is limited, and release those whose account no longer is."""
        self.cooldowns.time_retries(tx)
        for held, due in self.agent_pool.outdated(tx):
            if due:
                self.cooldowns.save(tx, due)
            elif held:
                self.release(tx, held)

    def release(self, tx: Tx, cooldown: Cooldown) -> None:
        """End a cooldown. Its agent's jobs go on, and so may those parked elsewhere that have it as a fallback."""
        self.cooldowns.lift(tx, cooldown)
        tx.run(
            "UPDATE jobs SET reason = NULL, detail = '' WHERE state = 'pending' AND reason IS NOT NULL"
            " AND (agent = ?1 OR EXISTS (SELECT 1 FROM json_each(fallbacks) WHERE value = ?1))",
            cooldown.agent,
        )

    def _available(self, tx: Tx, job: Job, wanted: Needs | None = None) -> list[str]:
        """Quotas and settings may have changed since the job was routed."""
        if not job.fallbacks:
            return []
        barred = self.agent_pool.unavailable(tx) | self.unable(wanted or needs.of_job(job), job.permissions)
        used = {name: low["used_percent"] for name, low in self.spared(tx).items()}
        free = [name for name in job.fallbacks if name in self.agent_pool.agents and name not in barred]
        return sorted(free, key=lambda name: used.get(name, -1))

    def _hand_over(self, tx: Tx, job: Job, agent: str, reason: str, why: str) -> None:
        # An agent that only ran out of quota may yet be the first to get it back.
        returns = [job.agent] if reason in ("quota", "spared") else []
        fallbacks = [name for name in job.fallbacks if name != agent] + returns
        step = NextStep(cause=job.step["cause"], text=job.step.get("text"))
        why = f"it is the fallback, and {why}"[:500]
        records.change(tx, job, agent=agent, fallbacks=fallbacks, step=step, why=why, reason=None, detail="")
        tx.emit(JOB_HANDED_OVER.about(job.id, {"id": job.id, "from": job.agent, "to": agent, "reason": reason}))

    def _judge_agent(self, tx: Tx, job: Job, attempt: Attempt, outcome: AttemptOutcome) -> None:
        model = self.agent_pool.model_of(attempt.agent) or ""
        if attempt.reason == "quota":
            self.cooldowns.limit(tx, attempt.agent, job.id, attempt.detail, outcome.verdict.resets_at, model)
            self.follow_limits(tx)
        elif next_attempt.died_at_once(attempt, outcome.verdict):
            self.cooldowns.back_off(tx, attempt.agent, job.id, attempt.detail)
        elif attempt.state in (JobState.DONE, JobState.NEEDS_INPUT):
            # An attempt that began before a cooldown says nothing about it.
            for account in self.agent_pool.accounts_of(attempt.agent):
                for limit in limits.answered(tx, account, attempt.started_at, model=model):
                    session_records.end_limit(tx, limit)
                    self.follow_limits(tx)
            held = cooldowns.current(tx).get(attempt.agent)
            if held and held.reason == "crash" and held.since < attempt.started_at:
                self.release(tx, held)
            tx.run("DELETE FROM holds WHERE agent = ? AND until IS NULL", attempt.agent)
        if next_attempt.is_scored(job, attempt):
            success = attempt.state is JobState.DONE
            scores.record(tx, attempt.agent, job.type, success, attempt.duration_s, attempt.usage)

    def show_on_desk(self, tx: Tx, job: Job) -> None:
        host = worker_of(job.agent) or self.sessions.host
        known = session_records.by_name(tx, host, job.agent, _session(job))
        if job.state is not JobState.RUNNING and (not known or known.slot is None):
            return  # a job that holds no light takes none in order to put it out
        detail = f"job {job.id}: {job.reason}" if job.reason else f"job {job.id}"
        if job.state is JobState.NEEDS_INPUT and not job.awaits_reply:
            detail += f"; {REPLY_CANNOT_HELP}"
        for state in REPORTS[job.state]:
            report = Report(
                agent=job.agent,
                session=_session(job),
                cwd=job.cwd,
                state=state,
                detail=detail,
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
