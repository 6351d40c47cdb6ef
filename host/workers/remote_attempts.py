"""The gateway's side of the attempts that run on workers: handing them out, and taking their output and results."""

import os
from dataclasses import replace
from typing import Literal

from host.base.errors import Unavailable
from host.desk.asks.records import AskState
from host.jobs import records
from host.jobs.executor import Executor
from host.jobs.lifecycle import Lifecycle
from host.jobs.spool import Ending
from host.jobs.verdicts import unfinished
from host.store.sql import Reader, Tx
from host.workers import remote_prompts
from host.workers.messages import AskClosure, Assignment, AttemptDetails, Orders, ResultMessage
from host.workers.mirror import linked_asks

Stream = Literal["stdout", "stderr"]
# More than a runner keeps of one stream.
MAX_OUTPUT_BYTES = 64 * 1024 * 1024


def current(reader: Reader, host: str) -> Orders:
    return Orders(
        assignments=[Assignment(**row) for row in records.assignments(reader, host)],
        closures={
            own_id: AskClosure.model_validate(ask)
            for own_id, ask in linked_asks(reader, host).items()
            if ask.state not in (AskState.OPEN, AskState.EXPIRED)  # the worker has the deadline too
        },
        prompts=remote_prompts.wanted(reader, host),
    )


def attempt_details(reader: Reader, executor: Executor, host: str, job_id: str, number: int) -> AttemptDetails:
    attempt = records.running_attempt(reader, host, job_id, number)
    # A callback's address may hold a secret, and the rest is of no use there.
    job = replace(records.by_id(reader, job_id), callback_url=None, receipt=None, result=None, idempotency_key=None)
    was_taken = attempt.reason == records.RESTORED or executor.spool(job_id, number).stdout.exists()
    return AttemptDetails(job=job, attempt=attempt, was_taken=was_taken)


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


def conclude(tx: Tx, lifecycle: Lifecycle, host: str, job_id: str, number: int, delivery: ResultMessage) -> None:
    """Raises NotFound for a repeat, so a result counts once."""
    attempt, result = records.running_attempt(tx, host, job_id, number), delivery.result
    job = records.by_id(tx, job_id)
    worktree = job.worktree and result.worktree
    records.change(tx, job, worktree=worktree, entries=result.entries, skills=result.skills, project=result.project)
    ending, verdict, lag_s = result.outcome.ending, result.outcome.verdict, delivery.lag_s(tx.now)
    ending = ending._replace(at=min(max(ending.at + lag_s, attempt.started_at), tx.now))
    quotas = [replace(quota, read_at=quota.read_at and quota.read_at + lag_s) for quota in verdict.quotas]
    lifecycle.conclude(tx, attempt, replace(result.outcome, ending=ending, verdict=replace(verdict, quotas=quotas)))


def abandon(tx: Tx, lifecycle: Lifecycle, host: str) -> None:
    outcome = unfinished(Ending("vanished", tx.now))
    detail = f"{host} was revoked, so how far it got is unknown; check its work there"
    outcome = replace(outcome, verdict=replace(outcome.verdict, reason="revoked", detail=detail))
    for attempt in records.running_on(tx, host):
        lifecycle.conclude(tx, attempt, outcome)
