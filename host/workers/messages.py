"""What a worker and the gateway tell each other.

Each says how things stand, and not what has changed, so any of them may be lost or repeated. Unknown fields are passed
over, because the two machines are not upgraded at one moment.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from host.base.inputs import Name, Pid
from host.base.limits import MAX_ASK_DETAIL_CHARS, MAX_ASK_TEXT_CHARS, MAX_MESSAGE_CHARS, MAX_QUESTIONS
from host.desk.ask_request import Rules
from host.desk.ask_service import MAX_OPEN
from host.desk.asks.answers import Text
from host.desk.asks.records import AskState
from host.desk.sessions.reports import Epoch
from host.desk.sessions.states import State
from host.desk.sessions.turns import MAX_TURNS, Role
from host.desk.usage.readings import Percent
from host.jobs.attempt_usage import sound_figures
from host.jobs.offers import WorkerOffer
from host.jobs.records import Attempt, Job
from host.jobs.states import ENDINGS
from host.jobs.verdicts import AttemptOutcome
from host.replies.desk import AskKind, DetailKind, PromptState, Question, Remember
from host.replies.jobs import Worktree

MAX_SESSIONS = 1000
MAX_PROMPTS_AT_ONCE = MAX_USAGE_AT_ONCE = 100
MAX_LINE_CHARS = 8192
# Clocks that agree this well are left alone, or the time on the way would move every figure a little each time.
MAX_UNCORRECTED_S = 2
Id = Annotated[str, Field(pattern=r"^[a-z2-7]{10}$")]
Line = Annotated[str, Field(max_length=MAX_LINE_CHARS)]
Figures = Annotated[dict[str, Any], AfterValidator(sound_figures)]


class WorkerMessage(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, from_attributes=True, defer_build=True)


class TimedMessage(WorkerMessage):
    sent_at: Epoch

    def lag_s(self, now: float) -> float:
        """What turns the sender's times into ours."""
        return round(now - self.sent_at) if abs(now - self.sent_at) > MAX_UNCORRECTED_S else 0


class SessionCopy(WorkerMessage):
    agent: Name
    session: Name
    state: State
    light: State
    since: Epoch
    seen_at: Epoch
    reported_at: Epoch | None
    resets_at: Epoch | None
    detail: Line
    evidence: Line
    cwd: Line | None
    project: Line | None
    project_root: Line | None
    branch: Line | None
    terminal: Line | None
    tmux_socket: Line | None
    tmux_pane: Line | None
    pid: Pid | None
    job: Id | None
    ended_on_question: bool = False
    account: Line | None = None
    context_percent: Percent | None = None
    spent: Figures = {}


class TurnCopy(WorkerMessage):
    id: Id
    at: Epoch
    role: Role
    text: Annotated[str, Field(max_length=MAX_MESSAGE_CHARS)]


class TextsCopy(WorkerMessage):
    agent: Name
    session: Name
    noted_at: Epoch
    title: Line | None
    first_line: Line | None
    activity: Line | None
    message_id: Id | None
    # Each is sent once in a talk.
    turns: Annotated[list[TurnCopy], Field(max_length=MAX_TURNS)]


class AskCopy(WorkerMessage):
    agent: Name
    session: Name
    kind: AskKind
    tool: Name
    text: Text
    detail: Annotated[str, Field(max_length=MAX_ASK_DETAIL_CHARS)]
    detail_kind: DetailKind = "note"
    questions: Annotated[list[Question], Field(max_length=MAX_QUESTIONS)] = []
    rules: Rules = {}
    project: Line | None = None
    folder: Line | None = None
    branch: Line | None = None
    began_in: Line | None = None
    # Rated where the project's files are.
    risk: Literal["L1", "L2", "L3", "L4"] | None
    risk_reason: Annotated[str, Field(max_length=4 * MAX_ASK_TEXT_CHARS)] | None
    created_at: Epoch
    expires_at: Epoch


class PromptCopy(WorkerMessage):
    state: PromptState
    note: Line


class QuotaCopy(WorkerMessage):
    agent: Name
    folder: Line
    window: Name
    used_percent: float
    resets_at: float | None
    length_s: float | None
    read_at: Epoch


class LimitCopy(WorkerMessage):
    agent: Name
    folder: Line
    since: Epoch
    detail: Line
    resets_at: Epoch | None
    is_answered: bool


class SpendingCopy(WorkerMessage):
    number: Annotated[int, Field(ge=1, lt=2**63)]
    at: Epoch
    agent: Name
    session: Name
    project: Line | None
    project_id: Line | None
    spent: Figures


class Counted(WorkerMessage):
    """The last row of a worker's spending that the gateway has, and the name of the store that it came from."""

    store: str = ""
    number: int = 0


class Snapshot(TimedMessage):
    offer: WorkerOffer
    sessions: Annotated[list[SessionCopy], Field(max_length=MAX_SESSIONS)]
    # Every open ask. Each text is sent once in a talk, and only a few at a time.
    asks: Annotated[dict[Id, AskCopy | None], Field(max_length=MAX_OPEN)]
    # Why those that the last snapshot had are open no more.
    reasons: Annotated[dict[Id, Line | None], Field(max_length=MAX_OPEN)]
    # Those of the owner's prompts that have changed since this talk last told of them.
    prompts: Annotated[dict[Id, PromptCopy], Field(max_length=MAX_PROMPTS_AT_ONCE)] = {}
    # Of the sessions whose texts this talk has not told as they are now. 0 s is for a worker that keeps none.
    texts: Annotated[list[TextsCopy], Field(max_length=MAX_SESSIONS)] = []
    texts_kept_s: Annotated[float, Field(ge=0)] = 0
    # Those that this talk has not told as they are now.
    quotas: Annotated[list[QuotaCopy], Field(max_length=MAX_USAGE_AT_ONCE)] = []
    limits: Annotated[list[LimitCopy], Field(max_length=MAX_USAGE_AT_ONCE)] = []
    # The rows that follow what the gateway has counted.
    spending: Annotated[list[SpendingCopy], Field(max_length=MAX_USAGE_AT_ONCE)] = []
    store: Line = ""


class SnapshotReply(WorkerMessage):
    """To a beat too."""

    takes_texts: bool = False
    counted: Counted | None = None


class AskClosure(WorkerMessage):
    state: AskState
    answer: str | None
    who: str | None
    door: str | None
    unseen: bool
    answers: list[list[str]] | None = None
    remembered: Remember | None = None


class Assignment(WorkerMessage):
    job: Id
    number: int
    cancelled_by: str | None


class Orders(WorkerMessage):
    """The attempts that should be running on the worker, and those of its asks that were closed at the desk."""

    assignments: list[Assignment] = []
    closures: dict[Id, AskClosure] = {}
    # The owner's prompts that are on their way, oldest first, and whether each was taken back.
    prompts: dict[Id, bool] = {}


class PromptDetails(WorkerMessage):
    agent: Name
    session: Name
    kind: Literal["prompt", "interrupt"]
    text: str
    who: str
    door: str
    age_s: float


class AttemptDetails(WorkerMessage):
    job: Job
    attempt: Attempt
    # The worker had this attempt before. If it knows nothing of it now, it must not begin it again.
    was_taken: bool


class AttemptResult(WorkerMessage):
    outcome: AttemptOutcome
    worktree: Worktree | None
    entries: list[str]
    skills: list[str]
    project: dict[str, str] | None = None

    @model_validator(mode="after")
    def _is_an_ending(self) -> Self:
        if self.outcome.verdict.state not in ENDINGS:
            raise ValueError("its verdict is no ending")
        return self


class ResultMessage(TimedMessage):
    result: AttemptResult
