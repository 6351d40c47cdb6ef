"""Sessions as they read in a chat."""

import time
from pathlib import PurePath

from host.base.escaping import brief, readable, with_quote_bars
from host.desk.asks import display
from host.desk.prompts.records import Prompt
from host.desk.sessions.records import Session
from host.desk.sessions.states import State
from host.replies.desk import Place, SessionTexts

MAX_TITLE_CHARS = 80
MAX_QUESTION_CHARS = 300
AT_A_DIALOG = "waits at its own prompt, which only its keyboard answers"


def name(session: Session) -> str:
    """Its agent, its project and its slot."""
    return _who(session) + ("" if session.slot is None else f" (slot {session.slot})")


def titled(session: Session, said: SessionTexts) -> str:
    return name(session) + (f", {title(said)}" if said["title"] else "")


def standing(session: Session, age: str = "") -> str:
    """One line, with none of its texts."""
    state: str = session.light if session.state is session.light else f"ended {session.light}"
    if session.resets_at:
        state += time.strftime(" until %a %H:%M", time.localtime(session.resets_at))
    detail = f" ({brief(session.detail)})" if session.detail else ""
    return " · ".join(filter(None, (f"{_who(session)}: {state}{detail}{age}", display.where(_place(session)))))


def listed(session: Session, said: SessionTexts, age: str = "") -> str:
    """Its entry in a list."""
    gist = said["question"] or said["activity"] or said["last_message"]
    lines = [f"• {standing(session, age)}", title(said), gist and with_quote_bars(brief(gist, 160))]
    return "\n".join(filter(None, lines))


def in_short(session: Session, said: SessionTexts, room_chars: int) -> tuple[str, bool]:
    """Its own message, and whether that leaves some of its words out."""
    words = readable(said["last_message"] or "").strip("\n")
    # A message sums up at its start and asks at its end. A line's bar takes room too.
    is_cut = len(words) + 2 * words.count("\n") > room_chars
    if is_cut:
        head, tail = words[: room_chars // 3], words[-(room_chars // 2) :]
        words = f"{head.rstrip()} …\n…\n… {tail.lstrip()}"
    lines = [standing(session), title(said), words and with_quote_bars(words)]
    if is_cut and said["question"] and brief(said["question"], 40).rstrip("…") not in " ".join(words.split()):
        lines += ["It asks:", with_quote_bars(brief(said["question"], MAX_QUESTION_CHARS))]
    footer = [f"All of it: /last {_handle(session)}"] if is_cut else []
    return _with_footer(lines, [*footer, how_to_go_on(session)]), is_cut


def in_full(session: Session, said: SessionTexts, words: str) -> str:
    return _with_footer([standing(session), title(said), words], [how_to_go_on(session)])


def how_to_go_on(session: Session) -> str:
    if session.job:
        return f"Reply to go on with job {session.job}."
    if session.state is State.OFFLINE:
        return "It has ended, and takes no prompt."
    if is_at_a_dialog(session):
        return f"It {AT_A_DIALOG}."
    what = "answer it" if session.ended_on_question else "give it its next prompt"
    return f"Reply to {what}, or send /say {_handle(session)} TEXT"


def is_at_a_dialog(session: Session) -> bool:
    return session.is_at_dialog and not session.job


def prompt_outcome(prompt: Prompt, session: Session | None, *, with_time: bool) -> str:
    when = time.strftime(" of %H:%M", time.localtime(prompt.created_at)) if with_time else ""
    whom = name(session) if session else f"slot {prompt.slot}"
    return f"Your {prompt.kind}{when} to {whom}: {prompt.state}. {prompt.note}"


def age(seconds: float) -> str:
    minutes = max(seconds, 0) / 60
    if minutes < 2:
        return f", for {minutes * 60:.0f} s"
    if minutes < 120:
        return f", for {minutes:.0f} min"
    return f", for {minutes / 60:.0f} h" if minutes < 48 * 60 else f", for {minutes / 1440:.0f} days"


def _with_footer(lines: list[str], footer: list[str]) -> str:
    return "\n".join(filter(None, lines)) + "\n\n" + "\n".join(footer)


def _handle(session: Session) -> str:
    return session.id if session.slot is None else str(session.slot)


def title(said: SessionTexts) -> str:
    return f"“{brief(said['title'], MAX_TITLE_CHARS)}”" if said["title"] else ""


def _who(session: Session) -> str:
    project = _place(session)["project"]
    return brief(f"{session.agent} in {project}" if project else session.agent)


def _place(session: Session) -> Place:
    """A session keeps the project that it began in, so that is named only while it is still there."""
    cwd, root = session.cwd, session.project_root
    has_left = bool(cwd and root and not PurePath(cwd).is_relative_to(root))
    project, branch = (PurePath(cwd).name, None) if cwd and has_left else (session.project, session.branch)
    return Place(slot=session.slot, project=project, branch=branch, folder=cwd, began_in=root if has_left else None)
