"""A job's completion, stored until somebody has acknowledged it. The API calls these notifications."""

from typing import Annotated, Any

from pydantic import Field

from host.base.inputs import Input
from host.jobs.records import Job
from host.replies import reply_from
from host.replies.jobs import Notification
from host.store.sql import Page, PageRequest, Reader, Tx

SUMMARY_CHARS = 500


class CompletionAck(Input):
    ids: Annotated[list[Annotated[int, Field(ge=1, lt=2**63)]], Field(max_length=1000)]


def add(tx: Tx, job: Job, state: str, reason: str | None, detail: str) -> None:
    """The state is the job's, or that of the goal whose last turn it was."""
    labels = {"job": job.id, "goal": job.goal, "agent": job.agent, "submitter": job.submitter, "verified": job.verified}
    summary = (detail or job.result or "").strip()[:SUMMARY_CHARS]
    tx.insert("notifications", labels | {"state": state, "reason": reason, "summary": summary, "created_at": tx.now})


def page(reader: Reader, window: PageRequest, agent: str | None, acknowledged_too: bool) -> Page[Notification]:
    """Oldest first."""
    where = "coalesce(?, agent) = agent" + ("" if acknowledged_too else " AND acknowledged_at IS NULL")
    return reader.page(_notification, "notifications", window, where, [agent], order="id")


def _notification(row: dict[str, Any]) -> Notification:
    return reply_from(Notification, row, verified=bool(row["verified"]))


def acknowledge(tx: Tx, ids: list[int]) -> int:
    update = "UPDATE notifications SET acknowledged_at = ? WHERE id = ? AND acknowledged_at IS NULL"
    return sum(tx.run(update, tx.now, number) for number in ids)
