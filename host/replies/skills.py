"""Skills, their kernels, and proposals to refine them."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

Origin = Literal["installed", "configured", "project"]
RefinementState = Literal["reviewing", "failed", "empty", "proposed", "rejected", "accepted", "rolled_back"]


class SkillFacts(TypedDict):
    """What its own folder tells."""

    name: str
    description: str
    origin: Origin
    license: str | None
    compatibility: str | None
    allowed_tools: str | None
    metadata: dict[str, str]
    warnings: list[str]
    path: str
    python: bool


class Skill(SkillFacts):
    agents_may_run: bool


class WholeSkill(Skill):
    instructions: str
    files: list[str]


class SkillList(TypedDict):
    items: list[Skill]
    next: str | None
    problems: list[str]


class SkillFile(TypedDict):
    path: str
    text: str


class CallOutcome(TypedDict):
    """`fresh` says that the call met a new kernel, and so none of the state that earlier calls left."""

    state: Literal["done", "failed", "timeout", "crashed"]
    value: Any
    error: str | None
    output: str
    truncated: bool
    fresh: bool


class Kernel(TypedDict):
    token: str
    session: str
    pid: int
    state: Literal["busy", "idle"]
    used_at: float


class Stopped(TypedDict):
    stopped: str


class Refinement(TypedDict):
    id: str
    cause: Literal["uses", "recovery"]
    jobs: list[str]
    review: str
    project: str | None
    untrusted: bool
    created_at: float
    project_id: str | None
    state: RefinementState
    skill: str | None
    file: str | None
    lesson: str | None
    why: str
    entry: str | None
    decided_by: str | None
    decided_at: float | None
    kind: str | None
    diff: NotRequired[str | None]
