"""Jobs and sessions as they read in a chat."""

import time
from pathlib import PurePath

from host.base.escaping import brief, readable, visible
from host.desk.asks import display
from host.jobs.records import Job
from host.jobs.states import JobState
from host.replies.desk import Place, Session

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
    parts = [job_line(job) + (f"; {brief(job.detail, 500)}" if job.detail else ""), result[:MAX_RESULT_CHARS]]
    if len(result) > MAX_RESULT_CHARS:
        parts.append(f"That is its first {MAX_RESULT_CHARS:,} characters; `gateway jobs show {job.id}` has all.")
    if job.state is JobState.NEEDS_INPUT:
        parts.append(f"Reply to this message, or send /reply {job.id} TEXT")
    return "\n\n".join(filter(str.strip, parts))


def session_line(session: Session, age: str = "") -> str:
    """A session keeps the project that it began in, so that is named only while it is still there."""
    cwd, root = session["cwd"], session["project_root"]
    has_left = bool(cwd and root and not PurePath(cwd).is_relative_to(root))
    project, branch = (PurePath(cwd).name, None) if cwd and has_left else (session["project"], session["branch"])
    place = Place(slot=session["slot"], project=project, branch=branch, folder=cwd, began_in=root if has_left else None)
    who = f"{session['agent']} in {project}" if project else session["agent"]
    state: str = session["light"] if session["state"] == session["light"] else f"ended {session['light']}"
    if session["resets_at"]:
        state += time.strftime(" until %a %H:%M", time.localtime(session["resets_at"]))
    detail = f" ({brief(session['detail'])})" if session["detail"] else ""
    return " · ".join(filter(None, (f"• {brief(who)}: {state}{detail}{age}", display.where(place))))
