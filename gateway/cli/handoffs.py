"""Commands about structured hand-offs. Like messages, they need no running gateway."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gateway.cli.messages import Name, Team, mail_and_caller
from gateway.cli.output import EXIT_TIMEOUT, AsJson, add_group, note, show, show_table
from gateway.text.arguments import read_text
from gateway.text.written import joined, phrase
from host.base.errors import Invalid

if TYPE_CHECKING:
    from host.team.handoff.exchange import Handoff, HandoffExchange

commands = typer.Typer()
handoff = add_group(commands, "handoff", "Requests and results as JSON, with their bulk in shared memory.")

Attach = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=FILE", help="A .npy file goes as float32, any other as bytes. May be repeated."),
]
Offers = Annotated[
    list[str] | None,
    typer.Option("--offer", metavar="ACTION[=ALIAS,...]", help="An action that you take. May be repeated."),
]
Save = Annotated[Path | None, typer.Option(help="The folder to write attachments to; else this one.")]
Wait = Annotated[float, typer.Option(min=0, max=86400, help="The most seconds to wait.")]
Ttl = Annotated[float, typer.Option(min=1, max=86400, help="Seconds until an attachment that nobody took is freed.")]
MessageId = typer.Argument(metavar="MESSAGE", min=1, max=2**63 - 1)


@contextmanager
def _exchange(
    team: str | None, name: str | None, offers: list[str] | None = None, to: str | None = None, **lifetime: Any
) -> Iterator["HandoffExchange"]:
    from host.team.handoff.capabilities import parse_capabilities
    from host.team.handoff.exchange import HandoffExchange

    with mail_and_caller() as (mail, caller):
        address = mail.resolve(caller, team, name, to)
        with HandoffExchange(mail, *address, parse_capabilities(offers or ()), **lifetime) as exchange:
            yield exchange


@handoff.command()
def send(
    to: str,
    action: str,
    params: Annotated[str, typer.Argument(help="A JSON object, or - to read it from standard input.")] = "{}",
    attach: Attach = None,
    wait: Annotated[float, typer.Option(min=0, max=86400, help="Wait so many seconds for the reply.")] = 0,
    save: Save = None,
    ttl: Ttl = 600,
    team: Team = None,
    name: Name = None,
    as_json: AsJson = False,
) -> None:
    """Send a request, and print it or, with --wait, its reply. Exits 1 on an error reply, 124 if none came."""
    from host.team.handoff.files import read_attachments

    fields = {"action": action, "params": _read_json(params, "parameters")}
    with _exchange(team, name, to=to, detached=not wait, ttl_s=max(ttl, wait)) as exchange:
        request = exchange.send(to, read_attachments(attach or ()), **fields)
        if not wait:
            _print(request, {}, as_json)
            return
        with exchange.receive(wait, exchange.replies_to(request)) as answer:
            if answer:
                _hand_over(answer, save, as_json)
    if not answer:
        note(f"{to} has not answered message {request.message.id}; `gateway handoff receive` takes a late reply.")
        if attach:
            note("Its attachments are freed. To leave them for a later reader, send it without --wait.")
        raise typer.Exit(EXIT_TIMEOUT)
    raise typer.Exit(1 if answer.envelope.error else 0)


@handoff.command()
def receive(
    message: Annotated[int | None, MessageId] = None,
    offers: Offers = None,
    wait: Wait = 0,
    save: Save = None,
    team: Team = None,
    name: Name = None,
    as_json: AsJson = False,
) -> None:
    """Print the oldest request or reply, or the one in MESSAGE, and answer hellos. Exits 124 if there is none."""
    with (
        _exchange(team, name, offers) as exchange,
        exchange.open(message) if message else exchange.receive(wait) as received,
    ):
        if received:
            _hand_over(received, save, as_json)
    if not received:
        note("No request or reply is waiting.")
        raise typer.Exit(EXIT_TIMEOUT)


@handoff.command()
def reply(
    message: Annotated[int, MessageId],
    result: Annotated[str, typer.Argument(help="Any JSON, or - to read it from standard input.")] = "null",
    error: Annotated[str | None, typer.Option(help="Say why it failed, instead of giving a result.")] = None,
    attach: Attach = None,
    ttl: Ttl = 600,
    team: Team = None,
    name: Name = None,
    as_json: AsJson = False,
) -> None:
    """Answer the request in MESSAGE."""
    from host.team.handoff.files import read_attachments

    fields = {"result": _read_json(result, "result")}
    if error is not None:
        fields["error"] = {"code": "failed", "message": error}
    with _exchange(team, name, detached=True, ttl_s=ttl) as exchange:
        _print(exchange.reply(message, read_attachments(attach or ()), **fields), {}, as_json)


@handoff.command()
def discover(
    members: Annotated[list[str] | None, typer.Argument(help="Else everyone else in the team.")] = None,
    offers: Offers = None,
    wait: Wait = 5,
    team: Team = None,
    name: Name = None,
    as_json: AsJson = False,
) -> None:
    """Say hello, and list the actions that each member takes. Only those that are receiving can answer."""
    from host.team.handoff.capabilities import listing

    with _exchange(team, name, offers) as exchange:
        found = exchange.discover(members or exchange.others(), wait)
    page = {"items": [{"name": member, "capabilities": offered} for member, offered in found.items()], "next": None}
    rows = [
        (member, "no answer" if offered is None else listing(offered) or "any action")
        for member, offered in found.items()
    ]
    show_table(page, as_json, ("NAME", "TAKES"), rows, "Nobody else is in the team.")


def _read_json(argument: str, what: str) -> Any:
    from pydantic_core import from_json

    try:
        return from_json(read_text(argument, what), allow_inf_nan=False)
    except ValueError as error:
        raise Invalid(f"cannot read the {what} as JSON ({error}); a text needs double quotes of its own") from None


def _hand_over(received: "Handoff", folder: Path | None, as_json: bool) -> None:
    """The segments are freed next, so their contents are written out first."""
    from host.team.handoff.files import save_attachments

    _print(received, save_attachments(received, (folder or Path()).expanduser()), as_json)


def _print(each: "Handoff", files: dict[str, str], as_json: bool) -> None:
    envelope, message = each.envelope, each.message
    title = " ".join(filter(None, (envelope.kind, envelope.action)))
    lines = [f"#{message.id}  {message.sender} -> {message.recipient}  {title}  (id {envelope.id})"]
    if envelope.error:
        lines.append(phrase(f"{envelope.error.code}: {json.dumps(envelope.error.message, ensure_ascii=False)}"))
    else:
        body = envelope.params if envelope.kind == "request" else envelope.result
        lines.append(phrase(json.dumps(body, ensure_ascii=False)))
    for name, descriptor in envelope.attachments.items():
        shape = " x ".join(map(str, descriptor.shape))
        lines.append(f"{name}: {shape} {descriptor.dtype}" + (f", in {files[name]}" if name in files else ""))
    show(each.public() | {"files": files}, as_json, joined(lines))
