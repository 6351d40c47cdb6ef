"""An ask's row, and the ways to find it."""

from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any

from host.base.errors import NotFound
from host.replies import desk as replies
from host.replies import reply_from
from host.store import ids
from host.store.sql import Reader, from_row, to_row

AS_JSON = ("questions", "answers", "rules")
# For this long a closed ask keeps the start of its id, so that a late answer to it cannot reach another.
RECENT_S = 86400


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
    # Always masked. A question that has none is its `text`, and is answered in words.
    questions: list[replies.Question] = field(default_factory=list)
    answers: list[list[str]] | None = None
    rules: dict[replies.Remember, str] = field(default_factory=dict)
    remembered: replies.Remember | None = None

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "Ask":
        row.pop("rowid", None)  # the view that stands in for the table while it cannot be written has this column
        row.update(state=AskState(row["state"]))
        return cls(**from_row(row, AS_JSON, ("unseen", "masked", "deny_only")))

    def to_row(self) -> dict[str, Any]:
        return to_row(vars(self), AS_JSON)

    @property
    def asked(self) -> list[replies.Question]:
        """Its questions, as every door shows them."""
        if self.questions or self.kind != "question":
            return self.questions
        return [{"question": self.text, "multiple": False, "options": [], "free_text": True}]

    @property
    def summary(self) -> str:
        """For its session's own line, which names only the session's project."""
        elsewhere = f" in {self.folder}" if self.began_in else ""
        text = " ".join(self.text.split()) if self.questions else self.text  # several stand on lines of their own
        return f"{self.tool if self.kind == 'permission' else self.kind}{elsewhere}: {text}"[:200]

    @property
    def waited_s(self) -> float | None:
        return None if self.closed_at is None else round(self.closed_at - self.created_at, 3)

    def public(self) -> replies.Ask:
        names = [question["question"] for question in self.asked]
        answers = dict(zip(names, self.answers, strict=True)) if self.answers else None
        return reply_from(replies.Ask, self, **self._computed(), questions=self.asked, answers=answers)

    def announced(self) -> replies.AnnouncedAsk:
        return reply_from(replies.AnnouncedAsk, self, **self._computed())

    def _computed(self) -> dict[str, object]:
        return {"waited_s": self.waited_s, "rules": self.rules, "remembered": self.remembered}


def select(reader: Reader, where: str, *parameters: object) -> list[Ask]:
    return [Ask.from_row(row) for row in reader.all(f"SELECT * FROM asks WHERE {where}", *parameters)]


def by_id(reader: Reader, ask_id: str) -> Ask:
    for ask in select(reader, "id = ?", ask_id):
        return ask
    raise NotFound(f"there is no ask {ask_id[:40]!r}; `gateway asks` lists the open ones")


def whole_id(reader: Reader, start: str, now: float) -> str:
    return ids.complete(reader, "asks", start, "closed_at IS NULL OR closed_at > ?", now - RECENT_S)


def open_asks(reader: Reader, session_id: str | None = None) -> list[Ask]:
    """Oldest first."""
    return select(reader, "state = 'open' AND coalesce(?, session_id) = session_id ORDER BY rowid", session_id)


def twins(reader: Reader, ask: Ask) -> list[Ask]:
    """The asks about an identical call that were open at the same time as this one, which still is."""
    where = "session_id = ? AND ref = ? AND id != ? AND (state = 'open' OR closed_at >= ?)"
    return select(reader, where, ask.session_id, ask.ref, ask.id, ask.created_at)
