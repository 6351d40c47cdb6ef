"""Entries of the memory, and what is made of them."""

from typing import Annotated, Any, Literal

from typing_extensions import TypedDict


class _DateTime:
    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        return handler(schema) | {"format": "date-time"}


Moment = Annotated[str, _DateTime()]


class EntryFacts(TypedDict):
    text: str
    kind: Literal["lesson", "fact", "event", "note"]
    author: str | None
    created_at: Moment
    project: str | None
    project_id: str | None
    topic: str | None
    thread: str | None
    tags: list[str]
    ref: str | None
    evidence: str | None
    strategy: str | None
    subject: str | None
    predicate: str | None
    object: str | None
    untrusted: bool


class _Stored(TypedDict):
    id: str


class Entry(_Stored, EntryFacts):
    repeats: int
    repeated_at: Moment | None
    repeated_by: list[str]
    superseded_by: str | None


class EntryWithHistory(Entry):
    history: list[Entry]


class Hit(Entry):
    score: float
    why: dict[str, float]
    matched: list[str]


class HitList(TypedDict):
    items: list[Hit]
    next: str | None
    notice: str | None


class Context(TypedDict):
    text: str
    entries: list[str]
    skills: list[str]


class BadLine(TypedDict):
    line: int
    problem: str


class Imported(TypedDict):
    added: int
    merged: int
    skipped: list[BadLine]


class Forgotten(TypedDict):
    forgotten: list[str]


class KnownProject(TypedDict):
    project: str
    project_id: str


class UntrustedReader(TypedDict):
    job: str
