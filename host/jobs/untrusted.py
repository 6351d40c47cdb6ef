"""A job that takes in words from outside is untrusted from then on, and so is all that is made from it."""

from host.jobs import queries, records
from host.jobs.offers import worker_of
from host.jobs.states import UNDER_WAY
from host.store.sql import Tx


def mark(tx: Tx, job_id: str) -> None:
    """With the jobs that wait for its result. One that has ended stays as its receipt says."""
    job = records.by_id(tx, job_id)
    if job.state in UNDER_WAY:
        records.change(tx, job, untrusted=True)
        if job.parent and queries.exists(tx, job.parent):
            mark(tx, job.parent)


def mark_those_told(tx: Tx, prompt: str, cwd: str, worker: str | None) -> None:
    """Context is asked for by prompt and folder, and each running job that has both is told the same."""
    for row in tx.all(
        "SELECT id, agent FROM jobs WHERE state = 'running' AND context AND cwd = ? AND prompt = ?", cwd, prompt
    ):
        if worker_of(row["agent"]) == worker:
            mark(tx, row["id"])
