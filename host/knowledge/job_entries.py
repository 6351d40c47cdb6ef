"""What memory keeps of a job: each of its endings, and each hand-over to another agent."""

from collections.abc import Sequence

from host import projects
from host.context import excerpt, without_context
from host.jobs.offers import worker_of
from host.jobs.records import Job
from host.store.events import Event
from memory import NewEntry, Project
from memory.redaction import redact
from memory.scope import ROUTINE

EXCERPT_CHARS = 4000
# These say nothing about the task.
ROUTINE_REASONS = ("cancelled", "quota")


def project_of(job: Job) -> Project:
    worker = worker_of(job.agent)
    # A retry may have taken the job to another machine since its project was noted.
    if job.project and (noted := Project(job.project["id"], job.project["name"])).host == worker:
        return noted
    return projects.unseen(job.cwd, worker) if worker else projects.of(job.cwd)


def outcome(job: Job, ended: Event) -> NewEntry:
    """The job may have been opened again since that ending, and then no longer has its detail and result."""
    state, reason, agent = (ended.data[name] for name in ("state", "reason", "agent"))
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
    return _event(job, ended, agent, "\n".join(lines), [state, ROUTINE] if routine else [state])


def hand_over(job: Job, event: Event) -> NewEntry:
    giver, taker, reason = (event.data[name] for name in ("from", "to", "reason"))
    text = f"Job {job.id} was handed from {giver} to {taker} ({reason}).\nTask: {_kept(job.prompt)}"
    return _event(job, event, giver, text, ["hand-off", ROUTINE])


def _event(job: Job, event: Event, author: str, text: str, tags: Sequence[str]) -> NewEntry:
    project = project_of(job)
    return NewEntry(
        text=text,
        kind="event",
        author=author,
        created_at=event.at,
        project=project.name,
        project_id=project.id,
        tags=tuple(filter(None, ("job", *tags, job.type))),
        ref=f"job:{job.id}",
        untrusted=job.untrusted,
    )


def _kept(text: str) -> str:
    """Redacted before it is cut, since half a secret has no known shape."""
    return excerpt(redact(text), EXCERPT_CHARS)
