"""A session's work that goes on elsewhere, or later."""

from typing import Literal

from typing_extensions import TypedDict


class CarryOn(TypedDict):
    """With the kind `job` another agent goes on, and with `resume` the session itself, once its quota is back.

    `note` says in a sentence how it stands.
    """

    id: str
    session_id: str
    slot: int | None
    kind: Literal["job", "resume"]
    state: Literal["waiting", "running", "done", "failed", "cancelled"]
    agent: str
    job: str | None
    resumes_at: float | None
    created_at: float
    note: str


class CarryOnOptions(TypedDict):
    """What could be done for a session now. `agents` has the best first, and `objection` is what `force` overrules.

    With `needs_task`, none of its prompts is known, so another agent can go on only if it is given a task.
    `current` is its latest carry-on, also once that is over, until the session has worked again.
    """

    agents: list[str]
    why: str
    needs_task: bool
    can_resume: bool
    resumes_at: float | None
    objection: str | None
    current: CarryOn | None
