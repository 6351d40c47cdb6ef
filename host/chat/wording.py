"""Jobs and folders as they read in a chat."""

from host.base.escaping import brief, readable, visible
from host.desk.asks import display
from host.jobs.records import Job

MAX_RESULT_CHARS = 100_000


def folder(path: str) -> str:
    return visible(display.from_home(path))


def job_line(job: Job) -> str:
    state = f"{job.state}, verified by its gates" if job.verified else job.state.replace("_", " ")
    return f"Job {job.id} on {job.agent}: {state}"


def job_gist(job: Job) -> str:
    """A guest's words come after our preface."""
    return brief(job.prompt.partition("\n\n> ")[2] if job.prompt.startswith("[andon]") else job.prompt, 80)


def job_in_full(job: Job) -> str:
    result = readable(job.result or "").strip("\n")
    parts = [job_line(job) + (f"; {brief(job.detail, 700)}" if job.detail else ""), result[:MAX_RESULT_CHARS]]
    if len(result) > MAX_RESULT_CHARS:
        parts.append(f"That is its first {MAX_RESULT_CHARS:,} characters; `gateway jobs show {job.id}` has all.")
    if job.awaits_reply:
        parts.append(f"Reply to this message, or send /reply {job.id} TEXT")
    return "\n\n".join(filter(str.strip, parts))
