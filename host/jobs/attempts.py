"""Takes one attempt from its prompt to its outcome. After a restart it picks up wherever the attempt has got to."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from host.context import Context
from host.durable import write_whole
from host.faults import is_passing
from host.jobs import changes, permissions, prompts, records, work_folders, worktrees
from host.jobs.drivers import Call, ClosedAsk, Run, Verdict
from host.jobs.executor import Executor
from host.jobs.gates import Gates
from host.jobs.git import GitFailed
from host.jobs.launching import launch_of
from host.jobs.records import Attempt, Job
from host.jobs.service import Jobs
from host.jobs.spool import Ending, Launch, Spool, tail
from host.jobs.states import JobState
from host.jobs.tree import end_tree
from host.jobs.verdicts import Outcome, judge, overrule, unfinished

SINCE_THE_BACKUP = "it was under way when the backup was made, and may have run since; check its work, or retry it"


@dataclass(frozen=True)
class Surroundings:
    """What the gateway lends to an attempt."""

    home: Path
    hook: Sequence[str]
    context: Callable[[str, str], Awaitable[Context]]
    is_worktree_needed: Callable[[Job], Awaitable[bool]]


class Attempts:
    def __init__(self, jobs: Jobs, executor: Executor, surroundings: Surroundings) -> None:
        self._jobs, self._store, self._executor, self._around = jobs, jobs.store, executor, surroundings

    async def run(self, attempt: Attempt) -> Outcome:
        """After an error it can be called again, and runs nothing twice."""
        job = records.by_id(self._store, attempt.job)
        if attempt.reason == records.RESTORED:
            return _with_worktree(await self._read_restored(job, attempt), job)
        if not job.worktree:
            if work_folders.is_one(job.cwd, self._around.home):
                Path(job.cwd).mkdir(mode=0o700, parents=True, exist_ok=True)
            return await self._run_in(job.cwd, job, attempt)
        has_begun = self._executor.spool(job.id, attempt.number).has_begun()
        try:
            if has_begun or not job.cancelled_by:
                await asyncio.to_thread(worktrees.ensure, job.worktree, job.cwd)
        except (GitFailed, OSError) as error:
            if is_passing(error) or isinstance(error, InterruptedError):
                raise
            if not has_begun:
                return _with_worktree(unfinished(Ending("no_worktree", time.time(), error=str(error))), job)
        outcome = await self._run_in(str(worktrees.folder_in(job.worktree, job.cwd)), job, attempt)
        if not await self._around.is_worktree_needed(job):
            await asyncio.to_thread(worktrees.remove_if_untouched, job.worktree)
        return _with_worktree(outcome, job)

    async def give_up(self, attempt: Attempt, error: Exception) -> Outcome:
        """Of an attempt that the gateway itself cannot follow. Its processes end, as nobody would read their work."""
        await asyncio.to_thread(end_tree, f"{attempt.agent}/{attempt.session}")
        outcome = unfinished(Ending("broken", time.time(), error=repr(error)[:500]))
        return _with_worktree(outcome, records.by_id(self._store, attempt.job))

    async def _read_restored(self, job: Job, attempt: Attempt) -> Outcome:
        """Starts and ends no process: where the backup was made, this very attempt may still be running."""
        ending = self._executor.spool(job.id, attempt.number).ending()
        lost = unfinished(Ending("vanished", time.time()))
        if ending:
            verdict = await asyncio.to_thread(self._judge, job, attempt, ending, self._asks(attempt))
            if verdict.state is not JobState.DONE or not (job.gates or job.expect):
                return Outcome(ending, verdict)
            lost = Outcome(ending, overrule(verdict, lost.ending))
        return replace(lost, verdict=replace(lost.verdict, detail=SINCE_THE_BACKUP))

    async def _run_in(self, cwd: str, job: Job, attempt: Attempt) -> Outcome:
        spool, session = self._executor.spool(job.id, attempt.number), f"{attempt.agent}/{attempt.session}"
        context = "" if spool.has_begun() else await self._context(job)
        ending = await self._executor.see_through(
            spool, lambda: self._prepare(job, cwd, spool, session, context), session
        )
        asks = self._asks(attempt)

        def examine() -> Outcome:
            verdict = self._judge(job, attempt, ending, asks)
            if ending.cause == "exit" and verdict.state is JobState.FAILED:
                end_tree(session)  # what a failed run leaves behind serves nobody
            matters = job.goal or verdict.state is JobState.FAILED
            return Outcome(ending, verdict, changed_files=self._changed_files(cwd, spool, verdict) if matters else None)

        outcome = await asyncio.to_thread(examine)
        if outcome.verdict.state is JobState.DONE:
            gates = Gates(self._executor, self._jobs.settings.gate_timeout_s)
            verdict, checks = await gates.check(job, cwd, spool, session, outcome.verdict)
            outcome = replace(outcome, verdict=verdict, checks=checks)
        return outcome

    async def _context(self, job: Job) -> str:
        agent = self._jobs.staff.settings_of(job.agent)
        if not (job.context and agent and agent.takes_context) or job.step.get("resume"):
            return ""
        context = await self._around.context(job.prompt, job.cwd)
        if context.text:
            entries, skills = (
                [*dict.fromkeys(ids)] for ids in (job.entries + context.entries, job.skills + context.skills)
            )
            await self._store.write(lambda tx: records.change(tx, job, entries=entries, skills=skills))
        return context.text

    def _prepare(self, job: Job, cwd: str, spool: Spool, session: str, context: str) -> tuple[Launch, str] | Ending:
        agent = self._jobs.staff.settings_of(job.agent)
        if job.cancelled_by:
            return Ending("cancel", time.time())
        if not agent:
            return Ending("no_start", time.time(), error="its agent is no longer in gateway.toml")
        if job.permissions and (obstacle := permissions.driver_obstacle(agent, job.permissions)):
            return Ending("refused", time.time(), error=f"{job.agent} cannot take this job: {obstacle}")
        call = Call(
            permissions.within(agent, job.permissions),
            prompts.compose(job, context, self._jobs.staff.runs_prompts(job.agent)),
            cwd,
            spool.folder,
            job.step.get("resume"),
            self._around.hook,
            str(self._around.home),
            # A request that nobody answers should end as needs_input, and not as a timeout.
            min(self._jobs.settings.hold_s, job.timeout_s / 2),
        )
        prepared = launch_of(call, session, job.timeout_s)
        if (job.fallbacks or job.goal) and not isinstance(prepared, Ending):
            spool.fingerprint.write_text(changes.fingerprint(cwd, self._around.home) or "")
        return prepared

    def _asks(self, attempt: Attempt) -> list[ClosedAsk]:
        """Told from an earlier attempt's by the order of events, since the clock may have been set meanwhile."""
        began = "SELECT max(id) FROM events WHERE subject = ? AND type IN ('job.created', 'job.started')"
        rows = self._store.all(
            "SELECT tool, text, replace(state, 'open', 'withdrawn') AS state FROM asks WHERE session = ? AND agent = ?"
            " AND EXISTS (SELECT 1 FROM events WHERE subject = asks.id AND type = 'ask.opened' AND id > ?)"
            " ORDER BY rowid",
            attempt.session,
            attempt.agent,
            self._store.value(began, attempt.job) or 0,
        )
        return [ClosedAsk(**row) for row in rows]

    def _judge(self, job: Job, attempt: Attempt, ending: Ending, asks: list[ClosedAsk]) -> Verdict:
        spool = self._executor.spool(job.id, attempt.number)
        run = Run(spool.folder, spool.stdout, spool.stderr, ending.exit_code, asks, job.step.get("resume"))
        return judge(attempt.driver, run, ending)

    def _changed_files(self, cwd: str, spool: Spool, verdict: Verdict) -> bool | None:
        """Kept in the spool, because after a restart the gates may have changed files too."""
        if not verdict.may_have_acted:
            return False
        digests = tail(spool.fingerprint, 1000)[0].split()
        if len(digests) == 1 and (after := changes.fingerprint(cwd, self._around.home)):
            digests.append(after)
            write_whole(spool.fingerprint, " ".join(digests))
        return digests[0] != digests[1] if len(digests) == 2 else None


def _with_worktree(outcome: Outcome, job: Job) -> Outcome:
    return replace(outcome, worktree_kept=bool(job.worktree and os.path.lexists(job.worktree["path"])))
