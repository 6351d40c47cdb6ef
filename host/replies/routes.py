"""Routes, their deliveries and their schedules."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

DeliveryStatus = Literal["accepted", "filtered", "refused"]


class Delivery(TypedDict):
    """Without its payload, which may hold secrets."""

    id: int
    route: str
    status: DeliveryStatus
    detail: str
    sender: str
    delivery_id: str | None
    event: str
    job: str | None
    replay_of: int | None
    received_at: float


class Replayed(TypedDict):
    status: Literal["accepted", "repeat", "filtered"]
    route: str
    job: str | None


class Route(TypedDict):
    """It has the settings that its source and its action take, but not its secret."""

    name: str
    source: str
    action: str
    when: str | None
    template: str | None
    rate_per_minute: NotRequired[int | None]
    signature: NotRequired[str | None]
    secret_env: NotRequired[str | None]
    events: NotRequired[list[str]]
    clients: NotRequired[list[str] | None]
    gesture: NotRequired[str]
    node: NotRequired[str | None]
    cron: NotRequired[str | None]
    timezone: NotRequired[str | None]
    agent: NotRequired[str | None]
    type: NotRequired[str | None]
    cwd: NotRequired[str | None]
    permissions: NotRequired[str | None]
    timeout_s: NotRequired[float | None]
    kind: NotRequired[str]
    project: NotRequired[str | None]
    tags: NotRequired[list[str]]
    session: NotRequired[str | None]
    state: NotRequired[str | None]
    ttl_s: NotRequired[float | None]
    team: NotRequired[str]
    to: NotRequired[str]
    last: Delivery | None


class Rehearsal(TypedDict):
    route: str
    status: DeliveryStatus
    detail: str
    action: str
    text: str | None
    session: str | None
    state: str | None
    ran: bool
    job: str | None


class StoredTick(TypedDict):
    due_at: float
    at: float
    job: str | None
    detail: str
    status: str


class Tick(StoredTick):
    job_state: str | None
    time: str


class Schedule(TypedDict):
    route: str
    cron: str
    timezone: str
    action: str
    next_at: float
    next_time: str
    last: Tick | None
