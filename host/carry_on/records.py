"""The row of a carry-on, and the steps that change it inside a transaction."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from host.base.errors import NotFound
from host.jobs import queries
from host.replies import carry_on as replies
from host.replies import reply_from
from host.store.catalogue import CARRY_ON_CHANGED
from host.store.sql import Reader, Tx, from_row
from memory.redaction import redact

State = Literal["waiting", "running", "done", "failed", "cancelled"]
OPEN = ("waiting", "running")


@dataclass(frozen=True)
class CarryOn:
    id: str
    session_id: str
    slot: int | None
    kind: Literal["job", "resume"]
    state: State
    agent: str
    note: str
    who: str
    door: str
    is_forced: bool
    # Whether only the owner may start a turn in the session. After a job that was done, that lasts until they have.
    keeps_asleep: bool
    # What the session did later than this event, it did after the owner had asked.
    after_event: int
    created_at: float
    job: str | None = None
    prompt: str | None = None
    resumes_at: float | None = None
    closed_at: float | None = None

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "CarryOn":
        return cls(**from_row(row, (), ("is_forced", "keeps_asleep")))

    def public(self) -> replies.CarryOn:
        return reply_from(replies.CarryOn, self)


def select(reader: Reader, where: str, *parameters: object) -> list[CarryOn]:
    """Oldest first."""
    return [*map(CarryOn.from_row, reader.all(f"SELECT * FROM carry_ons WHERE {where} ORDER BY rowid", *parameters))]


def by_id(reader: Reader, carry_on_id: str) -> CarryOn:
    for carry_on in select(reader, "id = ?", carry_on_id):
        return carry_on
    raise NotFound(f"there is no carry-on {carry_on_id[:40]!r}; `gateway carry-on` lists those that are not over")


def of_job(reader: Reader, job_id: str) -> CarryOn | None:
    return next(iter(select(reader, "job = ?", job_id)), None)


def open_of(reader: Reader, session_id: str) -> CarryOn | None:
    return next(iter(select(reader, "session_id = ? AND closed_at ISNULL", session_id)), None)


def followed(reader: Reader) -> list[CarryOn]:
    return select(reader, "closed_at ISNULL OR keeps_asleep")


def last_event(reader: Reader) -> int:
    return int(reader.value("SELECT max(id) FROM events") or 0)


def insert(tx: Tx, carry_on: CarryOn) -> CarryOn:
    tx.insert("carry_ons", vars(carry_on))
    tx.emit(CARRY_ON_CHANGED.about(carry_on.id, carry_on.public()))
    return carry_on


def save(tx: Tx, carry_on: CarryOn) -> CarryOn:
    before = by_id(tx, carry_on.id)
    closed_at = None if carry_on.state in OPEN else before.closed_at or tx.now
    carry_on = replace(carry_on, closed_at=closed_at, note=redact(carry_on.note))
    if carry_on != before:
        tx.update("carry_ons", carry_on.id, {name: value for name, value in vars(carry_on).items() if name != "id"})
    if carry_on.public() != before.public():
        tx.emit(CARRY_ON_CHANGED.about(carry_on.id, carry_on.public()))
    return carry_on


def prune(tx: Tx, before: float) -> int:
    """One stays as long as its job, which can be run again and whose output it guards."""
    old = [each for each in select(tx, "closed_at < ?", before) if not (each.job and queries.exists(tx, each.job))]
    return sum(tx.run("DELETE FROM carry_ons WHERE id = ?", each.id) for each in old)
