"""Members of teams, and their messages."""

from typing import Literal

from typing_extensions import TypedDict

# `from` is a keyword, so no class can declare it.
_Sent = TypedDict("_Sent", {"from": str})


class Message(_Sent):
    id: int
    team: str
    to: str
    state: Literal["unread", "read", "held", "withdrawn"]
    created_at: float
    read_at: float | None
    chain: int
    hop: int
    reply_to: int | None
    job: str | None
    text: str


class Inbox(TypedDict):
    items: list[Message]
    next: str | None
    receipt: str | None


class Receipt(TypedDict):
    receipt: str


class Seat(TypedDict):
    project: str
    agent: str | None


class Holder(TypedDict):
    agent: str | None
    pid: int | None
    since: float
    tmux_pane: str | None


class Member(TypedDict):
    team: str
    name: str
    delivery: Literal["monitor", "turn", "both", "off"]
    joined_at: float
    seats: list[Seat]
    holder: Holder | None
    unread: int


class Left(TypedDict):
    team: str
    name: str
