"""Commands about asks."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from gateway.cli import ask_choice, ask_listing
from gateway.cli.ask_choice import is_attended, must_confirm
from gateway.cli.ask_listing import INDENT
from gateway.cli.output import AsJson, Cursor, Limit, connect, more, note, show
from gateway.client import Client
from gateway.text import ask_text
from gateway.text.arguments import read_text
from gateway.text.written import SafeText, joined
from host.base.errors import Invalid, NotFound
from host.base.escaping import visible
from host.base.times import duration, local_time
from host.desk.asks import questions

if TYPE_CHECKING:
    from host.replies.desk import Ask, Remember

commands = typer.Typer()
AskId = Annotated[
    str | None, typer.Argument(metavar="[ID]", help="Or its start. Default: the only open ask, which is shown first.")
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask to confirm at a terminal.")]


@commands.command()
def asks(
    ask_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="Print only this one, whole.")] = None,
    state: Annotated[str, typer.Option(help="open, allowed, denied, answered, expired, withdrawn or closed")] = "open",
    detail: Annotated[bool, typer.Option("--detail", help="Also print the diffs and files that are long.")] = False,
    as_json: AsJson = False,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> None:
    """List what waits for you: each ask whole, oldest first, and then the sessions that wait without one."""
    gateway = connect()
    if ask_id is not None:
        ask = gateway.get_ask(ask_id)
        show(ask, as_json, ask_listing.listed(ask, is_whole=True))
        return
    page = gateway.asks(state=state, limit=limit, cursor=cursor).page()
    entries = [ask_listing.listed(ask, is_whole=detail) for ask in page["items"]]
    if state != "open" or cursor:
        show(page, as_json, joined(entries) or f"No {state} asks.", more(page))
        return
    waiting = ask_listing.without_ask(gateway, gateway.asks() if page["next"] else page["items"])
    text = joined([*entries, *map(ask_listing.waiting, waiting)])
    show({**page, "waiting": waiting}, as_json, text or "No open asks.", more(page))


@commands.command()
def log(as_json: AsJson = False, limit: Limit = 50, cursor: Cursor = None) -> None:
    """List past asks, newest first: the whole text, who decided, through which door, and how long it waited."""
    page = connect().asks(state="closed", limit=limit, cursor=cursor).page()
    show(page, as_json, joined(map(_logged, page["items"])) or "No decisions yet.", more(page))


def _logged(ask: "Ask") -> SafeText:
    parts = (
        f"{local_time(ask['closed_at'] or 0)}  {ask['id']}  {ask_text.outcome(ask)}",
        "unseen" if ask["unseen"] else "",
        ask["who"] and visible(f"by {ask['who']} through {ask['door']}"),
        f"after {duration(ask['waited_s'] or 0)}",
        (why := ask["reason"] or ask["answer"]) and f"({ask_text.answer_line(ask, why)})",
    )
    heading, text = SafeText(" ".join(filter(None, parts))), SafeText(INDENT + ask_listing.one_line(ask))
    return joined([heading, *ask_listing.facts(ask, sys.stdout), text, *ask_listing.kept(ask)])


def _meant(gateway: Client, ask_id: str | None, command: str) -> "Ask":
    """Whatever follows acts on this one's whole id, so an ask that opens meanwhile is never answered."""
    if ask_id is None:
        return ask_choice.the_only(gateway, gateway.asks(), command)
    return ask_choice.named(gateway, ask_id)


def _tell(ask: "Ask", as_json: bool) -> None:
    outcome = SafeText(f"{ask_text.outcome(ask)}: {ask_text.with_tool(ask, ask_listing.one_line(ask))}")
    told = [SafeText(f"{INDENT}It is told: {ask_text.answer_line(ask, ask['answer'])}")] if ask["answer"] else []
    show(ask, as_json, joined([outcome, INDENT + ask_text.asker(ask), *told, *ask_listing.kept(ask)]))


@commands.command()
def allow(
    ask_id: AskId = None,
    session: Annotated[bool, typer.Option("--session", help="Also allow its like until that session ends.")] = False,
    always: Annotated[bool, typer.Option("--always", help="Have the agent save a rule for its like.")] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Allow a request, or approve a plan. A rule that is to be kept is shown first."""
    if session and always:
        raise Invalid("give --session or --always, not both")
    scope: Remember | None = "session" if session else "always" if always else None
    gateway, confirms = connect(), is_attended() and not yes
    ask = _meant(gateway, ask_id, "allow")
    if ask_id is None or scope:
        ask_choice.present(ask, as_json)
    if ask["kind"] == "question":
        raise Invalid(f"ask {ask['id']} is a question. {' '.join(ask_listing.how_to_answer(ask))}")
    if scope:
        if confirms and scope in ask["rules"]:  # of any other, the gateway says why it is not on offer
            must_confirm(visible(f"Allow it {ask_text.LASTING[scope]}, and keep {ask['rules'][scope]}?"))
    elif ask_id is None:
        scope = _confirmed(ask, confirms)
    _tell(gateway.answer(ask["id"], "allow", remember=scope), as_json)


def _confirmed(ask: "Ask", confirms: bool) -> "Remember | None":
    """For an ask that was not named. Returns the rule that the owner chose, if any."""
    if ask["risk"] == "L4":
        if not confirms:
            raise Invalid(f"it is L4, so nothing was sent; to allow it, name it: `gateway allow {ask['id']}`")
        must_confirm("This is L4. To allow it, type allow:", "allow")
    elif confirms and ask["rules"]:
        return ask_choice.chosen_scope(ask)
    elif confirms:
        must_confirm("Approve this plan?" if ask["kind"] == "plan" else "Allow it?")
    return None


@commands.command()
def deny(
    ask_id: AskId = None,
    reason: Annotated[
        str | None, typer.Option(help="Why, or your comments on a plan; the agent is told. - reads standard input.")
    ] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Deny an ask, or send a plan back."""
    gateway, words = connect(), read_text(reason or "", "reason").strip()
    ask = _meant(gateway, ask_id, "deny")
    if ask_id is None:
        ask_choice.present(ask, as_json)
        if is_attended() and not yes:
            must_confirm("Send this plan back?" if ask["kind"] == "plan" else "Deny it?")
            if ask["kind"] == "plan" and reason is None:
                words = ask_choice.typed("What should change?").strip()
    _tell(gateway.answer(ask["id"], "deny", words or None), as_json)


@commands.command()
def answer(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ID] [ANSWER]...",
            help="One answer for each question: a number, several as 1,3, a label, or your own words in quotes."
            " With none, it asks for each. Without an id, the only open ask is meant.",
        ),
    ] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Answer a question, or each of an ask's questions."""
    gateway, given = connect(), arguments or []
    open_asks = gateway.asks()
    is_named = bool(given) and ask_choice.begins_with_id(gateway, open_asks, given)
    if not is_named:
        ask = ask_choice.the_only(gateway, open_asks, "answer")
    else:
        try:
            ask = ask_choice.named(gateway, given.pop(0))
        except NotFound as error:
            raise NotFound(f"{error}. An answer of several words goes in quotes") from None
    if not (is_named and given):
        ask_choice.present(ask, as_json)
    if ask["kind"] != "question":
        raise Invalid(f"ask {ask['id']} is a {ask['kind']}. {' '.join(ask_listing.how_to_answer(ask))}")
    confirms = bool(given) and not is_named and is_attended() and not yes
    if not given and is_attended():
        given = ask_choice.asked_in_turn(ask)
    else:
        given = [read_text(each, "answer") for each in given]
    chosen = _fitted(ask, given)
    if confirms:
        in_words = questions.in_words(ask["questions"], [*chosen.values()])
        note(SafeText(f"Your answer: {ask_text.answer_line(ask, in_words)}"))
        must_confirm("Send it?")
    if ask_text.is_form(ask):
        _tell(gateway.answer(ask["id"], answers=chosen), as_json)
    else:
        _tell(gateway.answer(ask["id"], text=given[0]), as_json)


def _fitted(ask: "Ask", given: list[str]) -> dict[str, list[str]]:
    asked = ask["questions"]
    if len(given) != len(asked):
        count = "one answer, in quotes if it has spaces" if len(asked) == 1 else f"{len(asked)} answers"
        wanted = "".join(f"\n{INDENT}{visible(questions.describe(question))}" for question in asked)
        raise Invalid(f"ask {ask['id']} takes {count}, and got {len(given)}; answer{wanted}")
    return {each["question"]: questions.from_typed(each, typed) for each, typed in zip(asked, given, strict=True)}


@commands.command()
def release(ask_id: AskId = None, yes: Yes = False, as_json: AsJson = False) -> None:
    """Hand an ask back undecided, so that the agent shows its own prompt."""
    gateway = connect()
    ask = _meant(gateway, ask_id, "release")
    if ask_id is None:
        ask_choice.present(ask, as_json)
        if is_attended() and not yes:
            must_confirm("Hand it back to its terminal?")
    ask = gateway.release_ask(ask["id"])
    show(ask, as_json, f"Handed back to {ask['agent']}.")
