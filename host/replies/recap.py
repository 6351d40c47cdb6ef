"""What happened while the owner was out."""

from typing import Literal

from typing_extensions import TypedDict

from host.replies.usage import Sum


class Work(TypedDict):
    """A session, a job, or a goal with its latest job. `slot` is null once it has no light.

    `carry_on` says in a sentence how its work goes on elsewhere or later.
    """

    agent: str
    host: str
    session_id: str | None
    job: str | None
    goal: str | None
    slot: int | None
    title: str | None
    carry_on: str | None


class Ending(Work):
    """`at`, `state` and `detail` are of the last of its `count` endings, of which `failures` went wrong.

    `exited` is a session that ended in mid-turn. `said` is the start of that ending's message or result.
    """

    at: float
    state: Literal["done", "error", "limited", "exited", "failed", "timeout", "stale", "cancelled", "budget_limited"]
    count: int
    failures: int
    detail: str
    said: str | None
    has_exited: bool
    has_gone_on: bool


class Waiting(Work):
    """For the owner, or with the kind `limit` for its quota, which is back at `until`."""

    kind: Literal["permission", "question", "plan", "dialog", "reply", "limit"]
    since: float
    waited_s: float
    until: float | None
    text: str
    ask: str | None
    risk: str | None


class Decided(Work):
    """`remembered` is `session` or `always` where an allow became a rule."""

    at: float
    ask: str
    state: Literal["allowed", "denied", "answered", "expired"]
    text: str
    answer: str | None
    risk: str | None
    remembered: str | None
    who: str | None
    door: str | None


class Working(Work):
    """`pending` is a job in the queue, and `stale` a session that fell silent in mid-turn."""

    state: Literal["working", "pending", "stale"]
    since: float


class RecapCounts(TypedDict):
    waiting: int
    failed: int
    finished: int
    decided: int
    working: int


class ProjectRecap(TypedDict):
    """`label` tells two projects of one name apart. `left_out` counts what each list had no room for."""

    project: str | None
    project_id: str | None
    label: str
    waiting: list[Waiting]
    failed: list[Ending]
    finished: list[Ending]
    decided: list[Decided]
    working: list[Working]
    left_out: RecapCounts
    spent: Sum


class Recap(TypedDict):
    """`why` says in words what `since` is. `notes` name what it lacks, such as a time when the gateway was down.

    The projects that need the owner come first. `counts` and `spent` include all that is left out.
    """

    since: float
    until: float
    why: str
    counts: RecapCounts
    projects: list[ProjectRecap]
    projects_left_out: int
    spent: Sum
    notes: list[str]
