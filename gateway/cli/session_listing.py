"""How the commands print sessions: all in a table, and one as its page."""

import sys
from typing import TYPE_CHECKING

from gateway.cli import ask_listing
from gateway.cli.ask_listing import BAR, INDENT
from gateway.cli.output import Remark
from gateway.text import history, session_text
from gateway.text.wrapping import with_margin
from gateway.text.written import SafeText, joined
from host.base.escaping import visible
from host.base.times import ago, duration
from host.desk.usage import wording

if TYPE_CHECKING:
    from host.replies.desk import Ask, ListedSession, SessionPage
    from host.replies.usage import Allowance

HEADINGS = ("SLOT", "STATE", "FOR", "AGENT", "PROJECT", "BRANCH", "TERMINAL", "FOLDER", "EVIDENCE")
MAX_ENTRIES, MAX_ENTRY_ROWS = 10, 6


def row(session: "ListedSession") -> tuple[object, ...]:
    return (
        *(session["slot"], session["state"], duration(session["age_s"]), session["agent"]),
        *(session["project"], session["branch"], session["terminal"]),
        *(session_text.folder(session), session_text.evidence(session)),
    )


def remarks(session: "ListedSession", open_asks: list["Ask"]) -> list[Remark]:
    """Its title, what it is at, and what the owner can do if it waits."""
    figures = wording.session(session, with_tokens=False)
    said = [
        Remark(SafeText(" · ".join(filter(None, (session_text.title(session), figures)))), "bold"),
        Remark(session_text.latest(session), max_rows=3 if session["question"] else 1),
    ]
    if session["state"] == "waiting":
        own = [ask for ask in open_asks if ask["session_id"] == session["id"]]
        advice = f"Read it with `gateway asks {own[0]['id']}`." if own else ask_listing.what_to_do(session)
        said.append(Remark(SafeText(advice), "yellow", max_rows=2))
    if session_text.needs_carrying_on(session):
        said.append(Remark(SafeText(session_text.how_to_carry_on(session)), "cyan", max_rows=2))
    return [remark for remark in said if remark.text]


def quota_lines(accounts: list["Allowance"], sessions: list["ListedSession"], now: float) -> list[str]:
    """Nothing unless they would say more than the sessions' rows do."""
    in_rows = {each["agent"] for each in sessions if each["state"] == "limited"}
    if not any(each["quotas"] or (each["is_limited"] and each["agent"] not in in_rows) for each in accounts):
        return []
    return [visible(f"{each['label']}: {wording.allowance(each, now)}") for each in accounts]


def page(page: "SessionPage", *, is_whole: bool) -> SafeText:
    """What matters most comes last, where a terminal leaves it in view."""
    session, open_asks = page["session"], [ask for ask in page["asks"] if ask["state"] == "open"]
    place = visible(", ".join(filter(None, (session_text.folder(session), session["terminal"], session["host"]))))
    facts = [session_text.title(session), place, session_text.evidence(session), wording.session(session)]
    lines = [f"{session_text.name(session)}  {session['state']} for {ago(session['since'])}"]
    lines += with_margin(INDENT, [*filter(None, facts)], sys.stdout)
    lines += _history(page, is_whole)
    if session["activity"]:
        lines += ["", *with_margin("", [session_text.latest(session)], sys.stdout)]
    for ask in open_asks:
        lines += ["", ask_listing.in_full(ask, is_whole=is_whole)]
        lines += [INDENT + line for line in ask_listing.how_to_answer(ask)]
    if session_text.waiting_without_ask([session], open_asks):
        lines += ["", ask_listing.what_to_do(session)]
    return joined(lines)


def _history(page: "SessionPage", is_whole: bool) -> list[str]:
    entries = history.entries(page)
    if not entries:
        return ["", "Nothing that it said is known."]
    last_message = next((entry for entry in reversed(entries) if entry.kind == "agent"), None)
    shown = [entry for entry in entries if is_whole or entry is last_message or entry in entries[-MAX_ENTRIES:]]
    lines = ["", f"Not shown: {len(entries) - len(shown)} more. Add --all."] if len(shown) < len(entries) else []
    for entry in shown:
        rows = with_margin(BAR, entry.lines, sys.stdout)
        lines += ["", *with_margin("", [f"{history.when(entry)}  {entry.heading}"], sys.stdout)]
        if is_whole or entry is last_message or len(rows) <= MAX_ENTRY_ROWS + 1:
            lines += rows
        else:
            lines += [*rows[:MAX_ENTRY_ROWS], f"{INDENT}Not shown: {len(rows) - MAX_ENTRY_ROWS} lines. Add --all."]
        lines += with_margin(INDENT, [*entry.outcome], sys.stdout)
    return lines
