"""Which ask a command means when the owner named none, and what it asks them at a terminal."""

import re
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

import typer

from gateway.cli import ask_listing
from gateway.cli.output import note
from gateway.client import Client
from gateway.text import ask_text
from gateway.text.wrapping import with_margin
from gateway.text.written import joined
from host.base.errors import Conflict, Invalid, NotFound
from host.desk.asks import questions

if TYPE_CHECKING:
    from host.replies.desk import Ask, Question, Remember

ID_CHARS = 10
_START_OF_AN_ID = re.compile(rf"[a-z2-7]{{1,{ID_CHARS}}}")


def is_attended() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def named(gateway: Client, ask_id: str) -> "Ask":
    ask = gateway.get_ask(ask_id)
    if ask["state"] != "open":
        raise Conflict(f"ask {ask['id']} is already {ask['state']}" + (f" by {ask['who']}" if ask["who"] else ""))
    return ask


def the_only(gateway: Client, open_asks: list["Ask"], command: str) -> "Ask":
    """Otherwise it lists what waits, and decides nothing."""
    if len(open_asks) == 1:
        return open_asks[0]
    if open_asks:
        note(joined(ask_listing.in_full(ask, is_whole=False, stream=sys.stderr) for ask in open_asks))
        raise Invalid(f"{len(open_asks)} asks are open, so nothing was sent; name one, as in `gateway {command} ID`")
    note(*map(ask_listing.waiting, ask_listing.without_ask(gateway, open_asks)))
    raise NotFound("no ask is open, so nothing was sent")


def present(ask: "Ask", as_json: bool) -> None:
    """Whoever is asked to confirm must see it, wherever standard output goes."""
    stream = sys.stderr if as_json or is_attended() else sys.stdout
    print(ask_listing.in_full(ask, is_whole=True, stream=stream), file=stream, flush=True)


def begins_with_id(gateway: Client, open_asks: list["Ask"], words: list[str]) -> bool:
    """Whether the first of `answer`'s arguments names an ask. In doubt it does, since a wrong id sends nothing."""
    first, asked = words[0], open_asks[0]["questions"] if len(open_asks) == 1 else []
    if not _START_OF_AN_ID.fullmatch(first) or (asked and _is_choice(asked[0], first)):
        return False
    # A lone "y" or "no" is an answer, whatever id the only ask happens to have.
    is_too_short = bool(asked) and len(first) < 3
    if len(words) > 1 or (not is_too_short and any(ask["id"].startswith(first) for ask in open_asks)):
        return True
    with suppress(NotFound):
        return len(first) == ID_CHARS and bool(gateway.get_ask(first))
    return False


def _is_choice(question: "Question", word: str) -> bool:
    choices = (*questions.markers(question), *(option["label"] for option in question["options"]))
    return word.casefold() in map(str.casefold, choices)


def typed(request: str) -> str:
    line: str = typer.prompt(request, default="", show_default=False, prompt_suffix=" ", err=True)
    return line


def must_confirm(question: str, word: str = "") -> None:
    """By a yes, or by that word."""
    reply = typed(question if word else f"{question} [y/N]").strip().lower()
    if reply not in ((word,) if word else ("y", "yes")):
        raise Invalid("nothing was sent, and the ask stays open")


def chosen_scope(ask: "Ask") -> "Remember | None":
    """For an ask whose rules were just shown. None is once."""
    keys = {scope[0]: scope for scope in ask["rules"]}
    offers = ", ".join(f"{key} {ask_text.LASTING[scope]}" for key, scope in keys.items())
    reply = typed(f"Allow it? [y once, {offers}, N no]").strip().lower()
    if reply not in ("y", "yes", *keys, *ask["rules"]):
        raise Invalid("nothing was sent, and the ask stays open")
    return keys.get(reply[0])


def asked_in_turn(ask: "Ask") -> list[str]:
    """What was typed for each question. One that does not fit is asked again."""
    given: list[str] = []
    for number, question in enumerate(ask["questions"], 1):
        if len(ask["questions"]) > 1:
            lines = [line for _, line in ask_text.question_lines(question)]
            note("", f"Question {number} of {len(ask['questions'])}")
            note(*with_margin(ask_listing.BAR, lines, sys.stderr))
        while len(given) < number:
            line = typed("Your answer:")
            try:
                questions.from_typed(question, line)
            except Invalid as refusal:
                note(str(refusal))
            else:
                given.append(line)
    return given
