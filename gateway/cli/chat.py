"""Commands about chat, and about where the owner is."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gateway.cli.output import AsJson, Cursor, Limit, add_group, connect, show, show_table
from host.base.errors import Invalid
from host.base.times import ago

if TYPE_CHECKING:
    from host.replies.chat import Channel, Chat, Whereabouts

commands = typer.Typer()
chat = add_group(commands, "chat", "Who may talk to the gateway in chat, and what it has yet to say.")
BACKLOG = {"queued": "queued", "waiting": "waiting for the user", "failed": "refused in the last day"}
Shown = Literal["undelivered", "queued", "waiting", "delivered", "failed", "withdrawn", "all"]


@chat.command()
def approve(
    code: str,
    owner: Annotated[bool, typer.Option("--owner", help="It is you: asks go there, and are answered.")] = False,
    guest: Annotated[bool, typer.Option("--guest", help="They may start jobs, and answer no ask.")] = False,
    as_json: AsJson = False,
) -> None:
    """Let in the person who was given this pairing code."""
    if owner and guest:
        raise Invalid("a person is the owner or a guest; give one of --owner and --guest")
    person = connect().approve_person(code, "owner" if owner else "guest" if guest else None)
    role = "the owner" if person["role"] == "owner" else "a guest"
    show(person, as_json, f"{person['name'] or 'They'} ({person['sender']}) is now {role} on {person['channel']}.")


@chat.command("list")
def list_people(as_json: AsJson = False, limit: Limit = 1000, cursor: Cursor = None) -> None:
    """List the owners, the guests, and the strangers who hold a pairing code."""
    page = connect().chat_people(limit=limit, cursor=cursor).page()
    rows = ((p["channel"], p["sender"], p["name"], p["role"], ago(p["since"]), p["code"]) for p in page["items"])
    headings = ("CHANNEL", "SENDER", "NAME", "ROLE", "FOR", "CODE")
    show_table(page, as_json, headings, rows, "Nobody yet. Write to the bot, and it answers with a pairing code.")


@chat.command()
def revoke(channel: str, sender: str, as_json: AsJson = False) -> None:
    """Make a person a stranger again. Their running jobs go on, and they are told no more."""
    show(connect().revoke_person(channel, sender), as_json, f"Revoked {sender} on {channel}.")


@chat.command()
def outbox(
    state: Annotated[Shown, typer.Option()] = "undelivered",
    as_json: AsJson = False,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> None:
    """List messages to chat, newest first. With --json each has its whole text."""
    wanted = None if state == "all" else state
    page = connect().chat_outbox(state=wanted, limit=limit, cursor=cursor).page()
    rows = (
        (
            *(part["channel"], part["chat"], part["kind"]),
            BACKLOG["waiting"] if part["state"] == "waiting" else part["state"],
            *(ago(part["created_at"]), " ".join(part["text"].split())[:60], part["problem"]),
        )
        for part in page["items"]
    )
    headings = ("CHANNEL", "CHAT", "KIND", "STATE", "AGE", "TEXT", "WHY")
    show_table(page, as_json, headings, rows, f"No {wanted} messages." if wanted else "No messages.")


@commands.command()
def away(as_json: AsJson = False) -> None:
    """Say that you have left the desk: asks and news go to chat."""
    found, words = _declare(is_away=True)
    show(found, as_json, words)


@commands.command()
def here(as_json: AsJson = False) -> None:
    """Say that you are at the desk, and read the recap. An ask goes to chat only when it has waited too long."""
    from gateway.cli.recap import print_recap

    found, words = _declare(is_away=False)
    recap = connect().recap()
    show({**found, "recap": recap}, as_json, f"{words}\n")
    if not as_json:
        print_recap(recap)


def _declare(is_away: bool) -> tuple["Whereabouts", str]:
    gateway = connect()
    found, channels = gateway.set_away(is_away), gateway.chat()["channels"]
    lines = [_whereabouts_line(found)]
    if found["sensed"]:
        lines.append("The sensor decides while it is online, and your word when it is not.")
    if is_away and not any(channel["owner"] for channel in channels):
        lines.append("No chat knows you as its owner, so nothing can follow you; see docs/chat.md.")
    return found, "\n".join(lines)


def condition_lines(chat: "Chat") -> list[str]:
    return [*map(_channel_line, chat["channels"]), _whereabouts_line(chat["whereabouts"])]


def _channel_line(channel: "Channel") -> str:
    parts = [channel["state"].replace("_", " "), channel["problem"], None if channel["owner"] else "no owner yet"]
    parts += [f"{channel[state]} {BACKLOG[state]}" for state in ("queued", "waiting", "failed") if channel[state]]
    return f"{channel['name']}: {'; '.join(filter(None, parts))}"


def _whereabouts_line(found: "Whereabouts") -> str:
    if found["since"] is None:
        return f"Where you are is unknown: {found['evidence']}; `gateway away` and `gateway here` tell it."
    return f"You are {found['state']}: {found['evidence']}, {ago(found['since'])} ago."
