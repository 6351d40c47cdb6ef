"""What happened while the owner was out."""

from typing import Literal

from typing_extensions import TypedDict

from host.replies.usage import Sum


class Work(TypedDict):
    """A session or a job. `slot` is null once it has no light, and `title` wherever texts are not given."""

    agent: str
    host: str
    session_id: str | None
    job: str | None
    slot: int | None
    title: str | None


class Ending(Work):
    """`at`, `state` and `detail` are of the last of its `count` endings. `said` is its last message or its result."""

    at: float
    state: str
    count: int
    detail: str
    said: str | None
    has_exited: bool


class Waiting(Work):
    """For the owner, or with the kind `limit` for its quota."""

    kind: Literal["permission", "question", "plan", "dialog", "reply", "limit"]
    since: float
    waited_s: float
    text: str
    ask: str | None


class Decided(Work):
    at: float
    ask: str
    state: Literal["allowed", "denied", "answered", "expired"]
    text: str
    risk: str | None
    who: str | None
    door: str | None


class ProjectRecap(TypedDict):
    project: str | None
    finished: list[Ending]
    failed: list[Ending]
    waiting: list[Waiting]
    decided: list[Decided]
    working: list[Work]
    spent: Sum


class Recap(TypedDict):
    """`why` says in words what `since` is. `notes` name what it lacks, such as a time when the gateway was down."""

    since: float
    until: float
    why: str
    projects: list[ProjectRecap]
    spent: Sum
    notes: list[str]
