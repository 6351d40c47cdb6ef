"""The gateway's side of the attempts that run on workers: handing them out, and taking their output and results."""

import os
from dataclasses import replace
from typing import Literal

from host.asks.records import AskState
from host.errors import NotFound, Unavailable
from host.jobs import records
from host.jobs.executor import Executor
from host.jobs.lifecycle import Lifecycle
from host.jobs.records import Attempt
from host.jobs.spool import Ending
from host.jobs.verdicts import unfinished
from host.store.sql import Reader, Tx
from host.workers.messages import Assignment, Closure, Delivery, Errand, Orders
from host.workers.mirror import linked_asks

Stream = Literal["stdout", "stderr"]
# More than a runner keeps of one stream.
MAX_OUTPUT_BYTES = 64 * 1024 * 1024
RUNNING = (
    "FROM jobs JOIN attempts ON job = id WHERE jobs.state = 'running' AND attempts.state = 'running' AND jobs.host = ?"
)


def current(reader: Reader, host: str) -> Orders:
    rows = reader.all(f"SELECT job, attempts.number, cancelled_by {RUNNING} ORDER BY jobs.number", host)
    return Orders(
        assignments=[Assignment(**row) for row in rows],
        closures={
            own_id: Closure.model_validate(ask)
            for own_id, ask in linked_asks(reader, host).items()
            if ask.state not in (AskState.OPEN, AskState.EXPIRED)  # the worker has the deadline too
        },
    )


def errand(reader: Reader, executor: Executor, host: str, job_id: str, number: int) -> Errand:
    attempt = running(reader, host, job_id, number)
    # A callback's address may hold a secret, and the rest is of no use there.
    job = replace(records.by_id(reader, job_id), callback_url=None, receipt=None, result=None, idempotency_key=None)
    was_taken = attempt.reason == records.RESTORED or executor.spool(job_id, number).stdout.exists()
    return Errand(job=job, attempt=attempt, was_taken=was_taken)


def append(executor: Executor, job_id: str, number: int, stream: Stream, offset: int, data: bytes) -> int:
    """Add a piece of output if it is the next one, and return where the next one begins."""
    spool = executor.spool(job_id, number)
    executor.reserve(spool)
    try:
        with (spool.folder / stream).open("ab") as file:
            if file.tell() >= MAX_OUTPUT_BYTES:
                return offset + len(data)
            if file.tell() == offset:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            return file.tell()
    except OSError as error:
        raise Unavailable(f"cannot write in {spool.folder} ({error.strerror}); check its disk") from error


def conclude(tx: Tx, lifecycle: Lifecycle, host: str, job_id: str, number: int, delivery: Delivery) -> None:
    """Raises NotFound for a repeat, so a result counts once."""
    attempt, result = running(tx, host, job_id, number), delivery.result
    job = records.by_id(tx, job_id)
    worktree = job.worktree and result.worktree
    records.change(tx, job, worktree=worktree, entries=result.entries, skills=result.skills, project=result.project)
    ended_at = min(max(result.outcome.ending.at + delivery.lag_s(tx.now), attempt.started_at), tx.now)
    lifecycle.conclude(tx, attempt, replace(result.outcome, ending=result.outcome.ending._replace(at=ended_at)))


def abandon(tx: Tx, lifecycle: Lifecycle, host: str) -> None:
    outcome = unfinished(Ending("vanished", tx.now))
    detail = f"{host} was revoked, so how far it got is unknown; check its work there"
    outcome = replace(outcome, verdict=replace(outcome.verdict, reason="revoked", detail=detail))
    for row in tx.all(f"SELECT attempts.* {RUNNING}", host):
        lifecycle.conclude(tx, Attempt.from_row(row), outcome)


def running(reader: Reader, host: str, job_id: str, number: int) -> Attempt:
    if row := reader.one(f"SELECT attempts.* {RUNNING} AND job = ? AND attempts.number = ?", host, job_id, number):
        return Attempt.from_row(row)
    raise NotFound(f"attempt {number} of job {job_id} is not running on {host}")
