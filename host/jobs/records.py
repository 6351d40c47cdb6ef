"""The rows of a job and its attempts, and the steps that change them inside a transaction."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict  # the only one that pydantic reads before Python 3.12

from host.errors import NotFound
from host.jobs.states import ENDINGS, JobState, check_move
from host.store.sql import Reader, Tx, from_row, to_row

ENDED = "job.ended"
EVENTS = dict.fromkeys(ENDINGS, ENDED) | {JobState.RUNNING: "job.started", JobState.PENDING: "job.queued"}
# An event tells what happened to a job. Its texts may be huge or secret, and stay in its row.
ANNOUNCED = ("id", "host", "state", "reason", "verified", "agent", "type", "goal", "door", "submitter", "route")
JOB_JSON = ("fallbacks", "worktree", "gates", "expect", "entries", "skills", "step", "receipt", "project")
JOB_FLAGS = ("routed", "wait_for_quota", "verified", "context", "untrusted", "result_truncated")
ATTEMPT_JSON = ("usage", "memo", "checks")
# The `reason` of an attempt that a restored backup has as running. It may have run since, so nothing of it is begun.
RESTORED = "restored"

Cause = Literal["submit", "retry", "reply", "turn", "gate", "fallback", "quota", "crash"]


class Step(TypedDict):
    """What the next attempt is for. With `resume` the agent's own session is told only `text`."""

    cause: Cause
    text: NotRequired[str | None]
    resume: NotRequired[dict[str, Any] | None]


class Worktree(TypedDict):
    repository: str
    path: str
    branch: str
    kept: bool


class Check(TypedDict):
    kind: Literal["gate", "expect"]
    subject: str
    passed: bool
    detail: str
    output: str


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
    # Its folder's, as `host.projects.noted` gives it.
    project: dict[str, str] | None = None
    cancelled_by: str | None = None
    ended_at: float | None = None
    # Bounds count the attempts from this one on, which a retry or a reply moves up.
    first_attempt: int = 1
    step: Step = field(default_factory=lambda: Step(cause="submit"))
    idempotency_key: str | None = None
    request_digest: str | None = None
    receipt: dict[str, Any] | None = None
    result: str | None = None
    result_truncated: bool = False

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


def abridged(max_chars: int) -> str:
    """The jobs as a table for reading many, with only the start of each text."""
    cut = {name: f"substr({name}, 1, {max_chars})" for name in ("prompt", "result")} | {"step": "NULL"}
    columns = ", ".join(f"{cut.get(column.name, column.name)} AS {column.name}" for column in fields(Job))
    return f"(SELECT number, {columns} FROM jobs)"


def by_id(reader: Reader, job_id: str) -> Job:
    if row := reader.one("SELECT * FROM jobs WHERE id = ?", job_id):
        return Job.from_row(row)
    raise NotFound(f"there is no job {job_id[:40]!r}; `gateway jobs list` shows them")


def attempts(reader: Reader, job_id: str) -> list[Attempt]:
    return [Attempt.from_row(row) for row in reader.all("SELECT * FROM attempts WHERE job = ? ORDER BY number", job_id)]


def total_usage(tried: Iterable[Attempt]) -> dict[str, float]:
    usage: Counter[str] = Counter()
    for attempt in tried:
        usage.update(attempt.usage or {})
    return dict(usage)


def announce(tx: Tx, event_type: str, job: Job) -> None:
    tx.emit(event_type, job.id, {name: getattr(job, name) for name in ANNOUNCED})


def insert(tx: Tx, job: Job) -> None:
    tx.insert("jobs", to_row(vars(job), JOB_JSON))
    announce(tx, "job.created", job)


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
