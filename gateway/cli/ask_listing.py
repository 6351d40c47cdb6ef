"""How the commands print an ask, and a session that waits without one."""

import sys
from typing import TYPE_CHECKING, TextIO

import typer

from gateway.client import Client
from gateway.text import ask_text, session_text
from gateway.text.wrapping import with_margin
from gateway.text.written import SafeText, joined, takes_colour
from host.base.escaping import escape, visible
from host.base.times import ago

if TYPE_CHECKING:
    from host.replies.desk import Ask, ListedSession

MAX_LISTED_LINES, MAX_LISTED_CHARS = 40, 4000
DIFF_COLOURS = {"added": "green", "removed": "red", "marker": "cyan"}
INDENT, BAR = "    ", "    | "


def facts(ask: "Ask", stream: TextIO) -> list[SafeText]:
    risk = f"{ask['risk']}, {ask['risk_reason']}" if ask["risk"] else f"a {ask['kind']}"
    what = f"{tool} ({risk})" if (tool := ask_text.own_tool(ask)) else risk
    return with_margin(INDENT, [visible(f"{what} from {ask_text.asker(ask)}")], stream)


def one_line(ask: "Ask") -> str:
    """No line break stays, so that the text cannot pose as another entry."""
    is_its_questions = ask_text.is_form(ask) and not ask_text.adds_to_questions(ask)
    return (" " if is_its_questions else escape("\n")).join(ask_text.text_lines(ask))


def in_full(ask: "Ask", *, is_whole: bool, stream: TextIO | None = None) -> SafeText:
    """Only a long diff or file is ever left out. `stream` is where it will be printed, if not on standard output."""
    stream = stream or sys.stdout
    lines = [f"{ask['id']}  {ask_text.outcome(ask)}  asked {ago(ask['created_at'])} ago", *facts(ask, stream)]
    if not ask_text.is_form(ask) or ask_text.adds_to_questions(ask):
        lines.append(SafeText(INDENT + one_line(ask)))
    if ask_text.is_form(ask):
        for question in ask["questions"]:
            lines += with_margin(BAR, [line for _, line in ask_text.question_lines(question)], stream)
    if ask["kind"] == "plan":
        lines += with_margin(BAR, ask_text.prose_lines(ask["detail"]), stream)
    else:
        lines += _detail(ask, is_whole, stream)
    if ask["state"] == "open":
        lines += [f"{INDENT}With --{scope} it keeps: {rule}" for scope, rule in ask["rules"].items()]
    return joined([*lines, *kept(ask)])


def kept(ask: "Ask") -> list[str]:
    return [f"{INDENT}Kept: {rule}"] if (rule := ask_text.kept_rule(ask)) else []


def _detail(ask: "Ask", is_whole: bool, stream: TextIO) -> list[str]:
    lines = ask_text.detail_lines(ask)
    if not is_whole and (len(lines) > MAX_LISTED_LINES or len(ask["detail"]) > MAX_LISTED_CHARS):
        return [f"{INDENT}Not shown: {ask_text.extent(lines)}. Read it with `gateway asks {ask['id']}`."]
    colours = DIFF_COLOURS if lines and takes_colour(stream) else {}
    return [SafeText(BAR + (typer.style(line, colours[kind]) if kind in colours else line)) for kind, line in lines]


def how_to_answer(ask: "Ask") -> list[str]:
    """Sentences that are short enough for a line each, so that a command can be copied."""
    if ask["kind"] == "question":
        return [f"Answer with `gateway answer {ask['id']}{' ANSWER' * len(ask['questions'])}`."]
    if ask["kind"] == "plan":
        back = f"Send it back with `gateway deny {ask['id']} --reason TEXT`."
        return [f"Approve with `gateway allow {ask['id']}`.", back]
    return [f"Decide with `gateway allow {ask['id']}` or `gateway deny {ask['id']}`."]


def listed(ask: "Ask", *, is_whole: bool) -> SafeText:
    """With the commands that answer it, where allow and deny do not go without saying."""
    advice = how_to_answer(ask) if ask["state"] == "open" and ask["kind"] != "permission" else []
    return joined([in_full(ask, is_whole=is_whole), *(INDENT + line for line in advice)])


def without_ask(gateway: Client, open_asks: list["Ask"]) -> list["ListedSession"]:
    return session_text.waiting_without_ask(gateway.sessions(), open_asks)


def what_to_do(session: "ListedSession") -> str:
    """For one that waits without an ask."""
    if session_text.takes_prompt(session):
        return f"Answer with `gateway say {session['slot']} TEXT`."
    return session_text.elsewhere(session)


def waiting(session: "ListedSession") -> SafeText:
    heading = f"{session_text.name(session)}  waiting for {ago(session['since'])}, with no ask"
    told = (session_text.title(session), session_text.latest(session) or session_text.detail_of(session))
    lines = [*filter(None, told), what_to_do(session)]
    return joined([visible(heading), *with_margin(INDENT, lines, sys.stdout)])
