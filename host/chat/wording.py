"""Asks, jobs, sessions and others' words as they read in a chat."""

import time
from pathlib import PurePath

from host.base.escaping import BAR, TAB_WIDTH, brief, readable, visible
from host.desk.asks import display
from host.desk.asks.records import Ask, AskState
from host.jobs.records import Job
from host.jobs.states import JobState
from host.replies.desk import Place, Session

MAX_RESULT_CHARS = 100_000
ALLOW_AT_THE_DESK = (
    "a masked secret could change what this does, so read and allow it on the dashboard or with `gateway asks`"
)
DETAIL_NAMES = {"diff": "The changes", "content": "The whole text", "note": "In its own words"}


def folder(path: str) -> str:
    return visible(display.from_home(path))


def asker(ask: Ask) -> str:
    return ", ".join(filter(None, (visible(ask.agent), display.where(ask.public()))))


def ask_gist(ask: Ask) -> str:
    return brief(visible(f"{ask.tool}: {ask.text[:200]}"))


def ask_in_full(ask: Ask, *, with_detail: bool) -> str:
    """Nothing in what is being decided is left unseen."""
    who = f"{ask.agent} in {ask.project}" if ask.project else ask.agent
    what = "has a question" if ask.kind == "question" else f"asks to use {ask.tool} ({ask.risk}, {ask.risk_reason})"
    lines = [visible(f"{who} {what}:"), display.where(ask.public())]
    lines += [BAR + visible(line) for line in ask.text.split("\n")]
    if with_detail and ask.detail:
        # A diff's sign stands in front of the first tab stop.
        sign = 1 if ask.detail_kind == "diff" else 0
        lines.append(f"{DETAIL_NAMES[ask.detail_kind]}:")
        for _, text in display.detail_lines(ask.public()):
            lines.append(BAR + text[:sign] + text[sign:].expandtabs(TAB_WIDTH))
    return "\n".join(filter(None, lines))


def how_to_answer(ask: Ask, code: str, has_buttons: bool) -> str:
    if ask.kind == "question":
        line = f"Reply to the question, or send /answer {code} TEXT or /deny {code}"
    elif ask.deny_only:
        line = f"Deny only: {ALLOW_AT_THE_DESK}.\nTo deny it, send /deny {code}"
    elif ask.risk == "L4":
        line = f"This one takes care: to allow it, type /allow {code}\nOr send /deny {code}"
    else:
        line = f"{'Press a button, or send' if has_buttons else 'Send'} /allow {code} or /deny {code}"
    return f"Its secrets are masked here.\n{line}" if ask.masked and not ask.deny_only else line


def how_to_see_all(ask: Ask, code: str, parts: int) -> str:
    lines = ask.detail.removesuffix("\n").count("\n") + 1
    return (
        f"{DETAIL_NAMES[ask.detail_kind]} ({lines:,} lines) would take {parts} messages. To read and then allow it,"
        f" send /detail {code}\nOr send /deny {code}"
    )


def ask_outcome(ask: Ask) -> str:
    if ask.state in (AskState.EXPIRED, AskState.WITHDRAWN):
        return f"{ask.state.capitalize()}, with no decision: {brief(ask.reason or '', 80)}."
    return f"{ask.state.capitalize()} by {brief(ask.who or '', 40)} through {ask.door}."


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
