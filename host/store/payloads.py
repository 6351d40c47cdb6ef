"""What events carry, where that is no reply of the API.

Scripts and stored rows depend on these keys: add one as `NotRequired`, since older rows lack it, and rename none.
"""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from host.replies.incidents import IncidentLevel, IncidentState
from host.replies.jobs import Callback, GoalState, JobState
from host.replies.routes import StoredTick
from host.replies.skills import RefinementState

# `from` is a keyword, so no class can declare it.
HandOver = TypedDict("HandOver", {"id": str, "from": str, "to": str, "reason": str})


class Nothing(TypedDict):
    pass


class NameOnly(TypedDict):
    name: str


class Reason(TypedDict):
    reason: str


class Text(TypedDict):
    text: str


class NodeSettingsChange(TypedDict, total=False):
    brightness: int
    quiet_hours: str | None
    blind_allow: bool


class Firmware(TypedDict):
    firmware: str


class SensedPresence(TypedDict):
    present: bool | None


class PageTurn(TypedDict):
    ask: str
    page: int


class RefusedPress(Reason):
    type: Literal["press", "gesture"]
    button: NotRequired[Literal["approve", "deny"]]
    ask: NotRequired[str]
    held_ms: NotRequired[int]
    gesture: NotRequired[Literal["tap", "hold"]]


class JobChange(TypedDict):
    """A job's texts may be huge or secret, and stay in its row."""

    id: str
    host: str
    state: JobState
    reason: str | None
    verified: bool
    agent: str
    type: str
    goal: str | None
    door: str
    submitter: str
    route: str | None


class CallbackOutcome(Callback):
    id: str


class ReleasedAgent(TypedDict):
    agent: str
    reason: Literal["quota", "crash"]


class HeldAgent(ReleasedAgent):
    until: float | None


class GoalChange(TypedDict):
    id: str
    state: GoalState
    reason: str | None
    job: str


class ReportedScore(TypedDict):
    agent: str
    type: str
    success: bool
    duration_s: float | None
    cost_usd: float | None
    tokens: int | None
    who: str


class RouteDelivery(TypedDict):
    route: str
    source: str
    action: str
    sender: str
    id: int
    delivery_id: str | None
    job: str | None


class _OfRoute(TypedDict):
    route: str


class RouteTick(_OfRoute, StoredTick):
    pass


class Notice(Text):
    route: str | None
    untrusted: bool


class FinishedCall(TypedDict):
    session: str
    who: str
    skill: str | None
    state: str


class RefinementChange(TypedDict):
    id: str
    state: RefinementState
    kind: str | None
    skill: str | None
    review: str
    decided_by: str | None


# Any agent can write team.db, which these four are copied from, so a reader can count on none of their keys.
SentMessage = TypedDict("SentMessage", {"team": str, "from": str, "to": str, "chain": int, "hop": int}, total=False)


class MemberChange(TypedDict, total=False):
    team: str
    name: str


class ReadMessages(MemberChange, total=False):
    ids: list[int]


class StoppedChain(TypedDict, total=False):
    team: str
    hops: int
    members: list[str]
    detail: str


class ChatInbound(TypedDict):
    id: str
    chat: str
    sender: str
    repeat: bool


class ChatQueued(TypedDict):
    message: NotRequired[str]
    chat: str
    kind: NotRequired[str]
    parts: NotRequired[int]


class ChatPart(TypedDict):
    message: str
    number: int
    chat: str
    kind: str


class ChatRole(TypedDict):
    sender: str
    role: Literal["owner", "guest", "stranger"] | None


class OwnerDeclaration(TypedDict):
    away: bool
    who: str


class IncidentChange(TypedDict):
    number: int
    check: str
    state: IncidentState
    level: IncidentLevel
    summary: str
    opened_at: float
    closed_at: float | None


class IncidentUpdate(IncidentChange, Text):
    pass


class IncidentSeen(TypedDict):
    number: int
    who: str


class SwitchChange(TypedDict):
    switch: str
    active: bool
    who: str


class Count(TypedDict):
    count: int


class Reload(TypedDict):
    changed: list[str]


class ClockStep(TypedDict):
    seconds: float


class AccountLimit(TypedDict):
    """`until` is only the time of the next try, unless it is `announced`. `ending` is null while the limit holds."""

    host: str
    agent: str
    folder: str
    model: str | None
    until: float
    announced: bool
    ending: Literal["reset", "lifted", "answered"] | None


class QuotaWarning(TypedDict):
    """`windows` names those that are running out. `text` is the message, and not worth sending after `stale_at`."""

    host: str
    agent: str
    folder: str
    kind: Literal["low", "back"]
    windows: list[str]
    text: str
    stale_at: float


class QuotaReading(TypedDict):
    """`folder` is the CLI's own, or empty for the usual one."""

    host: str
    agent: str
    folder: str
    window: str
    used_percent: float
    resets_at: float | None
    read_at: float
