"""An ask's row, and the steps that close it inside a transaction."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any, Literal

from host.asks import exact
from host.errors import NotFound
from host.store.sql import Reader, Tx
from memory.redaction import redact

# What the request changes, as a diff or as a file's whole new text; or else the agent's own words about it.
DetailKind = Literal["diff", "content", "note"]


class AskState(StrEnum):
    """An ask leaves `open` once, for any other state, and stays there."""

    OPEN = auto()
    ALLOWED = auto()
    DENIED = auto()
    ANSWERED = auto()
    EXPIRED = auto()
    WITHDRAWN = auto()


@dataclass(frozen=True)
class Ask:
    id: str
    session_id: str
    host: str
    agent: str
    session: str
    project: str | None
    kind: str
    tool: str
    text: str
    detail: str
    risk: str | None
    risk_reason: str | None
    created_at: float
    expires_at: float
    state: AskState = AskState.OPEN
    ref: str | None = None
    waiter_pid: int | None = None
    waiter_birth: float | None = None
    idempotency_key: str | None = None
    closed_at: float | None = None
    answer: str | None = None
    who: str | None = None
    door: str | None = None
    unseen: bool = False
    reason: str | None = None
    # Whether it was typed with secrets, and whether their masks hide too much for anyone to allow it by this text.
    masked: bool = False
    deny_only: bool = False
    asker: str | None = None
    detail_kind: DetailKind = "note"
    # As they were when it was asked. `project` is that of `folder`, which need not be the session's.
    folder: str | None = None
    branch: str | None = None
    slot: int | None = None
    began_in: str | None = None
    transcript: str | None = None

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "Ask":
        row.pop("rowid", None)  # the view that stands in for the table while it cannot be written has this column
        row.update({name: bool(row[name]) for name in ("unseen", "masked", "deny_only")}, state=AskState(row["state"]))
        return cls(**row)

    @property
    def summary(self) -> str:
        """For its session's own line, which names only the session's project."""
        elsewhere = f" in {self.folder}" if self.began_in else ""
        return f"{self.tool}{elsewhere}: {self.text}"[:200]

    def public(self) -> dict[str, Any]:
        hidden = ("ref", "waiter_pid", "waiter_birth", "idempotency_key", "asker", "transcript")
        waited_s = None if self.closed_at is None else round(self.closed_at - self.created_at, 3)
        return {name: value for name, value in vars(self).items() if name not in hidden} | {"waited_s": waited_s}


def select(reader: Reader, where: str, *parameters: object) -> list[Ask]:
    return [Ask.from_row(row) for row in reader.all(f"SELECT * FROM asks WHERE {where}", *parameters)]


def by_id(reader: Reader, ask_id: str) -> Ask:
    for ask in select(reader, "id = ?", ask_id):
        return ask
    raise NotFound(f"there is no ask {ask_id[:40]!r}; `gateway asks` lists the open ones")


def open_asks(reader: Reader, session_id: str | None = None) -> list[Ask]:
    """Oldest first."""
    return select(reader, "state = 'open' AND coalesce(?, session_id) = session_id ORDER BY rowid", session_id)


def twins(reader: Reader, ask: Ask) -> list[Ask]:
    """The asks about an identical call that were open at the same time as this one, which still is."""
    where = "session_id = ? AND ref = ? AND id != ? AND (state = 'open' OR closed_at >= ?)"
    return select(reader, where, ask.session_id, ask.ref, ask.id, ask.created_at)


def insert(tx: Tx, typed: Ask, masks: exact.Masks | None = None) -> Ask:
    """Return it as it is stored and announced: with its secrets masked."""
    ask = exact.set_aside(tx, typed, masks or exact.masks_for(typed.tool, typed.text, typed.detail))
    tx.insert("asks", vars(ask))
    _announce(tx, "ask.opened", ask)
    return ask


def close(tx: Tx, ask: Ask, state: AskState, *, answer: str | None = None, **outcome: Any) -> Ask:
    exact.erase(tx, ask)
    if answer:
        answer = exact.set_answer_aside(tx, ask, answer) if state is AskState.ANSWERED else redact(answer)
    tx.update("asks", ask.id, {"state": state, "closed_at": tx.now, "answer": answer, **outcome})
    ask = by_id(tx, ask.id)  # the caller's copy may be the one as typed
    _announce(tx, "ask.closed", ask)
    return ask


def _announce(tx: Tx, event_type: str, ask: Ask) -> None:
    tx.emit(event_type, ask.id, {name: value for name, value in ask.public().items() if name != "detail"})


def settle(tx: Tx, session_id: str, ref: str | None, reason: str) -> list[Ask]:
    """Withdraw the oldest ask with a ref, or with "*" all of the session's asks. Return those still open."""
    remaining = open_asks(tx, session_id)
    over = remaining[:] if ref == "*" else [ask for ask in remaining if ref and ask.ref == ref][:1]
    if ref != "*" and over and over[0].transcript and twins(tx, over[0]):
        return remaining  # the report may be about its twin; the transcript tells how many of them are over
    for ask in over:
        close(tx, ask, AskState.WITHDRAWN, reason=reason)
        remaining.remove(ask)
    return remaining
