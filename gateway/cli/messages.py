"""Commands about messages. They open team.db themselves, so they need no running gateway."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from gateway.cli.output import EXIT_TIMEOUT, AsJson, Limit, more, note
from gateway.team import sending
from gateway.team.caller import current_caller, open_mail, runs_in_an_agent
from gateway.text.written import written
from host.base.errors import Conflict, Invalid, Unavailable
from host.team.backend import MailBackend
from host.team.quoting import one_batch, quote
from host.team.records import Message, TeamCaller

messages = typer.Typer(no_args_is_help=True, help="Messages between the members of a team.")
Team = Annotated[str | None, typer.Option("--team", help="Else the one remembered for this project.")]
Name = Annotated[str | None, typer.Option("--as", help="Else the name remembered for this project.")]
MessageCursor = Annotated[int | None, typer.Option(min=1, max=2**63 - 1, help="Go on from a list's `next`.")]
Seconds = Annotated[float | None, typer.Option(min=0, max=86400, help="The most seconds to wait.")]

# A watcher looks this often at whether its name is still in the team.
WATCH_ROUND_S = 5


@contextmanager
def mail_and_caller() -> Iterator[tuple[MailBackend, TeamCaller]]:
    with open_mail() as mail:
        yield mail, current_caller()


@messages.command()
def send(
    to: Annotated[str, typer.Argument(help="A name, or TEAM/NAME.")],
    text: Annotated[str, typer.Argument(help="What to say, or - to read it from standard input.")],
    team: Team = None,
    name: Name = None,
    force: Annotated[bool, typer.Option("--force", help="Send even from or to a name outside the team.")] = False,
    reply_to: Annotated[int | None, typer.Option(help="The id of the message that this answers.")] = None,
    key: Annotated[str | None, typer.Option(help="Sending again with the same key adds no second message.")] = None,
    as_json: AsJson = False,
) -> None:
    """Send a message, and print its id."""
    sending.send(to, text, team, name, force=force, as_json=as_json, reply_to=reply_to, key=key)


@messages.command()
def inbox(
    team: Team = None,
    name: Name = None,
    peek: Annotated[bool, typer.Option("--peek", help="Leave them unread.")] = False,
    wait: Seconds = None,
    as_json: AsJson = False,
    limit: Limit = 1000,
    cursor: MessageCursor = None,
) -> None:
    """Print the unread messages, oldest first, and then mark them read."""
    with mail_and_caller() as (mail, caller):
        handover = mail.take(*mail.resolve(caller, team, name), limit=limit, wait_s=wait or 0, after=cursor or 0)
        # An agent's CLI cuts long output short, and what it cut would have been marked read.
        shown = one_batch(handover.messages) if caller.agent and not as_json else handover.messages
        following = shown[-1].id if handover.more or len(shown) < len(handover.messages) else None
        _print_page(shown, following, as_json, "No messages.")
        handover.acknowledge([] if peek else shown)


@messages.command()
def watch(
    team: Team = None,
    name: Name = None,
    once: Annotated[bool, typer.Option("--once", help="End after the first messages.")] = False,
    timeout: Seconds = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print each as a line of JSON.")] = False,
) -> None:
    """Print messages as they come, and mark them read. With --once, exits 124 if none came in time."""
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    with mail_and_caller() as (mail, caller):
        address = mail.resolve(caller, team, name)
        while True:
            with mail.take(*address, wait_s=min(WATCH_ROUND_S, deadline - time.monotonic())) as taken:
                if taken:
                    lines = (json.dumps(each.public()) if as_json else quote(each, read=written) for each in taken)
                    _print("\n".join(lines))
            if taken and once:
                return
            if time.monotonic() >= deadline:
                raise typer.Exit(EXIT_TIMEOUT if once else 0)


@messages.command()
def history(
    team: Team = None,
    name: Annotated[str | None, typer.Option("--with", "--as", help="Only messages from or to this name.")] = None,
    as_json: AsJson = False,
    limit: Limit = 100,
    cursor: MessageCursor = None,
) -> None:
    """Print a team's latest messages in the order they were sent; `next` leads to older ones. It marks nothing."""
    with mail_and_caller() as (mail, caller):
        teams = {team} if team else {member.team for member in mail.whoami(caller) or mail.members()}
        if len(teams) != 1:
            raise Invalid("say which team's history you want: give --team; `gateway team list` names them")
        newest = mail.history(teams.pop(), name, limit=limit + 1, before=cursor)
    following = newest[limit - 1].id if len(newest) > limit else None
    _print_page(newest[:limit][::-1], following, as_json, "No messages.", with_state=True)


@messages.command()
def held(as_json: AsJson = False) -> None:
    """Print the messages that the hop budget has stopped."""
    with open_mail() as mail:
        stopped = mail.held()
    _print_page(stopped, None, as_json, "No message is held.")
    for chain in () if as_json else sorted({message.chain for message in stopped}):
        note(f"To let chain {chain} go on: gateway msg release {chain}")


@messages.command()
def release(chain: int, as_json: AsJson = False) -> None:
    """Deliver a stopped chain's messages, and give it a new hop budget. An agent may not."""
    if runs_in_an_agent():
        raise Conflict("only a person can release a chain; run this in a terminal of your own, outside any agent")
    with open_mail() as mail:
        _print_page(mail.release(chain), None, as_json, "")


def _print_page(page: list[Message], cursor: int | None, as_json: bool, empty: str, with_state: bool = False) -> None:
    listing = {"items": [message.public() for message in page], "next": cursor and str(cursor)}
    if as_json:
        _print(json.dumps(listing))
    else:
        _print("\n".join(quote(message, with_state, written) for message in page) or empty)
        note(more(listing))


def _print(text: str) -> None:
    """Return only once the text has left this process."""
    try:
        if sys.stdout is None:
            raise OSError("it is closed")
        print(text, flush=True)
    except OSError as error:
        raise Unavailable(f"cannot write to standard output ({error}); no message was marked read") from None
