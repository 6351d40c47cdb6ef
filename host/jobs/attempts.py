"""Takes one attempt from its prompt to its outcome. After a restart it picks up wherever the attempt has got to."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from host.base import work_folders
from host.base.errors import Conflict
from host.base.faults import is_passing
from host.base.files import write_whole
from host.jobs import changes, permissions, prompts, records, worktrees
from host.jobs.drivers import Call, ClosedAsk, Run, Verdict
from host.jobs.executor import Executor
from host.jobs.gates import Gates
from host.jobs.git import GitFailed
from host.jobs.launching import launch_of
from host.jobs.lifecycle import Lifecycle
from host.jobs.prompts import Context
from host.jobs.records import Attempt, Job
from host.jobs.spool import Ending, Launch, tail
from host.jobs.states import JobState
from host.jobs.tree import end_tree
from host.jobs.verdicts import AttemptOutcome, judge, overrule, unfinished
from host.store.catalogue import ASK_OPENED, JOB_CREATED, JOB_STARTED

SINCE_THE_BACKUP = "it was under way when the backup was made, and may have run since; check its work, or retry it"
# What a job that carries on a session's work gets in place of its context. It raises Conflict if that must not begin.
Briefing = Callable[[Job], Awaitable[Context | None]]


@dataclass(frozen=True)
class AttemptContext:
    """What an attempt needs of the gateway or worker that runs it."""

    home: Path
    hook: Sequence[str]
    guarded: Sequence[str]
    context: Callable[[str, str], Awaitable[Context]]
    is_worktree_needed: Callable[[Job], Awaitable[bool]]
    briefing: Briefing | None = None


class AttemptSupervisor:
    def __init__(self, lifecycle: Lifecycle, executor: Executor, context: AttemptContext, attempt: Attempt) -> None:
        self._lifecycle, self._store = lifecycle, lifecycle.sessions.store
        self._executor, self._context, self._attempt = executor, context, attempt
        self.spool, self._session = executor.spool(attempt.job, attempt.number), f"{attempt.agent}/{attempt.session}"

    async def run(self) -> AttemptOutcome:
        """After an error it can be called again, and runs nothing twice."""
        job = records.by_id(self._store, self._attempt.job)
        if self._attempt.reason == records.RESTORED:
            return _with_worktree(await self._read_restored(job), job)
        if not job.worktree:
            if work_folders.is_one(job.cwd, self._context.home):
                Path(job.cwd).mkdir(mode=0o700, parents=True, exist_ok=True)
            return await self._run_in(job.cwd, job)
        has_begun = self.spool.has_begun()
        try:
            if has_begun or not job.cancelled_by:
                await asyncio.to_thread(worktrees.ensure, job.worktree, job.cwd)
        except (GitFailed, OSError) as error:
            if is_passing(error) or isinstance(error, InterruptedError):
                raise
            if not has_begun:
                return _with_worktree(unfinished(Ending("no_worktree", time.time(), error=str(error))), job)
        outcome = await self._run_in(str(worktrees.folder_in(job.worktree, job.cwd)), job)
        if not await self._context.is_worktree_needed(job):
            await asyncio.to_thread(worktrees.remove_if_untouched, job.worktree)
        return _with_worktree(outcome, job)

    async def give_up(self, error: Exception) -> AttemptOutcome:
        """Of an attempt that the gateway itself cannot follow. Its processes end, as nobody would read their work."""
        await asyncio.to_thread(end_tree, self._session)
        outcome = unfinished(Ending("broken", time.time(), error=repr(error)[:500]))
        return _with_worktree(outcome, records.by_id(self._store, self._attempt.job))

    async def _read_restored(self, job: Job) -> AttemptOutcome:
        """Starts and ends no process: where the backup was made, this very attempt may still be running."""
        lost = unfinished(self.spool.vanished())
        if ending := self.spool.ending():
            verdict = await self._judge(job, ending)
            if verdict.state is not JobState.DONE or not (job.gates or job.expect):
                return AttemptOutcome(ending, verdict)
            lost = AttemptOutcome(ending, overrule(verdict, lost.ending))
        return replace(lost, verdict=replace(lost.verdict, detail=SINCE_THE_BACKUP))

    async def _run_in(self, cwd: str, job: Job) -> AttemptOutcome:
        try:
            context = Context() if self.spool.has_begun() else await self._recall(job)
        except Conflict as error:
            return unfinished(Ending("refused", time.time(), error=str(error)))
        ending = await self._executor.run_to_end(self.spool, lambda: self._prepare(job, cwd, context), self._session)
        if context.is_private:  # in case no runner has opened it
            self.spool.prompt.unlink(missing_ok=True)
        verdict = await self._judge(job, ending)
        if ending.cause == "exit" and verdict.state is JobState.FAILED:
            await asyncio.to_thread(end_tree, self._session)  # what a failed run leaves behind serves nobody
        matters = job.goal or verdict.state is JobState.FAILED or (job.fallbacks and verdict.reason == "permission")
        changed_files = await asyncio.to_thread(self._changed_files, cwd, verdict) if matters else None
        if verdict.state is not JobState.DONE:
            return AttemptOutcome(ending, verdict, [], changed_files)
        gates = Gates(self._executor, self._lifecycle.settings.gate_timeout_s)
        return AttemptOutcome(ending, *await gates.check(job, cwd, self.spool, self._session, verdict), changed_files)

    async def _recall(self, job: Job) -> Context:
        agent = self._lifecycle.agent_pool.settings_of(job.agent)
        if not (context := await self._context.briefing(job) if self._context.briefing else None):
            if not (job.context and agent and agent.takes_context) or job.step.get("resume"):
                return Context()
            context = await self._context.context(job.prompt, job.cwd)
        if context.text:
            entries = [*dict.fromkeys(job.entries + context.entries)]
            skills = [*dict.fromkeys(job.skills + context.skills)]
            await self._store.write(lambda tx: records.change(tx, job, entries=entries, skills=skills))
        return context

    def _prepare(self, job: Job, cwd: str, context: Context) -> tuple[Launch, str] | Ending:
        agent = self._lifecycle.agent_pool.settings_of(job.agent)
        if job.cancelled_by:
            return Ending("cancel", time.time())
        if not agent:
            return Ending("no_start", time.time(), error="its agent is no longer in gateway.toml")
        if job.permissions and (obstacle := permissions.driver_obstacle(agent, job.permissions)):
            return Ending("refused", time.time(), error=f"{job.agent} cannot take this job: {obstacle}")
        call = Call(
            permissions.within(agent, job.permissions),
            prompts.compose(job, context.text, self._lifecycle.agent_pool.runs_prompts(job.agent)),
            cwd,
            self.spool.folder,
            job.step.get("resume"),
            self._context.hook,
            str(self._context.home),
            # A request that nobody answers should end as needs_input, and not as a timeout.
            min(self._lifecycle.settings.hold_s, job.timeout_s / 2),
            self._context.guarded,
        )
        prepared = launch_of(call, self._session, job.timeout_s)
        if isinstance(prepared, Ending):
            return prepared
        if job.fallbacks or job.goal:
            self.spool.fingerprint.write_text(changes.fingerprint(cwd, self._context.home) or "")
        launch, stdin = prepared
        return launch._replace(is_private=context.is_private), stdin

    def _asks(self) -> list[ClosedAsk]:
        """Told from an earlier attempt's by the order of events, since the clock may have been set meanwhile."""
        began = f"SELECT max(id) FROM events WHERE subject = ? AND type IN ('{JOB_CREATED}', '{JOB_STARTED}')"
        rows = self._store.all(
            "SELECT tool, text, replace(state, 'open', 'withdrawn') AS state FROM asks WHERE session = ? AND agent = ?"
            f" AND EXISTS (SELECT 1 FROM events WHERE subject = asks.id AND type = '{ASK_OPENED}' AND id > ?)"
            " ORDER BY rowid",
            self._attempt.session,
            self._attempt.agent,
            self._store.value(began, self._attempt.job) or 0,
        )
        return [ClosedAsk(**row) for row in rows]

    async def _judge(self, job: Job, ending: Ending) -> Verdict:
        spool = self.spool
        run = Run(spool.folder, spool.stdout, spool.stderr, ending.exit_code, self._asks(), job.step.get("resume"))
        return await asyncio.to_thread(judge, self._attempt.driver, run, ending)

    def _changed_files(self, cwd: str, verdict: Verdict) -> bool | None:
        """Kept in the spool, because after a restart the gates may have changed files too."""
        if not verdict.may_have_acted:
            return False
        digests = tail(self.spool.fingerprint, 1000)[0].split()
        if len(digests) == 1 and (after := changes.fingerprint(cwd, self._context.home)):
            digests.append(after)
            write_whole(self.spool.fingerprint, " ".join(digests))
        return digests[0] != digests[1] if len(digests) == 2 else None


def _with_worktree(outcome: AttemptOutcome, job: Job) -> AttemptOutcome:
    return replace(outcome, worktree_kept=bool(job.worktree and os.path.lexists(job.worktree["path"])))
