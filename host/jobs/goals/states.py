"""What a turn's ending means for its goal. No I/O and no clock."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any

from host.jobs.records import Job
from host.jobs.states import JobState

COMPLETION_WORD = "GOAL COMPLETE"
MAX_UNCHANGED_TURNS = 2


class GoalState(StrEnum):
    IDLE = auto()
    ACTIVE = auto()
    PAUSED = auto()
    BUDGET_LIMITED = auto()
    COMPLETE = auto()
    ERROR = auto()


@dataclass(frozen=True)
class GoalStatus:
    state: GoalState
    reason: str | None = None
    detail: str = ""


def says_complete(result: str | None) -> bool:
    """The word must be the last line by itself, so that mentioning it, or quoting the prompt, is not saying it."""
    return (result or "").strip().rpartition("\n")[2].strip(" \t*_`.") == COMPLETION_WORD


def completion(turn: Job) -> GoalStatus | None:
    if turn.verified:
        return GoalStatus(GoalState.COMPLETE, "verified", "its gates passed")
    if turn.state is JobState.DONE and says_complete(turn.result):
        return GoalStatus(GoalState.COMPLETE, "claimed", f"{turn.agent} says that it is complete; nothing checked that")
    return None


def exceeded_budget(budget: Mapping[str, float], used: Mapping[str, Any]) -> GoalStatus | None:
    for name, limit in budget.items():
        if (used[name] or 0) >= limit:
            detail = f"it has used {used[name]:g} of {limit:g} ({name}), and is not complete; resume it with more"
            return GoalStatus(GoalState.BUDGET_LIMITED, name, detail)
    return None


def how_to_answer(goal_id: str | None) -> str:
    return f"give it with `gateway goal resume {goal_id} --answer TEXT`"


def after_turn(turn: Job, unchanged_turns: int, spent: GoalStatus | None) -> GoalStatus:
    """For an active goal whose turn did not complete it."""
    if turn.state is JobState.NEEDS_INPUT:
        detail = f"its agent waits for an answer; {how_to_answer(turn.goal)}" if turn.awaits_reply else turn.detail
        return GoalStatus(GoalState.PAUSED, "needs_input", detail)
    if turn.state is JobState.CANCELLED:
        return GoalStatus(GoalState.PAUSED, "cancelled", f"its job {turn.id} was cancelled")
    if turn.state is JobState.STALE or (turn.state is JobState.FAILED and turn.reason != "gate"):
        return GoalStatus(GoalState.ERROR, turn.reason, f"its job {turn.id} ended {turn.state}: {turn.detail}")
    if spent:
        return spent
    if unchanged_turns >= MAX_UNCHANGED_TURNS:
        return GoalStatus(GoalState.ERROR, "no_progress", f"{unchanged_turns} turns in a row changed no file")
    return GoalStatus(GoalState.ACTIVE)
