"""Asks, jobs, sessions and others' words as they read in a chat."""

import time
from collections.abc import Mapping
from typing import Any

from host.asks.records import Ask, AskState
from host.escaping import visible
from host.jobs.records import Job
from host.jobs.states import JobState

MAX_RESULT_CHARS = 100_000
# Not ">", which in front of a command would read as part of it.
BAR = "│ "
ALLOW_AT_THE_DESK = (
    "a masked secret could change what this does, so read and allow it on the dashboard or with `gateway asks`"
)


def brief(text: str, max_chars: int = 120) -> str:
    """One line."""
    line = visible(" ".join(text[: 4 * max_chars].split()))
    return line if len(line) <= max_chars else line[: max_chars - 1] + "…"


def barred(text: str) -> str:
    """Every line is marked and nothing is unseen, so that no text can pose as our own words."""
    return "\n".join(BAR + visible(line) for line in text.split("\n"))


def ask_in_full(ask: Ask) -> str:
    who = f"{ask.agent} in {ask.project}" if ask.project else ask.agent
    what = "has a question" if ask.kind == "question" else f"asks to use {ask.tool} ({ask.risk}, {ask.risk_reason})"
    return f"{visible(f'{who} {what}')}:\n{barred(ask.text)}"


def how_to_answer(ask: Ask, code: str, has_buttons: bool) -> str:
    if ask.kind == "question":
        line = f"Reply to this message, or send /answer {code} TEXT or /deny {code}"
    elif ask.deny_only:
        line = f"Deny only: {ALLOW_AT_THE_DESK}.\nTo deny it, send /deny {code}"
    elif ask.risk == "L4":
        line = f"This one takes care: to allow it, type /allow {code}\nOr send /deny {code}"
    else:
        line = f"{'Press a button, or send' if has_buttons else 'Send'} /allow {code} or /deny {code}"
    if ask.masked and not ask.deny_only:
        line = f"Its secrets are masked here.\n{line}"
    return f"{line}\nThe details: /detail {code}" if ask.detail else line


def ask_outcome(ask: Ask) -> str:
    if ask.state in (AskState.EXPIRED, AskState.WITHDRAWN):
        return f"{ask.state.capitalize()}, with no decision: {brief(ask.reason or '', 80)}."
    return f"{ask.state.capitalize()} by {brief(ask.who or '', 40)} through {ask.door}."


def job_line(job: Job) -> str:
    state = f"{job.state}, verified by its gates" if job.verified else job.state.replace("_", " ")
    return f"Job {job.id} on {job.agent}: {state}"


def job_in_full(job: Job) -> str:
    result = (job.result or "").strip("\n")
    parts = [job_line(job) + (f"; {brief(job.detail, 500)}" if job.detail else ""), result[:MAX_RESULT_CHARS]]
    if len(result) > MAX_RESULT_CHARS:
        parts.append(f"That is its first {MAX_RESULT_CHARS:,} characters; `gateway jobs show {job.id}` has all.")
    if job.state is JobState.NEEDS_INPUT:
        parts.append(f"Reply to this message, or send /reply {job.id} TEXT")
    return "\n\n".join(filter(str.strip, parts))


def session_line(session: Mapping[str, Any]) -> str:
    who = f"{session['agent']} in {session['project']}" if session["project"] else session["agent"]
    state = session["light"] if session["state"] == session["light"] else f"ended {session['light']}"
    if session["resets_at"]:
        state += time.strftime(" until %a %H:%M", time.localtime(session["resets_at"]))
    return f"• {brief(who)}: {state}" + (f" ({brief(session['detail'])})" if session["detail"] else "")
