"""The row of a prompt or an interrupt that the owner sent to a live session."""

from dataclasses import dataclass
from typing import Literal

from host.base.errors import NotFound
from host.replies import desk as replies
from host.replies import reply_from
from host.store.sql import Reader
from memory.redaction import redact

ON_ITS_WAY = ("queued", "sending")


@dataclass(frozen=True)
class Prompt:
    id: str
    session_id: str
    slot: int | None
    kind: Literal["prompt", "interrupt"]
    text: str
    state: replies.PromptState
    note: str
    created_at: float
    who: str
    door: str
    closed_at: float | None = None

    def public(self) -> replies.Prompt:
        return reply_from(replies.Prompt, self, text=redact(self.text))

    def announced(self) -> replies.Prompt:
        return reply_from(replies.Prompt, self)


def select(reader: Reader, where: str, *parameters: object) -> list[Prompt]:
    return [Prompt(**row) for row in reader.all(f"SELECT * FROM prompts WHERE {where}", *parameters)]


def by_id(reader: Reader, prompt_id: str) -> Prompt:
    for prompt in select(reader, "id = ?", prompt_id):
        return prompt
    raise NotFound(f"there is no prompt {prompt_id[:40]!r}; a session's page lists its recent ones")
