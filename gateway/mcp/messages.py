"""Teams and their messages. These tools open team.db themselves, so they need no running gateway."""

import time
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from gateway.mcp.tool import QUOTED, ROUND_S, Arguments, Json, Tool, ToolCall, WaitSeconds
from host.base.errors import Invalid
from host.base.escaping import readable
from host.base.inputs import Name
from host.team import identity, quoting
from host.team.backend import MailBackend
from host.team.records import MAX_ID, Address, Message, Seat

MessageId = Annotated[int, Field(ge=1, le=MAX_ID)]


class InTeam(Arguments):
    team: Name | None = Field(None, description="Else the one remembered for this project")


class AsMember(InTeam):
    name: Name | None = Field(None, alias="as", description="Else your name in this project")


class JoinArguments(Arguments):
    team: Name
    name: Name


class JoinResult(TypedDict):
    team: str
    name: str
    unread: int


class MembersResult(TypedDict):
    you: list[str]
    members: list[Json]


class SendArguments(AsMember):
    to: Name = Field(description="A name, or TEAM/NAME")
    text: str
    reply_to: MessageId | None = None


class SendResult(TypedDict):
    id: int
    team: str
    to: str


class ReadArguments(AsMember):
    wait_seconds: WaitSeconds = Field(0, description="How long to wait for the first")


class HistoryArguments(InTeam):
    member: Name | None = Field(None, alias="with", description="Only those from or to this name")
    limit: Annotated[int, Field(ge=1, le=100)] = 20
    before: MessageId | None = Field(None, description="Only those older than this id")


class MessagesResult(TypedDict):
    note: str
    messages: list[Json]
    more: bool


def join_team(call: ToolCall, given: JoinArguments) -> JoinResult:
    """Take a name in a team, which is made if it is new. The name is remembered for you in this project."""
    caller = call.caller.in_teams()
    seat = None if caller.in_job else Seat(identity.project_of(caller.cwd), caller.agent)
    with call.caller.mail() as mail:
        member = mail.join(given.team, given.name, seat)
    return JoinResult(team=member.team, name=member.name, unread=member.unread)


def list_team(call: ToolCall, given: InTeam) -> MembersResult:
    """Whom you can write to, and the names that you go by."""
    with call.caller.mail() as mail:
        own, members = mail.whoami(call.caller.in_teams()), mail.members(given.team)
    return MembersResult(
        you=[str(member.address) for member in own],
        members=[
            {"team": each.team, "name": each.name, "held": bool(each.holder), "unread": each.unread} for each in members
        ],
    )


def send_message(call: ToolCall, given: SendArguments) -> SendResult:
    """Write to a teammate, who gets it when its turn ends. Never send thanks or a bare acknowledgement."""
    team, _, to = given.to.rpartition("/")
    with call.caller.mail() as mail:
        sender = _address(call, mail, team or given.team, given.name, to)
        message = mail.send(*sender, to, given.text, reply_to=given.reply_to)
    return SendResult(id=message.id, team=message.team, to=message.recipient)


def read_messages(call: ToolCall, given: ReadArguments) -> MessagesResult:
    """Your unread messages, oldest first. They then count as read."""
    mail = call.held.enter_context(call.caller.mail())
    reader, deadline = _address(call, mail, given.team, given.name), time.monotonic() + given.wait_seconds
    call.progress = f"waiting for a message to {reader}"
    while True:
        handover = mail.take(*reader, wait_s=min(ROUND_S, deadline - time.monotonic()))
        if handover.messages or call.cancelled.is_set() or time.monotonic() >= deadline:
            break
    call.held.callback(handover.release)
    # A CLI cuts a long result short, and what it cut would have been marked read.
    batch = quoting.one_batch(handover.messages)
    call.on_sent = lambda: handover.acknowledge(batch)
    return _listing(batch, more=handover.more or len(batch) < len(handover.messages))


def message_history(call: ToolCall, given: HistoryArguments) -> MessagesResult:
    """A team's latest messages, read or not, in the order they were sent. It marks nothing."""
    with call.caller.mail() as mail:
        own = mail.whoami(call.caller.in_teams()) or mail.members()
        teams = {given.team} if given.team else {member.team for member in own}
        if len(teams) != 1:
            raise Invalid("team: say whose history you want; list_team names them")
        newest = mail.history(teams.pop(), given.member, limit=given.limit + 1, before=given.before)
    return _listing(newest[: given.limit][::-1], more=len(newest) > given.limit)


def _address(call: ToolCall, mail: MailBackend, team: str | None, name: str | None, to: str | None = None) -> Address:
    try:
        return mail.resolve(call.caller.in_teams(), team, name or call.caller.given_name, to)
    except Invalid as error:
        cause, _, fix = str(error).rpartition("; ")
        if "--as" in fix or "gateway team join" in fix:  # advice for a shell
            raise Invalid(f"{cause}; give `team` and `as`, after join_team if you are in no team") from None
        raise


def _listing(messages: list[Message], more: bool) -> MessagesResult:
    shown = ("id", "team", "from", "to", "created_at", "reply_to", "job", "text")
    items: list[Json] = [
        {name: value for name, value in message.public().items() if name in shown} for message in messages
    ]
    for item in items:
        item["text"] = readable(item["text"])
        if item["job"]:
            item["to_finish"] = quoting.how_to_report(item["job"])
    return MessagesResult(note=QUOTED, messages=items, more=more)


TOOLS = (
    Tool(join_team, "adds"),
    Tool(list_team, "reads"),
    Tool(send_message, "adds"),
    Tool(read_messages, "adds"),
    Tool(message_history, "reads"),
)
