"""What memory keeps of a job: each of its endings, and each hand-over to another agent."""

from collections.abc import Sequence

from host.jobs.job_project import project_of
from host.jobs.records import Job
from host.knowledge.context import excerpt, without_context
from host.store.event_types import Event
from host.store.payloads import HandOver, JobChange
from memory import NewEntry
from memory.redaction import redact
from memory.scope import ROUTINE

EXCERPT_CHARS = 4000
# These say nothing about the task.
ROUTINE_REASONS = ("cancelled", "quota")


def outcome(job: Job, ended: Event[JobChange]) -> NewEntry:
    """The job may have been opened again since that ending, and then no longer has its detail and result."""
    state, reason, agent = ended.data["state"], ended.data["reason"], ended.data["agent"]
    is_latest = job.ended_at == ended.at
    task = _kept(job.prompt)
    detail = "" if state == "done" else _kept(job.detail if is_latest else reason or "")
    result = _kept(without_context(job.result or "")) if is_latest else ""
    lines = [f"Job {job.id} by {agent} ended {state}{f' ({detail})' if detail else ''}.", f"Task: {task}"]
    if job.parent:
        lines.append(f"Handed over by job {job.parent}.")
    if has_result := result not in ("", task):
        lines.append(f"Result: {result}")
    routine = reason in ROUTINE_REASONS or (state == "done" and not has_result)
    return _event(job, ended.at, agent, "\n".join(lines), [state, ROUTINE] if routine else [state])


def hand_over(job: Job, event: Event[HandOver]) -> NewEntry:
    giver, taker, reason = event.data["from"], event.data["to"], event.data["reason"]
    text = f"Job {job.id} was handed from {giver} to {taker} ({reason}).\nTask: {_kept(job.prompt)}"
    return _event(job, event.at, giver, text, ["hand-off", ROUTINE])


def _event(job: Job, at: float, author: str, text: str, tags: Sequence[str]) -> NewEntry:
    return NewEntry(
        text=text,
        kind="event",
        author=author,
        created_at=at,
        tags=tuple(filter(None, ("job", *tags, job.type))),
        ref=f"job:{job.id}",
        untrusted=job.untrusted,
        **project_of(job).fields(),
    )


def _kept(text: str) -> str:
    """Redacted before it is cut, since half a secret has no known shape."""
    return excerpt(redact(text), EXCERPT_CHARS)
