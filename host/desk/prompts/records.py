"""The row of a prompt or an interrupt that the owner sent to a live session, and the steps that change it."""

from dataclasses import dataclass, replace
from typing import Literal

from host.base.errors import NotFound
from host.replies import desk as replies
from host.replies import reply_from
from host.store.catalogue import PROMPT_CHANGED
from host.store.sql import Reader, Tx, from_row
from memory.redaction import redact

Kind = Literal["prompt", "interrupt"]
ON_ITS_WAY = ("queued", "sending")
MAX_NOTE_CHARS = 1000
# The note of one that nobody has looked at yet, or that is being sent.
JUST_TAKEN = "It is on its way."
TAKEN_BACK = "You took it back."


@dataclass(frozen=True)
class Prompt:
    id: str
    session_id: str
    slot: int | None
    kind: Kind
    text: str
    state: replies.PromptState
    note: str
    created_at: float
    who: str
    door: str
    closed_at: float | None = None
    sent_at: float | None = None  # when it last became `sending`, or its worker fetched it
    is_taken_back: bool = False  # for its worker to act on

    @property
    def has_answer(self) -> bool:
        """Whether it is closed, or known to wait."""
        return self.state not in ON_ITS_WAY or self.note != JUST_TAKEN

    def public(self) -> replies.Prompt:
        return reply_from(replies.Prompt, self, text=redact(self.text))

    def announced(self) -> replies.Prompt:
        return reply_from(replies.Prompt, self)


def select(reader: Reader, where: str, *parameters: object) -> list[Prompt]:
    rows = reader.all(f"SELECT * FROM prompts WHERE {where}", *parameters)
    return [Prompt(**from_row(row, (), ["is_taken_back"])) for row in rows]


def by_id(reader: Reader, prompt_id: str) -> Prompt:
    for prompt in select(reader, "id = ?", prompt_id):
        return prompt
    raise NotFound(f"there is no prompt {prompt_id[:40]!r}; a session's page lists its recent ones")


def on_their_way(reader: Reader, session_id: str) -> list[Prompt]:
    """Oldest first."""
    return select(reader, "session_id = ? AND closed_at IS NULL ORDER BY rowid", session_id)


def last_delivered(reader: Reader, session_id: str) -> Prompt | None:
    where = "session_id = ? AND state = 'delivered' ORDER BY sent_at DESC LIMIT 1"
    return next(iter(select(reader, where, session_id)), None)


def insert(tx: Tx, prompt: Prompt) -> Prompt:
    tx.insert("prompts", vars(prompt))
    tx.emit(PROMPT_CHANGED.about(prompt.id, prompt.announced()))
    return prompt


def move(tx: Tx, prompt_id: str, state: replies.PromptState, note: str) -> Prompt:
    """One that has closed stays as it is. Only one that is on its way has its text as it was typed."""
    before = by_id(tx, prompt_id)
    if before.closed_at is not None or (before.state, before.note) == (state, note):
        return before
    # A note may quote a CLI's error, and every token can read the log.
    prompt = replace(before, state=state, note=redact(note)[:MAX_NOTE_CHARS])
    if (before.state, state) == ("queued", "sending"):
        prompt = replace(prompt, sent_at=tx.now)
    elif state not in ON_ITS_WAY:
        prompt = replace(prompt, closed_at=tx.now, text=redact(prompt.text))
        if prompt.text != before.text:
            tx.erase_traces()
    tx.update("prompts", prompt.id, {name: value for name, value in vars(prompt).items() if name != "id"})
    tx.emit(PROMPT_CHANGED.about(prompt.id, prompt.announced()))
    return prompt
