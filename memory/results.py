"""What lists and searches return."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

from memory.entries import Entry

T = TypeVar("T")


@dataclass(frozen=True)
class Hit:
    """A higher score is a better match. Scores compare only within one search.

    `why` has each signal's part of the score, and `matched` the words of the query that the entry holds.
    """

    entry: Entry
    score: float
    why: dict[str, float]
    matched: tuple[str, ...]


class Results(list[T]):
    """A list. `next` is the cursor that continues it, and `notice` says why a search went without meaning."""

    def __init__(self, items: Iterable[T] = (), next: int | None = None, notice: str | None = None) -> None:
        super().__init__(items)
        self.next, self.notice = next, notice
