"""What the roles hand to each other, whatever carries it."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from pydantic import ConfigDict, with_config

from host.team.handoff.segments import Vectors

Mode = Literal["structured", "text"]
# The words of one way to put the question, with weights that add up to 1.
Weights = dict[str, float]


@dataclass(frozen=True)
class Passage:
    """Lines of a file from `line` on, counted from 1. `section` has the headings above them."""

    path: str
    line: int
    section: str
    text: str


@dataclass(frozen=True)
class PipelineTask:
    question: str


@dataclass(frozen=True)
class SearchPlan:
    """`searches` are other ways to put the question, and `leads` are files to try first."""

    question: str
    searches: tuple[str, ...] = ()
    leads: tuple[str, ...] = ()


@with_config(ConfigDict(arbitrary_types_allowed=True))
@dataclass(frozen=True)
class Evidence:
    """`state` names the folder's contents as they were read.

    `matches` has a row for each sentence of the passages and a column for each weighted word. It can be worked out
    again from those, so a text message leaves it out.
    """

    question: str
    state: str
    weights: tuple[Weights, ...]
    passages: tuple[Passage, ...]
    matches: Vectors | None = field(default=None, compare=False)


@dataclass(frozen=True)
class ExecutorFinding:
    """The first source bears the answer out, and any others fit too. With no answer, they are the closest misses."""

    question: str
    state: str
    answer: str | None
    sources: tuple[Passage, ...]


@dataclass(frozen=True)
class Summary:
    text: str
    finding: ExecutorFinding


Work = PipelineTask | SearchPlan | Evidence | ExecutorFinding | Summary

TEAM = "pipeline"
COORDINATOR = "coordinator"
ROLES = ("planner", "retriever", "executor", "summariser")
TAKER: dict[type, str] = dict(zip(get_args(Work), (*ROLES, COORDINATOR), strict=True))
