"""What a rating is, what it is made from, and how much work it may take."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal, NamedTuple

Level = Literal["L1", "L2", "L3", "L4"]

MAX_STEPS = 20_000


class Rating(NamedTuple):
    level: Level
    reason: str


class AgentPaths(NamedTuple):
    """The agents' own files. Each is a run of path components, which is matched at any depth."""

    settings: frozenset[str]
    credentials: frozenset[str]
    folders: frozenset[str]


@dataclass(frozen=True)
class RiskRules:
    gateway_home: Path
    user_home: Path
    agents: AgentPaths
    patterns: Mapping[Level, Sequence[str]] = field(default_factory=dict)
    """The owner's shell-style globs, by level."""

    def matching(self, *texts: str) -> Iterator[Rating]:
        for level, patterns in self.patterns.items():
            for pattern in patterns:
                if any(fnmatchcase(text, pattern) for text in texts):
                    yield Rating(level, f"matches your pattern {pattern}")


READS = Rating("L1", "reads inside the project")
EDITS = Rating("L2", "edits inside the project")


def worst(ratings: Iterable[Rating]) -> Rating:
    """The first of the highest."""
    return max(ratings, key=lambda rating: rating.level, default=READS)


class TooLarge(Exception):
    """The request is beyond a limit, so the part that was not judged could hold anything."""


class WorkLimit:
    """Counts words and path components, not time, so that a request gets the same rating on any machine."""

    def __init__(self) -> None:
        self._steps = MAX_STEPS

    def spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise TooLarge
