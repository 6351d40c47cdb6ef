"""Teams and their messages. These tools open team.db themselves, so they need no running gateway."""

import time
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from gateway.mcp.tool import QUOTED, ROUND_S, Arguments, Call, Json, Tool, WaitSeconds
from host.errors import Invalid
from host.escaping import readable
from host.inputs import Name
from host.team import identity, quoting
from host.team.mailroom import Mailroom
from host.team.records import MAX_ID, Address, Message, Seat

MessageId = Annotated[int, Field(ge=1, le=MAX_ID)]


class InTeam(Arguments):
    team: Name | None = Field(None, description="Else the one remembered for this project")


class AsMember(InTeam):
    name: Name | None = Field(None, alias="as", description="Else your name in this project")


class Joining(Arguments):
    team: Name
    name: Name


class Joined(TypedDict):
    team: str
    name: str
    unread: int


class Roster(TypedDict):
    you: list[str]
    members: list[Json]


class Draft(AsMember):
    to: Name = Field(description="A name, or TEAM/NAME")
    text: str
    reply_to: MessageId | None = None


class Sent(TypedDict):
    id: int
    team: str
    to: str


class Reading(AsMember):
    wait_seconds: WaitSeconds = Field(0, description="How long to wait for the first")


class Looking(InTeam):
    member: Name | None = Field(None, alias="with", description="Only those from or to this name")
    limit: Annotated[int, Field(ge=1, le=100)] = 20
    before: MessageId | None = Field(None, description="Only those older than this id")


class Messages(TypedDict):
    note: str
    messages: list[Json]
    more: bool


def join_team(call: Call, given: Joining) -> Joined:
    """Take a name in a team, which is made if it is new. The name is remembered for you in this project."""
    caller = call.visitor.in_teams()
    seat = None if caller.in_job else Seat(identity.project_of(caller.cwd), caller.agent)
    with call.visitor.mailroom() as room:
        member = room.join(given.team, given.name, seat)
    return Joined(team=member.team, name=member.name, unread=member.unread)


def list_team(call: Call, given: InTeam) -> Roster:
    """Whom you can write to, and the names that you go by."""
    with call.visitor.mailroom() as room:
        own, members = room.whoami(call.visitor.in_teams()), room.members(given.team)
    return Roster(
        you=[str(member.address) for member in own],
        members=[
            {"team": each.team, "name": each.name, "held": bool(each.holder), "unread": each.unread} for each in members
        ],
    )


def send_message(call: Call, given: Draft) -> Sent:
    """Write to a teammate, who gets it when its turn ends. Never send thanks or a bare acknowledgement."""
    team, _, to = given.to.rpartition("/")
    with call.visitor.mailroom() as room:
        sender = _address(call, room, team or given.team, given.name, to)
        message = room.send(*sender, to, given.text, reply_to=given.reply_to)
    return Sent(id=message.id, team=message.team, to=message.recipient)


def read_messages(call: Call, given: Reading) -> Messages:
    """Your unread messages, oldest first. They then count as read."""
    room = call.held.enter_context(call.visitor.mailroom())
    reader, deadline = _address(call, room, given.team, given.name), time.monotonic() + given.wait_seconds
    call.progress = f"waiting for a message to {reader}"
    while True:
        handover = room.take(*reader, wait_s=min(ROUND_S, deadline - time.monotonic()))
        if handover.messages or call.cancelled.is_set() or time.monotonic() >= deadline:
            break
    call.held.callback(handover.release)
    # A CLI cuts a long result short, and what it cut would have been marked read.
    batch = quoting.one_batch(handover.messages)
    call.on_sent = lambda: handover.acknowledge(batch)
    return _listing(batch, more=handover.more or len(batch) < len(handover.messages))


def message_history(call: Call, given: Looking) -> Messages:
    """A team's latest messages, read or not, in the order they were sent. It marks nothing."""
    with call.visitor.mailroom() as room:
        own = room.whoami(call.visitor.in_teams()) or room.members()
        teams = {given.team} if given.team else {member.team for member in own}
        if len(teams) != 1:
            raise Invalid("team: say whose history you want; list_team names them")
        newest = room.history(teams.pop(), given.member, limit=given.limit + 1, before=given.before)
    return _listing(newest[: given.limit][::-1], more=len(newest) > given.limit)


def _address(call: Call, room: Mailroom, team: str | None, name: str | None, to: str | None = None) -> Address:
    try:
        return room.resolve(call.visitor.in_teams(), team, name or call.visitor.given_name, to)
    except Invalid as error:
        cause, _, fix = str(error).rpartition("; ")
        if "--as" in fix or "gateway team join" in fix:  # advice for a shell
            raise Invalid(f"{cause}; give `team` and `as`, after join_team if you are in no team") from None
        raise


def _listing(messages: list[Message], more: bool) -> Messages:
    shown = ("id", "team", "from", "to", "created_at", "reply_to", "job", "text")
    items = [{name: message.public()[name] for name in shown} for message in messages]
    for item in items:
        item["text"] = readable(item["text"])
        if item["job"]:
            item["to_finish"] = quoting.how_to_report(item["job"])
    return Messages(note=QUOTED, messages=items, more=more)


TOOLS = (
    Tool(join_team, "adds"),
    Tool(list_team, "reads"),
    Tool(send_message, "adds"),
    Tool(read_messages, "adds"),
    Tool(message_history, "reads"),
)
