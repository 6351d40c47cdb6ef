"""Chat's channels, people and outbox, and where the owner is."""

from typing import Literal

from typing_extensions import TypedDict

ChannelState = Literal["connecting", "ok", "failing", "signed_out"]
OutgoingState = Literal["queued", "waiting", "delivered", "failed", "withdrawn"]


class Standing(TypedDict):
    state: ChannelState
    problem: str | None


class Channel(Standing):
    name: str
    since: float
    owner: str | None
    queued: int
    waiting: int
    failed: int


class Whereabouts(TypedDict):
    state: Literal["here", "leaving", "away", "unknown"]
    evidence: str
    since: float | None
    sensed: bool


class Chat(TypedDict):
    channels: list[Channel]
    whereabouts: Whereabouts


class Person(TypedDict):
    channel: str
    sender: str
    name: str
    role: Literal["owner", "guest", "stranger"]
    since: float
    code: str | None
    fixed: bool


class Outgoing(TypedDict):
    number: int
    channel: str
    chat: str
    topic: str
    kind: str
    created_at: float
    closed_at: float | None
    job: str | None
    ask: str | None
    text: str
    state: OutgoingState
    problem: str | None
