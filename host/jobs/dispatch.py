"""Follows the event log: begins the jobs that have room, and records how each attempt ends."""

import asyncio
import json
import logging
from collections.abc import Callable, Iterator
from functools import partial

from host.base import work_folders
from host.base.errors import Unavailable
from host.jobs import cooldowns, queries, records
from host.jobs.attempts import AttemptContext, AttemptSupervisor
from host.jobs.executor import Executor
from host.jobs.full_disk import show_stale_while_stalled
from host.jobs.lifecycle import Lifecycle
from host.jobs.offers import worker_of
from host.jobs.records import Attempt, Job
from host.jobs.retrying import Retrier, is_worth_waiting_out
from host.jobs.states import JobState
from host.jobs.verdicts import AttemptOutcome
from host.store import switches
from host.store.catalogue import SESSION_CHANGED
from host.store.sql import Reader, Tx

# Timers stand still while a laptop sleeps, so the wait for a cooldown's end is taken in pieces.
MAX_NAP_S = 5.0
# A cancel is passed on again and again, since a full disk or a new runner may have missed it.
CANCEL_AGAIN_S = 1.0
BATCH = 200
# A job that is in no session of its agent's, and has one of the given agents as a fallback.
MAY_MOVE = (
    "json_extract(step, '$.resume') IS NULL AND json_extract(step, '$.cause') != 'gate'"
    " AND EXISTS (SELECT 1 FROM json_each(fallbacks) WHERE value IN (SELECT value FROM json_each(?)))"
)
Move = Callable[[Tx], object]
# The lifecycle's on the gateway, which decides what follows; on a worker, what keeps the result for the gateway.
Conclude = Callable[[Tx, Attempt, AttemptOutcome], None]
log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, lifecycle: Lifecycle, conclude: Conclude, executor: Executor, context: AttemptContext) -> None:
        self._lifecycle, self._record, self._executor, self._context = lifecycle, conclude, executor, context
        self._store, self._host, self._agents = lifecycle.sessions.store, lifecycle.sessions.host, lifecycle.agent_pool
        self._overlay, self._retrier = lifecycle.sessions.stale_overlay, Retrier()
        self._following: set[tuple[str, int]] = set()
        # The ids of queued jobs that must not begin yet, as a package above this one knows.
        self.kept_waiting: Callable[[Reader], list[str]] = lambda _: []

    @property
    def problem(self) -> str | None:
        return self._retrier.problem

    async def run(self) -> None:
        """A restart needs no step of its own: any attempt that is on record as running gets followed."""
        self._following = set()
        if self._agents.own:
            self._executor.keep_runner_ready()
        async with asyncio.TaskGroup() as followers:
            while not self._store.closing:
                last_event = self._store.last_event
                nap_s = await self._retrier.run("jobs", partial(self._look, followers), for_ever=True)
                await self._store.wait_past(last_event, nap_s, ignoring=(SESSION_CHANGED,))

    async def sweep(self) -> None:
        """Delete the spools of the jobs that retention has dropped. That state.db lacks a job proves nothing."""
        gone = []
        for job_id, cwd in self._store.tuples("SELECT id, cwd FROM dropped_jobs"):
            # On a worker, a job comes back when it is retried.
            is_back = queries.exists(self._store, job_id)
            if not is_back:
                work_folders.remove_if_empty(cwd, job_id, self._context.home)
            if is_back or await asyncio.to_thread(self._executor.discard, job_id):
                gone.append(job_id)
        if gone:
            forget = "DELETE FROM dropped_jobs WHERE id IN (SELECT value FROM json_each(?))"
            await self._store.write(lambda tx: tx.run(forget, json.dumps(gone)))

    async def _look(self, followers: asyncio.TaskGroup) -> float | None:
        """Act on what is due, and return how long the next look can wait if no event comes."""
        try:
            if any(self._moves(self._store, self._store.clock())):
                await self._store.write(self._make_moves)
        finally:  # what runs is followed and cancelled even while nothing can begin
            running = self._running()
            for attempt, _ in running:
                if (attempt.job, attempt.number) not in self._following:
                    followers.create_task(self._follow(attempt))
            self._following = {(attempt.job, attempt.number) for attempt, _ in running}
            cancelled = [attempt for attempt, is_cancelled in running if is_cancelled]
            for attempt in cancelled:
                try:
                    self._executor.spool(attempt.job, attempt.number).cancel()
                except OSError as error:
                    log.warning("job %s: cannot cancel it yet: %s", attempt.job, error)
        until = self._store.value("SELECT min(until) FROM holds")
        nap_s: float | None = until and min(until - self._store.clock(), MAX_NAP_S)
        return CANCEL_AGAIN_S if cancelled else nap_s

    def _running(self) -> list[tuple[Attempt, bool]]:
        rows = self._store.all(
            "SELECT attempts.*, cancelled_by FROM jobs JOIN attempts ON job = id"
            " WHERE jobs.state = 'running' AND attempts.state = 'running'"
        )
        rows = [row for row in rows if worker_of(row["agent"]) in (None, self._host)]  # a worker follows its own
        cancelled = [row.pop("cancelled_by") is not None for row in rows]
        return list(zip(map(Attempt.from_row, rows), cancelled, strict=True))

    def _make_moves(self, tx: Tx) -> None:
        for move in self._moves(tx, tx.now):
            move(tx)

    def _moves(self, reader: Reader, now: float) -> Iterator[Move]:
        """What is due. Each step is read after the one before it was made, so it sees that one's effect."""
        if self._agents.outdated(reader) or self._lifecycle.cooldowns.mistimed(reader):
            yield self._lifecycle.follow_limits
        for cooldown in cooldowns.current(reader).values():
            if cooldown.reason == "crash" and cooldown.until and cooldown.until <= now:
                yield partial(self._lifecycle.release, cooldown=cooldown)
        name = ""
        while name := reader.value("SELECT min(agent) FROM jobs WHERE state = 'pending' AND agent > ?", name):
            yield from self._moves_of(reader, name)

    def _moves_of(self, reader: Reader, name: str) -> Iterator[Move]:
        def pending(where: str, limit: int, *values: str) -> Iterator[Job]:
            query = f"SELECT id FROM jobs WHERE state = 'pending' AND agent = ? AND {where} LIMIT ?"
            return (records.by_id(reader, row["id"]) for row in reader.all(query, name, *values, limit))

        if not (agent := self._agents.settings_of(name)):
            detail = f"the agent {name} is no longer in gateway.toml; name another with `gateway jobs retry --agent`"
            for job in pending("1", BATCH):
                yield partial(self._lifecycle.end, job=job, state=JobState.FAILED, reason="no_agent", detail=detail)
            return
        may_begin = "1"
        if cooldown := self._agents.held(reader).get(name):
            # Where the end of a limit is only a guess, a job that names the agent anew finds out for itself.
            is_guess = cooldown.reason == "quota" and not cooldown.announced
            may_begin = f"(NOT routed AND NOT wait_for_quota AND queued_at > {cooldown.since!r})" if is_guess else "0"
            for job in pending(f"reason IS NULL AND NOT {may_begin}", BATCH):
                yield partial(self._lifecycle.park, job=job, cooldown=cooldown)
        elif low := (spared := self._lifecycle.spared(reader)).get(name):
            others = sorted(self._agents.agents.keys() - spared.keys() - self._agents.unavailable(reader).keys())
            for job in pending(MAY_MOVE, BATCH, json.dumps(others)) if others else ():
                yield partial(self._lifecycle.spare, job=job, low=low, others=others)
        if not switches.is_on(reader, "dispatch_paused") and not self._agents.is_out_of_reach(reader, name):
            busy = reader.value("SELECT count(*) FROM jobs WHERE state = 'running' AND agent = ?", name)
            due = f"{may_begin} AND id NOT IN (SELECT value FROM json_each(?)) ORDER BY priority DESC, number"
            for job in pending(due, max(0, agent.concurrency - busy), json.dumps(self.kept_waiting(reader))):
                yield partial(self._begin, job=job, driver=agent.driver)

    def _begin(self, tx: Tx, job: Job, driver: str) -> None:
        tx.run("SAVEPOINT begin_job")
        try:
            attempt = self._lifecycle.begin(tx, job, driver)
            self._executor.reserve(self._executor.spool(job.id, attempt.number))
        except Exception as error:
            if is_worth_waiting_out(error):
                raise
            # It would stand at the head of the queue for ever, and undo the start of every other job.
            log.exception("job %s cannot begin", job.id)
            tx.run("ROLLBACK TO begin_job")
            detail = f"the gateway could not begin it: {error!r}"[:500]
            self._lifecycle.end(tx, job, JobState.FAILED, reason="gateway_error", detail=detail)
        tx.run("RELEASE begin_job")

    async def _follow(self, attempt: Attempt) -> None:
        """Whatever fails, the attempt gets a verdict. A full disk only delays that."""
        subject = f"job {attempt.job}"
        supervisor = AttemptSupervisor(self._lifecycle, self._executor, self._context, attempt)
        stall_watch = asyncio.create_task(show_stale_while_stalled(attempt.job, supervisor.spool, self._overlay))
        try:
            outcome = await self._retrier.run(subject, supervisor.run)
            await self._retrier.run(subject, partial(self._conclude, attempt, outcome))
        except Exception as error:  # noqa: BLE001 - the retrier has logged it
            outcome = await self._retrier.run(subject, partial(supervisor.give_up, error), for_ever=True)
            await self._retrier.run(subject, partial(self._conclude, attempt, outcome), for_ever=True)
        finally:
            stall_watch.cancel()

    async def _conclude(self, attempt: Attempt, outcome: AttemptOutcome) -> None:
        try:
            await self._store.write(lambda tx: self._record(tx, attempt, outcome))
        except Unavailable:
            self._overlay.about_job(attempt.job, f"job {attempt.job} has ended")
            raise
