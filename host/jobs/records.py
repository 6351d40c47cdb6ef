"""The rows of a job and its attempts, and the steps that change them inside a transaction."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from host.base.errors import NotFound
from host.jobs.states import ENDINGS, JobState, check_move
from host.replies import reply_from
from host.replies.jobs import Cause, Check, Worktree, awaits_reply
from host.store.catalogue import JOB_CREATED, JOB_ENDED, JOB_QUEUED, JOB_STARTED
from host.store.event_types import EventType
from host.store.payloads import JobChange
from host.store.sql import Page, PageRequest, Reader, Tx, from_row, to_row

EVENTS = dict.fromkeys(ENDINGS, JOB_ENDED) | {JobState.RUNNING: JOB_STARTED, JobState.PENDING: JOB_QUEUED}
JOB_JSON = ("fallbacks", "worktree", "gates", "expect", "entries", "skills", "step", "receipt", "project")
JOB_FLAGS = ("routed", "wait_for_quota", "verified", "context", "untrusted", "result_truncated")
ATTEMPT_JSON = ("usage", "memo", "checks")
# The `reason` of an attempt that a restored backup has as running. It may have run since, so nothing of it is begun.
RESTORED = "restored"
RUNNING_ON = (
    "FROM jobs JOIN attempts ON job = id WHERE jobs.state = 'running' AND attempts.state = 'running' AND jobs.host = ?"
)


class NextStep(TypedDict):
    """What the next attempt is for. With `resume` the agent's own session is told only `text`."""

    cause: Cause
    text: NotRequired[str | None]
    resume: NotRequired[dict[str, Any] | None]


@dataclass(frozen=True)
class Job:
    id: str
    host: str
    agent: str
    type: str
    cwd: str
    timeout_s: float
    door: str
    submitter: str
    created_at: float
    queued_at: float
    prompt: str
    state: JobState = JobState.PENDING
    reason: str | None = None
    detail: str = ""
    routed: bool = False
    why: str = ""
    fallbacks: list[str] = field(default_factory=list)
    priority: int = 0
    worktree: Worktree | None = None
    wait_for_quota: bool = False
    gates: list[str] = field(default_factory=list)
    expect: list[str] = field(default_factory=list)
    gate_retries: int = 0
    verified: bool = False
    context: bool = True
    entries: list[str] = field(default_factory=list)
    skills: list[str] = field(default_factory=list)
    callback_url: str | None = None
    goal: str | None = None
    parent: str | None = None
    depth: int = 0
    # The did:key that signed its request.
    signer: str | None = None
    # The most that a delegated job or a route's is permitted, whichever agent runs it.
    permissions: Literal["ask", "edit", "all"] | None = None
    route: str | None = None
    untrusted: bool = False
    # Its folder's, as `host.base.projects.noted` gives it.
    project: dict[str, str] | None = None
    cancelled_by: str | None = None
    ended_at: float | None = None
    # Bounds count the attempts from this one on, which a retry or a reply moves up.
    first_attempt: int = 1
    step: NextStep = field(default_factory=lambda: NextStep(cause="submit"))
    idempotency_key: str | None = None
    request_digest: str | None = None
    receipt: dict[str, Any] | None = None
    result: str | None = None
    result_truncated: bool = False

    @property
    def awaits_reply(self) -> bool:
        return awaits_reply(self.state, self.detail)

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "Job":
        row.pop("number", None)
        return cls(**from_row(row | {"state": JobState(row["state"])}, JOB_JSON, JOB_FLAGS))


@dataclass(frozen=True)
class Attempt:
    job: str
    number: int
    host: str
    agent: str
    driver: str
    session: str
    cause: Cause
    started_at: float
    state: JobState = JobState.RUNNING
    reason: str | None = None
    detail: str = ""
    ended_at: float | None = None
    exit_code: int | None = None
    # None where nothing depended on it, or the folder was too large to tell.
    changed_files: bool | None = None
    usage: dict[str, float] | None = None
    memo: dict[str, Any] | None = None
    checks: list[Check] = field(default_factory=list)

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "Attempt":
        return cls(**from_row(row | {"state": JobState(row["state"])}, ATTEMPT_JSON, ["changed_files"]))

    @property
    def duration_s(self) -> float:
        return max(0, (self.ended_at or self.started_at) - self.started_at)


def find(reader: Reader, job_id: str | None) -> Job | None:
    row = reader.one("SELECT * FROM jobs WHERE id = ?", job_id)
    return Job.from_row(row) if row else None


def by_id(reader: Reader, job_id: str) -> Job:
    if job := find(reader, job_id):
        return job
    raise NotFound(f"there is no job {job_id[:40]!r}; `gateway jobs list` shows them")


def newest(reader: Reader, window: PageRequest, max_chars: int, **equal: str | None) -> Page[Job]:
    """Newest first, with only the start of each text. A column that is given as None is no filter."""
    filters = {name: value for name, value in equal.items() if value}
    where = " AND ".join(f"{name} = ?" for name in filters) or "1"
    cut = {name: f"substr({name}, 1, {max_chars})" for name in ("prompt", "result")} | {"step": "NULL"}
    columns = ", ".join(f"{cut.get(column.name, column.name)} AS {column.name}" for column in fields(Job))
    table = f"(SELECT number, {columns} FROM jobs)"
    return reader.page(Job.from_row, table, window, where, [*filters.values()], order="number", newest_first=True)


def attempts(reader: Reader, job_id: str) -> list[Attempt]:
    return [Attempt.from_row(row) for row in reader.all("SELECT * FROM attempts WHERE job = ? ORDER BY number", job_id)]


def running_on(reader: Reader, host: str) -> list[Attempt]:
    return [Attempt.from_row(row) for row in reader.all(f"SELECT attempts.* {RUNNING_ON}", host)]


def running_attempt(reader: Reader, host: str, job_id: str, number: int) -> Attempt:
    if row := reader.one(f"SELECT attempts.* {RUNNING_ON} AND job = ? AND attempts.number = ?", host, job_id, number):
        return Attempt.from_row(row)
    raise NotFound(f"attempt {number} of job {job_id} is not running on {host}")


def assignments(reader: Reader, host: str) -> list[dict[str, Any]]:
    """What runs on a host, oldest job first: its `job`, its attempt's `number`, and `cancelled_by`."""
    return reader.all(f"SELECT job, attempts.number, cancelled_by {RUNNING_ON} ORDER BY jobs.number", host)


def total_usage(tried: Iterable[Attempt]) -> dict[str, float]:
    usage: Counter[str] = Counter()
    for attempt in tried:
        usage.update(attempt.usage or {})
    return dict(usage)


def announce(tx: Tx, event_type: EventType[JobChange], job: Job) -> None:
    tx.emit(event_type.about(job.id, reply_from(JobChange, job)))


def insert(tx: Tx, job: Job) -> None:
    tx.insert("jobs", to_row(vars(job), JOB_JSON))
    announce(tx, JOB_CREATED, job)


def overwrite(tx: Tx, job: Job) -> None:
    """On a worker, a job comes anew with each of its attempts."""
    tx.run("DELETE FROM jobs WHERE id = ?", job.id)
    insert(tx, job)


def release_to_retention(tx: Tx, job_id: str) -> None:
    """On a worker, a job has no time of ending until the gateway has its result."""
    tx.run("UPDATE jobs SET ended_at = ? WHERE id = ? AND state != 'running'", tx.now, job_id)


def mark_restored(tx: Tx) -> None:
    tx.run("UPDATE attempts SET reason = ? WHERE state = 'running'", RESTORED)


def change(tx: Tx, job: Job, **changes: Any) -> Job:
    tx.update("jobs", job.id, to_row(changes, JOB_JSON))
    return replace(job, **changes)


def move(tx: Tx, job: Job, state: JobState, **changes: Any) -> Job:
    check_move(job.id, job.state, state)
    blank = {"reason": None, "detail": "", "ended_at": tx.now if state in ENDINGS else None}
    job = change(tx, job, **blank | changes, state=state)
    announce(tx, EVENTS[state], job)
    return job


def save_attempt(tx: Tx, attempt: Attempt) -> None:
    tx.run("DELETE FROM attempts WHERE job = ? AND number = ?", attempt.job, attempt.number)
    tx.insert("attempts", to_row(vars(attempt), ATTEMPT_JSON))


def prune(tx: Tx, before: float) -> int:
    """Drop one batch of old jobs. One stays as long as its goal and its events do, since an outbox may yet need it."""
    old = tx.all(
        "SELECT id, cwd FROM jobs WHERE ended_at < ? AND NOT EXISTS (SELECT 1 FROM goals WHERE goals.id = jobs.goal)"
        " AND NOT EXISTS (SELECT 1 FROM events WHERE subject = jobs.id) LIMIT 200",
        before,
    )
    for row in old:
        for table in ("attempts", "callbacks", "turns", "results"):
            tx.run(f"DELETE FROM {table} WHERE job = ?", row["id"])
        tx.run("DELETE FROM jobs WHERE id = ?", row["id"])
        tx.run("REPLACE INTO dropped_jobs VALUES (?, ?)", row["id"], row["cwd"])
    return len(old)
