"""Jobs, the choice of their agents, and goals."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypeAliasType, TypedDict

from host.replies.usage import Quota

JobState = TypeAliasType(
    "JobState", Literal["pending", "running", "needs_input", "done", "failed", "timeout", "cancelled", "stale"]
)
GoalState = TypeAliasType("GoalState", Literal["idle", "active", "paused", "budget_limited", "complete", "error"])
AgentState = Literal["ready", "limited", "backing_off", "missing", "offline"]
View = Literal["text", "raw", "stderr"]
Priority = Literal["low", "normal", "high"]
Cause = Literal["submit", "retry", "reply", "turn", "gate", "fallback", "quota", "crash"]
# In the `detail` of a job, and of its session, whose agent may not do the work and cannot ask to.
REPLY_CANNOT_HELP = "a reply cannot help"


class Worktree(TypedDict):
    repository: str
    path: str
    branch: str
    kept: bool


class Check(TypedDict):
    kind: Literal["gate", "expect"]
    subject: str
    passed: bool
    detail: str
    output: str


class Attempt(TypedDict):
    job: str
    number: int
    host: str
    agent: str
    driver: str
    session: str
    cause: Cause
    started_at: float
    state: JobState
    reason: str | None
    detail: str
    ended_at: float | None
    exit_code: int | None
    changed_files: bool | None
    usage: dict[str, float] | None
    checks: list[Check]


class Callback(TypedDict):
    """Without its address, which may hold a secret."""

    state: str
    tries: int
    error: str | None


class Job(TypedDict):
    id: str
    host: str
    agent: str
    type: str
    cwd: str
    timeout_s: float
    door: str
    submitter: str
    created_at: float
    prompt: str
    state: JobState
    reason: str | None
    detail: str
    routed: bool
    why: str
    fallbacks: list[str]
    priority: Priority
    worktree: Worktree | None
    wait_for_quota: bool
    gates: list[str]
    expect: list[str]
    gate_retries: int
    verified: bool
    context: bool
    entries: list[str]
    skills: list[str]
    goal: str | None
    parent: str | None
    depth: int
    signer: str | None
    permissions: Literal["ask", "edit", "all"] | None
    route: str | None
    untrusted: bool
    cancelled_by: str | None
    ended_at: float | None
    # Signed as a whole, so it is passed on as it was stored.
    receipt: dict[str, Any] | None
    result: str | None
    result_truncated: bool
    usage: dict[str, float] | None
    attempts: list[Attempt]
    callback: Callback | None
    abridged: NotRequired[bool]


def awaits_reply(state: str, detail: str) -> bool:
    """Not a field of a job, since a receipt covers them all, and earlier releases could not verify one more."""
    return state == "needs_input" and REPLY_CANNOT_HELP not in detail


class Output(TypedDict):
    """`next` is null once the job has ended and nothing is left."""

    text: str
    attempt: int | None
    next: str | None


class JobStats(TypedDict):
    agent: str
    type: str
    attempts: int
    done: int
    needs_input: int
    failed: int
    timeout: int
    cancelled: int
    stale: int
    quota: int
    verified: int
    mean_duration_s: float | None
    input_tokens: float | None
    output_tokens: float | None
    cache_read_tokens: float | None
    cache_write_tokens: float | None
    cost_usd: float | None


class AgentStatus(TypedDict):
    name: str
    driver: str
    state: AgentState
    detail: str
    until: float | None
    concurrency: int
    running: int
    pending: int


class Spared(TypedDict):
    """The window that is nearly spent. `why` says it in words."""

    window: str
    used_percent: float
    resets_at: float | None
    runs_out_at: float | None
    why: str


class Agent(AgentStatus):
    did: str
    quotas: list[Quota]
    spared: Spared | None
    # What it can neither do nor ask to do, with the setting that would let it.
    unable: str | None


class Lifted(TypedDict):
    name: str
    state: str


class Notification(TypedDict):
    id: int
    job: str
    goal: str | None
    agent: str
    submitter: str
    state: str
    reason: str | None
    verified: bool
    summary: str
    created_at: float
    acknowledged_at: float | None


class GoalQuestion(TypedDict):
    """What the agent waits for. `text` is its last message, and `detail` says why the turn stopped there."""

    id: str
    text: str
    detail: str


class Used(TypedDict):
    """Tokens and cost are null until an agent reports them."""

    turns: int
    tokens: float | None
    cost_usd: float | None
    time_s: float


class GoalTurn(TypedDict):
    id: str
    agent: str
    state: JobState
    reason: str | None
    detail: str


class Goal(TypedDict):
    id: str
    objective: str
    budget: dict[str, float]
    job: str
    door: str
    submitter: str
    created_at: float
    updated_at: float
    state: GoalState
    reason: str | None
    detail: str
    unchanged_turns: int
    gates: list[str]
    expect: list[str]
    question: GoalQuestion | None
    used: Used
    turns: list[GoalTurn]


class Candidate(TypedDict):
    agent: str
    runs: int
    successes: int
    duration_s: float | None
    cost_usd: float | None
    chance: float
    doubt: float
    merit: float
    rule: str | None
    unavailable: str | None
    spared: Spared | None


class Choice(TypedDict):
    agent: str
    fallbacks: list[str]
    type: str
    why: str
    basis: str
    candidates: list[Candidate]
    left_out: dict[str, str]


class Score(TypedDict):
    agent: str
    type: str
    updated_at: float
    runs: int
    successes: int
    recent_runs: float
    recent_successes: float
    duration_s: float | None
    cost_usd: float | None
    tokens: float | None
    success_rate: float | None
