"""What an entry of the catalogue is, and an event before and after it is logged."""

import json
from collections.abc import Mapping
from typing import Any, Generic, NamedTuple, Self, TypeGuard, TypeVar

Payload = Mapping[str, object]
P = TypeVar("P", bound=Payload)


class NewEvent(NamedTuple):
    """Only `EventType.about` makes one, which is where mypy checks the payload."""

    type: "EventType[Any]"
    subject: str
    data: Payload


class Event(NamedTuple, Generic[P]):
    """As the log and the wire have it. `EventType.matches` gives `data` its type."""

    id: int
    at: float
    type: str
    subject: str
    data: P

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "Event[Any]":
        return Event(**row | {"data": json.loads(row["data"])})


class EventType(str, Generic[P]):
    """It is its own name, so it goes into SQL and JSON as it is. `subject` and `meaning` are for the reference."""

    subject: str
    meaning: str

    def __new__(cls, name: str, meaning: str, subject: str = "") -> Self:
        self = super().__new__(cls, name)
        self.subject, self.meaning = subject or f"the {family(name)}", meaning
        return self

    def about(self, subject: object, data: P) -> NewEvent:
        return NewEvent(self, str(subject), data)

    def matches(self, event: Event[Any]) -> TypeGuard[Event[P]]:
        return event.type == self


EventTypes = tuple[EventType[Any], ...]


def family(name: str) -> str:
    """The first word of an event's type."""
    return name.partition(".")[0]
