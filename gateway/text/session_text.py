"""A session in words."""

import os
from collections.abc import Iterable
from pathlib import PurePath
from typing import TYPE_CHECKING

from gateway.text.written import SafeText, first_words, phrase
from host.base.escaping import visible
from host.base.times import ago, local_time
from host.desk.asks.display import from_home
from host.desk.sessions.notes import without_note
from host.replies.jobs import REPLY_CANNOT_HELP

if TYPE_CHECKING:
    from host.replies.desk import Ask, ListedSession, Prompt, Session

MAX_TITLE_CHARS, MAX_LATEST_CHARS = 80, 300


def folder(session: "Session") -> str:
    """Its own, and where it has gone if that is outside it."""
    root, cwd = session["project_root"] or session["cwd"], session["cwd"]
    if not root:
        return ""
    has_left = cwd and not PurePath(os.path.realpath(cwd)).is_relative_to(os.path.realpath(root))
    return from_home(root) + (f", now in {from_home(cwd)}" if cwd and has_left else "")


def detail_of(session: "Session") -> str:
    """While it waits, its detail is what it asks for."""
    return (visible if session["state"] == "waiting" else phrase)(session["detail"])


def name(session: "Session") -> str:
    """Such as "slot 2, AGENT in api on main"."""
    slot = "" if session["slot"] is None else f"slot {session['slot']}, "
    place = " on ".join(filter(None, (session["project"], session["branch"])))
    return visible(slot + " in ".join(filter(None, (session["agent"], place))))


def evidence(session: "Session") -> SafeText:
    parts = [f"{visible(session['evidence'])}, {ago(session['seen_at'])} ago", detail_of(session)]
    if session["resets_at"]:
        parts.append(f"resets at {local_time(session['resets_at'])}")
    if session["light"] != session["state"]:
        parts.append(f"ended {session['light']}")
    return SafeText("; ".join(filter(None, [*parts, "seen" if session["acked"] else ""])))


def title(session: "ListedSession") -> SafeText:
    return first_words(session["title"] or "", MAX_TITLE_CHARS)


def latest(session: "ListedSession") -> SafeText:
    """What it asks, is doing or said last, on one line. A message from before this turn would pass for news."""
    is_resting = session["state"] not in ("working", "waiting") or session.get("ended_on_question")
    told = {
        "asks": session["question"],
        "doing": session["activity"],
        "said": session["last_message"] if is_resting else None,
    }
    lines = (f"{verb}: {first_words(text, MAX_LATEST_CHARS)}" for verb, text in told.items() if text)
    return SafeText(next(lines, ""))


def waiting_without_ask(sessions: Iterable["ListedSession"], asks: Iterable["Ask"]) -> list["ListedSession"]:
    """They ended on a question, are jobs that need input, or stand at a dialog that only their keyboard answers."""
    asking = {ask["session_id"] for ask in asks if ask["state"] == "open"}
    return [session for session in sessions if session["state"] == "waiting" and session["id"] not in asking]


def takes_prompt(session: "Session") -> bool:
    """Whether its wait ends with its next prompt."""
    return session.get("ended_on_question", False) and not session["job"]


def elsewhere(session: "Session") -> str:
    """Where to answer one that takes neither an answer to an ask nor a prompt."""
    if session["job"] and REPLY_CANNOT_HELP in session["detail"]:
        return visible(f"It is a job, and {REPLY_CANNOT_HELP}. `gateway jobs show {session['job']}` tells what can.")
    if session["job"]:
        return visible(f"It is a job. Answer with `gateway jobs reply {session['job']} TEXT`.")
    where = visible(", ".join(filter(None, (session["terminal"], f"on {session['host']}"))))
    jump = f": `gateway jump {session['slot']}`" if session["tmux_pane"] else ""
    return f"Answer in its own terminal ({where}){jump}."


def needs_carrying_on(session: "Session") -> bool:
    """One whose detail has a note tells by that what became of its work."""
    return session["state"] == "limited" and not session["job"] and without_note(session["detail"]) == session["detail"]


def how_to_carry_on(session: "Session") -> str:
    return f"`gateway carry-on {session['slot']}` has another agent go on; with --wait, this one does at its reset."


def standing(prompt: "Prompt") -> SafeText:
    return SafeText(f"{prompt['state']}: {phrase(prompt['note'])}")
