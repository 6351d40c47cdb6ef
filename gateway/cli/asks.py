"""Commands about asks."""

import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gateway.cli.output import AsJson, Cursor, Limit, connect, more, show
from gateway.text import ask_text
from gateway.text.times import ago, duration, local_time
from gateway.text.written import SafeText, joined, phrase, takes_colour
from host.base.escaping import escape, visible

if TYPE_CHECKING:
    from host.replies.desk import Ask

commands = typer.Typer()
AskId = Annotated[str, typer.Argument(metavar="ID")]
MAX_LISTED_LINES, MAX_LISTED_CHARS = 40, 4000
DIFF_COLOURS = {"added": "green", "removed": "red", "marker": "cyan"}


@commands.command()
def asks(
    ask_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="Print only this one, whole.")] = None,
    state: Annotated[str, typer.Option(help="open, allowed, denied, answered, expired, withdrawn or closed")] = "open",
    detail: Annotated[bool, typer.Option("--detail", help="Also print the diffs and files that are long.")] = False,
    as_json: AsJson = False,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> None:
    """List the asks that wait for you, oldest first, each with its place, its whole text and its changed lines."""
    gateway = connect()
    if ask_id is not None:
        ask = gateway.get_ask(ask_id)
        show(ask, as_json, _in_full(ask, is_whole=True))
        return
    page = gateway.asks(state=state, limit=limit, cursor=cursor).page()
    text = joined(_in_full(ask, is_whole=detail) for ask in page["items"])
    show(page, as_json, text or f"No {state} asks.", more(page))


@commands.command()
def log(as_json: AsJson = False, limit: Limit = 50, cursor: Cursor = None) -> None:
    """List past asks, newest first: the whole text, who decided, through which door, and how long it waited."""
    page = connect().asks(state="closed", limit=limit, cursor=cursor).page()
    show(page, as_json, joined(_entry(_outcome(ask), ask) for ask in page["items"]) or "No decisions yet.", more(page))


def _outcome(ask: "Ask") -> SafeText:
    parts = (
        f"{local_time(ask['closed_at'] or 0)}  {ask['id']}  {ask['state']}",
        "unseen" if ask["unseen"] else "",
        ask["who"] and visible(f"by {ask['who']} through {ask['door']}"),
        f"after {duration(ask['waited_s'] or 0)}",
        (why := ask["reason"] or ask["answer"]) and f"({phrase(why)})",
    )
    return SafeText(" ".join(filter(None, parts)))


def _entry(heading: str, ask: "Ask") -> SafeText:
    risk = f"{ask['risk']}, {ask['risk_reason']}" if ask["risk"] else "a question"
    facts = f"    {ask['tool']} ({risk}) from {ask_text.asker(ask)}"
    return joined([heading, facts, SafeText(f"    {_text(ask)}")])


def _text(ask: "Ask") -> str:
    """Line breaks are named, so that the text cannot pose as another entry."""
    return escape("\n").join(ask_text.text_lines(ask))


def _in_full(ask: "Ask", *, is_whole: bool) -> SafeText:
    entry = _entry(f"{ask['id']}  {ask['state']}  asked {ago(ask['created_at'])} ago", ask)
    lines = ask_text.detail_lines(ask)
    if not is_whole and (len(lines) > MAX_LISTED_LINES or len(ask["detail"]) > MAX_LISTED_CHARS):
        return joined([entry, f"    Not shown: {ask_text.extent(lines)}. Read it with `gateway asks {ask['id']}`."])
    colours = DIFF_COLOURS if lines and takes_colour(sys.stdout) else {}
    drawn = (typer.style(line, colours[kind]) if kind in colours else line for kind, line in lines)
    return joined([entry, *(SafeText(f"    | {line}") for line in drawn)])


def _answer(ask_id: str, decision: Literal["allow", "deny"] | None, text: str | None, as_json: bool) -> None:
    ask = connect().answer(ask_id, decision, text)
    outcome = SafeText(f"{ask['state']}: {visible(ask['tool'])} {_text(ask)}")
    show(ask, as_json, joined([outcome, f"    {ask_text.asker(ask)}"]))


@commands.command()
def allow(ask_id: AskId, as_json: AsJson = False) -> None:
    """Allow an ask."""
    _answer(ask_id, "allow", None, as_json)


@commands.command()
def deny(
    ask_id: AskId,
    reason: Annotated[str | None, typer.Option(help="Why; the agent is told.")] = None,
    as_json: AsJson = False,
) -> None:
    """Deny an ask."""
    _answer(ask_id, "deny", reason, as_json)


@commands.command()
def answer(ask_id: AskId, text: str, as_json: AsJson = False) -> None:
    """Answer a question with text."""
    _answer(ask_id, None, text, as_json)


@commands.command()
def release(ask_id: AskId, as_json: AsJson = False) -> None:
    """Hand an ask back undecided, so that the agent shows its own prompt."""
    ask = connect().release_ask(ask_id)
    show(ask, as_json, f"Handed back to {ask['agent']}.")
