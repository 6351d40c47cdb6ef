"""Sessions, asks, nodes and the event log."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypeAliasType, TypedDict

from host.replies.usage import Spent

SessionState = Literal["working", "waiting", "done", "idle", "error", "limited", "stale", "offline"]
AskState = TypeAliasType("AskState", Literal["open", "allowed", "denied", "answered", "expired", "withdrawn"])
AskKind = Literal["permission", "question", "plan"]
# What the request changes, as a diff or as a file's whole new text; a plan; or else the agent's own words about it.
DetailKind = Literal["diff", "content", "markdown", "note"]
Remember = Literal["session", "always"]
PromptState = Literal["queued", "sending", "delivered", "failed", "cancelled"]
NodeKind = Literal["node01", "node02"]
Switch = Literal["do_not_disturb", "dispatch_paused"]
Switches = dict[Switch, bool]


class Session(TypedDict):
    id: str
    host: str
    agent: str
    session: str
    since: float
    seen_at: float
    slot: int | None
    state: SessionState
    light: SessionState
    detail: str
    evidence: str
    reported_at: float | None
    expires_at: float | None
    acked: bool
    resets_at: float | None
    cwd: str | None
    project: str | None
    project_root: str | None
    branch: str | None
    terminal: str | None
    tmux_socket: str | None
    tmux_pane: str | None
    pid: int | None
    job: str | None
    # It is `waiting` for its next prompt, and at no dialog.
    ended_on_question: NotRequired[bool]
    age_s: NotRequired[float]


class SessionTexts(TypedDict):
    """Only the owner gets these, with their secrets masked. Each is null where it is unknown or not given."""

    title: str | None
    activity: str | None
    last_message: str | None
    question: str | None


class SessionFigures(Spent):
    context_percent: float | None


class ListedSession(Session, SessionTexts, SessionFigures):
    pass


class Turn(TypedDict):
    at: float
    role: Literal["user", "agent"]
    text: str


class Prompt(TypedDict):
    """A prompt, or an interrupt, from the owner to a live session. `note` says in a sentence how it stands."""

    id: str
    session_id: str
    slot: int | None
    kind: Literal["prompt", "interrupt"]
    state: PromptState
    note: str
    created_at: float
    closed_at: float | None
    who: str
    door: str
    text: NotRequired[str]


class Acknowledged(TypedDict):
    acknowledged: int


class Place(TypedDict):
    project: str | None
    folder: str | None
    branch: str | None
    slot: int | None
    began_in: str | None


class Option(TypedDict):
    label: str
    description: str


class Question(TypedDict):
    question: str
    multiple: bool
    options: list[Option]
    free_text: bool


class AnnouncedAsk(Place):
    """An ask without its detail and its options, which may be huge."""

    id: str
    session_id: str
    host: str
    agent: str
    session: str
    kind: str
    tool: str
    text: str
    risk: str | None
    risk_reason: str | None
    created_at: float
    expires_at: float
    state: AskState
    closed_at: float | None
    answer: str | None
    who: str | None
    door: str | None
    unseen: bool
    reason: str | None
    masked: bool
    deny_only: bool
    detail_kind: DetailKind
    waited_s: float | None
    # The rules that an allow may have the agent keep, in the agent's own terms, and which of them it did.
    rules: NotRequired[dict[Remember, str]]
    remembered: NotRequired[Remember | None]


class Ask(AnnouncedAsk):
    detail: str
    questions: list[Question]
    answers: dict[str, list[str]] | None


class SessionPage(TypedDict):
    """Its lists are the recent ones, oldest first."""

    session: ListedSession
    turns: list[Turn]
    asks: list[Ask]
    prompts: list[Prompt]


class RegisteredNode(TypedDict):
    id: str
    kind: NodeKind
    since: float
    emulated: bool
    has_screen: bool
    pixel_count: int
    state: str
    brightness: int
    quiet_hours: str | None
    blind_allow: bool


class Telemetry(TypedDict):
    uptime_s: int
    rssi: int | None
    free_heap: int
    reset_cause: str
    firmware: str
    on_trial: bool
    rolled_back: bool
    safe_mode: bool
    dropped: int
    presence: bool | None


class Node(RegisteredNode):
    telemetry: Telemetry | None


class PairedNode(RegisteredNode):
    key: str
    password: str


class Removed(TypedDict):
    removed: str


class Commanded(TypedDict):
    id: str
    command: str


class Event(TypedDict):
    id: int
    at: float
    type: str
    subject: str
    data: dict[str, Any]


class Span(TypedDict):
    state: SessionState
    start: float
    end: float


class Lane(TypedDict):
    """One session, or all the `jobs` of one agent, whose spans may then overlap."""

    host: str
    agent: str
    session: str | None
    project: str | None
    jobs: int
    working_s: float
    waiting_s: float
    spans: list[Span]


class Downtime(TypedDict):
    """The gateway watched nothing: it was not running, or its machine slept."""

    start: float
    end: float
    cause: Literal["stopped", "asleep"]


class Timeline(TypedDict):
    """`start` is later than was asked if that much holds too many changes. The totals count `left_out` lanes too."""

    start: float
    end: float
    working_s: float
    waiting_s: float
    lanes: list[Lane]
    left_out: int
    downtime: list[Downtime]
