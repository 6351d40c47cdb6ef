"""A refinement's row, and every way in which its state can change."""

from dataclasses import dataclass, replace
from enum import StrEnum, auto
from typing import Any, Literal

from host.base.errors import Conflict, NotFound
from host.knowledge.refinement import edits
from host.replies import reply_from
from host.replies import skills as replies
from host.store import clock, ids
from host.store.catalogue import REFINEMENT_CHANGED
from host.store.payloads import RefinementChange
from host.store.sql import Page, PageRequest, Reader, Tx, from_row, to_row

Cause = Literal["uses", "recovery"]
KEEP_FRUITLESS_S = 90 * 86400


class RefinementState(StrEnum):
    REVIEWING = auto()
    FAILED = auto()
    EMPTY = auto()
    PROPOSED = auto()
    REJECTED = auto()
    ACCEPTED = auto()
    ROLLED_BACK = auto()


_FINDINGS = (RefinementState.FAILED, RefinementState.EMPTY, RefinementState.PROPOSED)
TRANSITIONS: dict[RefinementState, tuple[RefinementState, ...]] = {
    RefinementState.REVIEWING: _FINDINGS,
    RefinementState.FAILED: _FINDINGS,  # its job can be retried or replied to
    RefinementState.PROPOSED: (RefinementState.ACCEPTED, RefinementState.REJECTED),
    RefinementState.ACCEPTED: (RefinementState.ROLLED_BACK,),
}


@dataclass(frozen=True)
class Refinement:
    """`old_text` is the skill's file exactly as the job `review` was shown it."""

    id: str
    cause: Cause
    jobs: list[str]
    review: str
    project: str | None
    untrusted: bool
    created_at: float
    project_id: str | None = None
    state: RefinementState = RefinementState.REVIEWING
    skill: str | None = None
    file: str | None = None
    old_text: str | None = None
    new_text: str | None = None
    lesson: str | None = None
    why: str = ""
    # The lesson's entry in memory.
    entry: str | None = None
    # A decision that is on record, while its effect on a file or on memory may not be.
    intent: str | None = None
    decided_by: str | None = None
    decided_at: float | None = None

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "Refinement":
        return cls(**from_row(row | {"state": RefinementState(row["state"])}, ["jobs"], ["untrusted"]))

    @property
    def kind(self) -> str | None:
        return "lesson" if self.lesson else "edit" if self.new_text else None

    def public(self) -> replies.Refinement:
        return reply_from(replies.Refinement, self, kind=self.kind)

    def detail(self) -> replies.Refinement:
        return self.public() | {"diff": self.new_text and edits.diff(self.old_text or "", self.new_text)}


def by_id(reader: Reader, refinement_id: str) -> Refinement:
    if found := where(reader, "id = ?", refinement_id):
        return found[0]
    raise NotFound(f"there is no refinement {refinement_id[:40]!r}; `gateway refine list` shows them")


def whole_id(reader: Reader, start: str) -> str:
    return ids.complete(reader, "refinements", start)


def where(reader: Reader, condition: str, *parameters: object) -> list[Refinement]:
    return [Refinement.from_row(row) for row in reader.all(f"SELECT * FROM refinements WHERE {condition}", *parameters)]


def page(reader: Reader, window: PageRequest, state: RefinementState | None) -> Page[Refinement]:
    condition = "coalesce(?, state) = state"
    return reader.page(Refinement.from_row, "refinements", window, condition, [state], newest_first=True)


def insert(tx: Tx, refinement: Refinement) -> None:
    fruitless = (RefinementState.FAILED, RefinementState.EMPTY, RefinementState.REJECTED)
    before = clock.older_than(tx, KEEP_FRUITLESS_S)
    tx.run("DELETE FROM refinements WHERE created_at < ? AND state IN (?, ?, ?)", before, *fruitless)
    tx.insert("refinements", to_row(vars(refinement), ["jobs"]))
    _announce(tx, refinement)


def check_move(refinement: Refinement, to: RefinementState) -> None:
    if to not in TRANSITIONS.get(refinement.state, ()):
        needed = next(state for state, moves in TRANSITIONS.items() if to in moves)
        raise Conflict(f"refinement {refinement.id} is {refinement.state}, and only one that is {needed} can be {to}")


def move(tx: Tx, refinement: Refinement, to: RefinementState, **changes: Any) -> Refinement:
    check_move(refinement, to)
    tx.update("refinements", refinement.id, changes | {"state": to})
    refinement = replace(refinement, state=to, **changes)
    _announce(tx, refinement)
    return refinement


def _announce(tx: Tx, refinement: Refinement) -> None:
    tx.emit(REFINEMENT_CHANGED.about(refinement.id, reply_from(RefinementChange, refinement, kind=refinement.kind)))
