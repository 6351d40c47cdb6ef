"""Jobs as the API shows them."""

from host.desk.usage.readings import FIGURES
from host.jobs import records
from host.jobs.offers import worker_of
from host.jobs.records import Job
from host.jobs.requests import PRIORITIES
from host.jobs.states import ENDINGS, UNDER_WAY, JobState
from host.replies import jobs as replies
from host.replies import reply_from
from host.store.sql import Reader

PREVIEW_CHARS = 4096

PRIORITY_NAMES = {rank: name for name, rank in PRIORITIES.items()}


def public(reader: Reader, job: Job) -> replies.Job:
    tried = records.attempts(reader, job.id)
    callback = job.callback_url and reader.one(
        "SELECT state, tries, error FROM callbacks WHERE job = ? ORDER BY rowid DESC LIMIT 1", job.id
    )
    return reply_from(
        replies.Job,
        job,
        detail=job.detail or _delay(reader, job),
        priority=PRIORITY_NAMES[job.priority],
        usage=records.total_usage(tried) or None,
        attempts=tried,
        callback=callback,
    )


def _delay(reader: Reader, job: Job) -> str:
    worker = worker_of(job.agent) if job.state in UNDER_WAY else None
    if not worker or reader.value("SELECT state FROM workers WHERE name = ?", worker) != "offline":
        return ""
    if job.cancelled_by:
        return f"{worker} is offline; the cancel is kept, and takes effect when it is back"
    return (
        f"{worker} is offline; the job {'begins' if job.state is JobState.PENDING else 'is heard of'} when it is back"
    )


def preview(reader: Reader, job: Job) -> replies.Job:
    return public(reader, job) | {
        "prompt": job.prompt[:PREVIEW_CHARS],
        "result": job.result and job.result[:PREVIEW_CHARS],
        "abridged": max(len(job.prompt), len(job.result or "")) > PREVIEW_CHARS,
    }


def stats(reader: Reader, since: float) -> list[replies.JobStats]:
    """The ended attempts by agent and type of work. A sum is null where no attempt reported it."""
    endings = ", ".join(f"sum(a.state = '{state}') AS {state}" for state in ENDINGS)
    usage = ", ".join(f"sum(json_extract(a.usage, '$.{name}')) AS {name}" for name in FIGURES)
    rows = reader.all(
        f"SELECT a.agent, type, count(*) AS attempts, {endings}, sum(a.reason IS 'quota') AS quota,"
        " sum(a.state = 'done' AND checks != '[]') AS verified, avg(a.ended_at - started_at) AS mean_duration_s,"
        f" {usage} FROM attempts a JOIN jobs ON id = job WHERE a.ended_at >= ? GROUP BY 1, 2 ORDER BY 1, 2",
        since,
    )
    return [reply_from(replies.JobStats, row) for row in rows]
