"""The watchdog's incidents."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

IncidentState = Literal["open", "resolved"]
IncidentLevel = Literal["DEGRADED", "DOWN"]
EntryKind = Literal[
    "opened",
    "worsened",
    "changed",
    "repair",
    "verified",
    "repair_failed",
    "gave_up",
    "analysis",
    "agent_repair",
    "note",
    "resolved",
]


class IncidentEntry(TypedDict):
    at: float
    kind: EntryKind
    text: str


class Consultation(TypedDict):
    """An agent's run. `state` is a job's, or `over_budget`."""

    agent: str
    state: str
    detail: str
    text: str
    tokens: int
    ended_at: float


class IncidentFacts(TypedDict):
    """What the watchdog's own files tell. Lists leave out the evidence."""

    number: int
    host: str
    check: str
    state: IncidentState
    level: IncidentLevel
    summary: str
    opened_at: float
    closed_at: float | None
    timeline: list[IncidentEntry]
    evidence: NotRequired[dict[str, str]]
    analysis: Consultation | None
    agent_repair: Consultation | None


class Incident(IncidentFacts):
    seen_at: float | None
