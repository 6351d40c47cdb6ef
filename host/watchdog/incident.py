"""An incident, as its incident.json holds it. The timeline is the only record of what has been tried."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from host.base.escaping import brief, with_quote_bars
from host.replies import reply_from
from host.replies.incidents import Consultation, EntryKind, IncidentEntry, IncidentFacts, IncidentLevel, IncidentState
from host.store.sql import new_id
from host.watchdog.states import RemediesTried

MAX_ENTRY_CHARS = 500
MAX_TOLD_ANALYSIS_CHARS = 1200

# What is worth a message to the owner.
NEWS: tuple[EntryKind, ...] = ("opened", "worsened", "gave_up", "analysis", "resolved")
ATTEMPTS: tuple[EntryKind, ...] = ("repair", "agent_repair")


class Incident(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    version: Literal[1] = 1
    # Numbers begin again in a folder that was emptied or restored, and this does not.
    id: str = Field(default_factory=new_id)
    number: int
    host: str
    check: str
    state: IncidentState = "open"
    level: IncidentLevel
    summary: str
    opened_at: float
    closed_at: float | None = None
    timeline: list[IncidentEntry] = Field(default_factory=list)
    evidence: dict[str, str] = Field(default_factory=dict)
    analysis: Consultation | None = None
    agent_repair: Consultation | None = None
    # For each channel to which the watchdog itself has written, the length of the timeline at that time.
    told: dict[str, int] = Field(default_factory=dict)

    def public(self, *, with_evidence: bool = True) -> IncidentFacts:
        facts = reply_from(IncidentFacts, self)
        return facts | {"evidence": self.evidence} if with_evidence else facts

    def note(self, at: float, kind: EntryKind, text: str) -> None:
        self.timeline.append(IncidentEntry(at=at, kind=kind, text=brief(text, MAX_ENTRY_CHARS)))

    def resolve(self, at: float, text: str) -> None:
        self.state, self.closed_at = "resolved", at
        self.note(at, "resolved", text)

    def entries(self, *kinds: EntryKind, start: int = 0) -> list[IncidentEntry]:
        return [entry for entry in self.timeline[start:] if entry["kind"] in kinds]

    @property
    def tried(self) -> RemediesTried:
        failures = self.entries("repair_failed")
        return RemediesTried(
            repairs=len(self.entries("repair")),
            last_failed_at=failures[-1]["at"] if failures else None,
            gave_up=bool(self.entries("gave_up")),
            analysed=self.analysis is not None,
            agent_repaired=self.agent_repair is not None,
        )

    @property
    def repair_state(self) -> EntryKind | None:
        """One of `ATTEMPTS` while the last repair awaits its probe, and after that `verified` or `repair_failed`."""
        steps = self.entries(*ATTEMPTS, "verified", "repair_failed")
        return steps[-1]["kind"] if steps else None

    def message(self, known_entries: int) -> str:
        """The incident as it stands, for one who knows the start of its timeline."""
        standing = "is resolved" if self.state == "resolved" else f"is open, {self.level}"
        lines = [brief(f"Incident {self.number} on {self.host} {standing}: {self.summary}", 2 * MAX_ENTRY_CHARS)]
        steps = self.entries("repair", "repair_failed", "verified", "gave_up", "resolved", start=known_entries)
        lines += [step["text"][:1].upper() + step["text"][1:] for step in steps[-2:]]
        if (run := self.analysis) and run["text"] and self.entries("analysis", start=known_entries):
            lines += [f"{run['agent']} says:", with_quote_bars(run["text"][:MAX_TOLD_ANALYSIS_CHARS])]
        return "\n".join([*lines, f"See `gateway incidents show {self.number}`."])
