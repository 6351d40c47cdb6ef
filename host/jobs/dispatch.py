"""Follows the event log: begins the jobs that have room, and records how each attempt ends."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from functools import partial

from host import switches
from host.errors import Unavailable
from host.jobs import holds, records, work_folders
from host.jobs.attempts import Attempts, Surroundings
from host.jobs.executor import Executor
from host.jobs.full_disk import doubt_while_stalled
from host.jobs.offers import worker_of
from host.jobs.records import Attempt
from host.jobs.retrying import Retrier, is_worth_waiting_out
from host.jobs.service import Jobs
from host.jobs.states import JobState
from host.jobs.verdicts import Outcome
from host.sessions import records as sessions
from host.store.sql import Reader, Tx

# Timers stand still while a laptop sleeps, so the wait for a hold's end is taken in pieces.
MAX_NAP_S = 5.0
# A cancel is passed on again and again, since a full disk or a new runner may have missed it.
CANCEL_AGAIN_S = 1.0
BATCH = 200
Move = Callable[[Tx], object]
log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, jobs: Jobs, executor: Executor, surroundings: Surroundings) -> None:
        self._jobs, self._store, self._lifecycle, self._executor = jobs, jobs.store, jobs.lifecycle, executor
        self._attempts, self._home = Attempts(jobs, executor, surroundings), surroundings.home
        self._retrier = Retrier()
        self._following: set[tuple[str, int]] = set()

    @property
    def problem(self) -> str | None:
        return self._retrier.problem

    async def run(self) -> None:
        """A restart needs no step of its own: any attempt that is on record as running gets followed."""
        self._following = set()
        if self._jobs.staff.own:
            self._executor.stand_by()
        async with asyncio.TaskGroup() as followers:
            while not self._store.closing:
                seen = self._store.last_event
                nap_s = await self._retrier.run("jobs", partial(self._look, followers), for_ever=True)
                await self._store.wait_past(seen, nap_s, ignoring=[sessions.CHANGED])

    async def sweep(self) -> None:
        """Delete the spools of the jobs that retention has dropped. That state.db lacks a job proves nothing."""

        def forget(tx: Tx, gone: list[str]) -> None:
            for job_id in gone:
                tx.run("DELETE FROM dropped_jobs WHERE id = ?", job_id)

        gone = []
        for job_id, cwd in self._store.tuples("SELECT id, cwd FROM dropped_jobs"):
            # On a worker, a job comes back when it is retried.
            is_back = bool(self._store.one("SELECT 1 FROM jobs WHERE id = ?", job_id))
            if not is_back:
                work_folders.remove_if_empty(cwd, job_id, self._home)
            if is_back or await asyncio.to_thread(self._executor.discard, job_id):
                gone.append(job_id)
        if gone:
            await self._store.write(partial(forget, gone=gone))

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
        rows = [row for row in rows if worker_of(row["agent"]) in (None, self._jobs.host)]  # a worker follows its own
        cancelled = [row.pop("cancelled_by") is not None for row in rows]
        return list(zip(map(Attempt.from_row, rows), cancelled, strict=True))

    def _make_moves(self, tx: Tx) -> None:
        for move in self._moves(tx, tx.now):
            move(tx)

    def _moves(self, reader: Reader, now: float) -> Iterator[Move]:
        """What is due. Each step is read after the one before it was made, so it sees that one's effect."""
        for hold in holds.current(reader).values():
            if hold.until and hold.until <= now:
                yield partial(self._lifecycle.release, hold=hold)
        name = ""
        while name := reader.value("SELECT min(agent) FROM jobs WHERE state = 'pending' AND agent > ?", name):
            yield from self._moves_of(reader, name)

    def _moves_of(self, reader: Reader, name: str) -> Iterator[Move]:
        def pending(where: str, limit: int) -> list[str]:
            query = f"SELECT id FROM jobs WHERE state = 'pending' AND agent = ? AND {where} LIMIT ?"
            return [row["id"] for row in reader.all(query, name, limit)]

        if not (agent := self._jobs.staff.settings_of(name)):
            yield from (partial(self._fail_orphan, job_id=job_id) for job_id in pending("1", BATCH))
            return
        may_begin = "1"
        if hold := holds.current(reader).get(name):
            # Where the end of a limit is only a guess, a job that names the agent anew finds out for itself.
            is_guess = hold.reason == "quota" and not hold.announced
            may_begin = f"(NOT routed AND NOT wait_for_quota AND queued_at > {hold.since!r})" if is_guess else "0"
            for job_id in pending(f"reason IS NULL AND NOT {may_begin}", BATCH):
                yield partial(self._park, job_id=job_id, hold=hold)
        if not switches.is_on(reader, "dispatch_paused") and not self._jobs.staff.is_out_of_reach(reader, name):
            busy = reader.value("SELECT count(*) FROM jobs WHERE state = 'running' AND agent = ?", name)
            for job_id in pending(f"{may_begin} ORDER BY priority DESC, number", max(0, agent.concurrency - busy)):
                yield partial(self._begin, job_id=job_id, driver=agent.driver)

    def _begin(self, tx: Tx, job_id: str, driver: str) -> None:
        job = records.by_id(tx, job_id)
        tx.run("SAVEPOINT begin_job")
        try:
            attempt = self._lifecycle.begin(tx, job, driver)
            self._executor.reserve(self._executor.spool(job_id, attempt.number))
        except Exception as error:
            if is_worth_waiting_out(error):
                raise
            # It would stand at the head of the queue for ever, and undo the start of every other job.
            log.exception("job %s cannot begin", job_id)
            tx.run("ROLLBACK TO begin_job")
            detail = f"the gateway could not begin it: {error!r}"[:500]
            self._lifecycle.end(tx, job, JobState.FAILED, reason="gateway_error", detail=detail)
        tx.run("RELEASE begin_job")

    def _park(self, tx: Tx, job_id: str, hold: holds.Hold) -> None:
        self._lifecycle.park(tx, records.by_id(tx, job_id), hold)

    def _fail_orphan(self, tx: Tx, job_id: str) -> None:
        job = records.by_id(tx, job_id)
        detail = f"the agent {job.agent} is no longer in gateway.toml; name another with `gateway jobs retry --agent`"
        self._lifecycle.end(tx, job, JobState.FAILED, reason="no_agent", detail=detail)

    async def _follow(self, attempt: Attempt) -> None:
        """Whatever fails, the attempt gets a verdict. A full disk only delays that."""
        subject, spool = f"job {attempt.job}", self._executor.spool(attempt.job, attempt.number)
        doubting = asyncio.create_task(doubt_while_stalled(attempt.job, spool, self._lifecycle.sessions.doubts))
        try:
            outcome = await self._retrier.run(subject, partial(self._attempts.run, attempt))
            await self._retrier.run(subject, partial(self._conclude, attempt, outcome))
        except Exception as error:  # noqa: BLE001 - the retrier has logged it
            outcome = await self._retrier.run(subject, partial(self._attempts.give_up, attempt, error), for_ever=True)
            await self._retrier.run(subject, partial(self._conclude, attempt, outcome), for_ever=True)
        finally:
            doubting.cancel()

    async def _conclude(self, attempt: Attempt, outcome: Outcome) -> None:
        try:
            await self._store.write(lambda tx: self._lifecycle.conclude(tx, attempt, outcome))
        except Unavailable:
            self._lifecycle.sessions.doubts.about_job(attempt.job, f"job {attempt.job} has ended")
            raise
