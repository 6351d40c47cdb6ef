"""What an entry is, and its limits."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from memory.redaction import Span, cover, find_secrets, redact

MAX_TEXT_CHARS = 65536
MAX_TAGS = 50
TRIPLE = ("subject", "predicate", "object")


def _in_utc(moment: datetime) -> datetime:
    try:
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except OverflowError:
        raise ValueError("give a time in the years 1 to 9999, in UTC") from None


def _is_labelled(value: str, label: str) -> bool:
    """Whether the label makes all of the value a secret. A single word must look like one without quotes."""
    quote = '"' if " " in value and any(map(str.isdigit, value)) else ""
    start = len(f"{label}: {quote}")
    return Span(start, start + len(value)) in find_secrets(f"{label}: {quote}{value}{quote}")


Kind = Literal["lesson", "fact", "event", "note"]
Label = Annotated[str, Field(min_length=1, max_length=200)]
Line = Annotated[str, Field(min_length=1, max_length=2000)]
Passage = Annotated[str, Field(min_length=1, max_length=8000)]
ProjectId = Annotated[str, Field(min_length=1, max_length=8000)]
Moment = Annotated[datetime, AfterValidator(_in_utc)]


class NewEntry(BaseModel):
    """A wrong or unknown field raises pydantic's ValidationError, which is a ValueError.

    Given `subject`, `predicate` and `object`, it is a fact, and needs no `text`.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True)

    text: Annotated[str, Field(max_length=MAX_TEXT_CHARS)] = Field("", validate_default=True)
    kind: Kind = "note"
    author: Label | None = None
    created_at: Moment = Field(default_factory=lambda: datetime.now(UTC), description="Without a zone, it is UTC")
    project: Label | None = Field(None, description="Without one, it holds for every project")
    project_id: ProjectId | None = Field(None, description="Which project of that name: its path, or HOST:PATH")
    topic: Label | None = None
    thread: Label | None = Field(None, description="The conversation that it is a turn of")
    tags: Annotated[tuple[Label, ...], Field(max_length=MAX_TAGS)] = ()
    ref: Line | None = Field(None, description="Where it came from")
    evidence: Passage | None = Field(None, description="What showed it to be so")
    strategy: Passage | None = Field(None, description="What to do about it")
    subject: Label | None = None
    predicate: Label | None = None
    object: Line | None = None
    untrusted: bool = Field(False, description="Its words came from outside, as from a webhook")

    @model_validator(mode="before")
    @classmethod
    def _word_a_fact(cls, given: Any) -> Any:
        if not isinstance(given, dict) or all(given.get(name) is None for name in TRIPLE):
            return given
        parts = [str(given[name]) for name in TRIPLE if given.get(name) is not None]
        if len(parts) < len(TRIPLE) or given.get("kind", "fact") != "fact":
            raise ValueError("subject, predicate and object go together, and only in a fact")
        return given | {"kind": "fact", "text": given.get("text") or " ".join(parts)}

    @field_validator("text")
    @classmethod
    def _not_blank(cls, text: str) -> str:
        if not text.strip():
            raise ValueError("it is blank; give something to remember")
        return text

    def redacted(self) -> Self:
        """A copy without its obvious secrets. No field grows, so each stays within its limit."""
        changes: dict[str, Any] = {name: redact(value) for name, value in self if isinstance(value, str)}
        changes.pop("project_id", None)  # a folder's path, which has to match
        if self.object and _is_labelled(self.object, self.predicate or ""):
            changes["object"] = cover(self.object, [Span(0, len(self.object))])
            changes["text"] = redact(self.text.replace(self.object, changes["object"]))
        return self.model_copy(update=changes | {"tags": tuple(dict.fromkeys(map(redact, self.tags)))})

    @property
    def wording(self) -> str:
        """All that it says, as search reads it."""
        stated = [part for part in (self.subject, self.predicate, self.object) if part and part not in self.text]
        return "\n".join(filter(None, (self.text, *stated, self.strategy, self.evidence)))


class Entry(NewEntry):
    id: Annotated[str, Field(pattern=r"^[0-9a-f]{12}$")]
    repeats: Annotated[int, Field(ge=0, lt=2**62)] = Field(0, description="How often it was given again")
    repeated_at: Moment | None = None
    repeated_by: Annotated[tuple[Label, ...], Field(max_length=MAX_TAGS)] = Field((), description="Its other authors")
    superseded_by: str | None = Field(None, description="The id of the fact that took its place")

    def public(self) -> dict[str, Any]:
        return {"id": self.id} | self.model_dump(mode="json")


class Filter(BaseModel):
    """An entry must meet every condition that is given. Labels compare exactly."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Kind | None = None
    author: Label | None = Field(None, description="Who wrote it, or repeated it")
    project: Label | None = Field(None, description="Every project of this name, or the one with this id")
    project_id: ProjectId | None = None
    within: ProjectId | None = Field(None, description="The project with this id, and what holds for every project")
    untrusted: bool | None = None
    topic: Label | None = None
    thread: Label | None = None
    tag: Label | None = None
    since: Moment | None = None
    until: Moment | None = Field(None, description="Exclusive")
    superseded: bool = Field(False, description="Also take facts that a newer one replaced")


EVERYTHING = Filter()
