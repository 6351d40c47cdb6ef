"""An ask's row, and the ways to find it."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any

from host.base.errors import NotFound
from host.replies import desk as replies
from host.replies import reply_from
from host.store.sql import Reader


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
    detail_kind: replies.DetailKind = "note"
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

    @property
    def waited_s(self) -> float | None:
        return None if self.closed_at is None else round(self.closed_at - self.created_at, 3)

    def public(self) -> replies.Ask:
        return reply_from(replies.Ask, self, waited_s=self.waited_s)

    def announced(self) -> replies.AnnouncedAsk:
        return reply_from(replies.AnnouncedAsk, self, waited_s=self.waited_s)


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
