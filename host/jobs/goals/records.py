"""A goal's row, and what its jobs have used."""

from dataclasses import dataclass, replace
from typing import Any

from host.base.errors import NotFound
from host.jobs import records as jobs
from host.jobs.goals.states import GoalState
from host.jobs.records import Attempt
from host.jobs.states import JobState
from host.replies import jobs as replies
from host.replies import reply_from
from host.store.catalogue import GOAL_CHANGED, GOAL_CREATED
from host.store.payloads import GoalChange
from host.store.sql import Reader, Tx, from_row, to_row

AS_JSON = ("budget", "work")
# Reading the cache costs little and is repeated on every request, so it is left out.
TOKENS = ("input_tokens", "output_tokens", "cache_write_tokens")


@dataclass(frozen=True)
class Goal:
    id: str
    objective: str
    work: dict[str, Any]
    budget: dict[str, float]
    # Its latest turn.
    job: str
    door: str
    submitter: str
    created_at: float
    updated_at: float
    state: GoalState = GoalState.ACTIVE
    reason: str | None = None
    detail: str = ""
    unchanged_turns: int = 0

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "Goal":
        row.pop("number")
        return cls(**from_row(row | {"state": GoalState(row["state"])}, AS_JSON))


def by_id(reader: Reader, goal_id: str) -> Goal:
    if row := reader.one("SELECT * FROM goals WHERE id = ?", goal_id):
        return Goal.from_row(row)
    raise NotFound(f"there is no goal {goal_id[:40]!r}; `gateway goal list` shows them")


def used(reader: Reader, goal_id: str) -> replies.Used:
    rows = reader.all("SELECT attempts.* FROM jobs JOIN attempts ON job = id WHERE goal = ?", goal_id)
    tried = [Attempt.from_row(row) for row in rows]
    usage = jobs.total_usage(tried)
    tokens = [usage[name] for name in TOKENS if name in usage]
    return {
        "turns": len({attempt.job for attempt in tried}),
        "tokens": sum(tokens) if tokens else None,
        "cost_usd": usage.get("cost_usd"),
        "time_s": round(sum(attempt.duration_s for attempt in tried), 3),
    }


def question(reader: Reader, goal: Goal) -> replies.GoalQuestion | None:
    """Read from the turn, since one can also ask after its goal was paused."""
    asking = "SELECT first_attempt, result, detail FROM jobs WHERE id = ? AND state = ?"
    turn = reader.one(asking, goal.job, JobState.NEEDS_INPUT)
    if not turn or goal.state is GoalState.COMPLETE:
        return None
    # An answer goes on in the same job, which may then ask again.
    return {"id": f"{goal.job}-{turn['first_attempt']}", "text": turn["result"] or "", "detail": turn["detail"]}


def public(reader: Reader, goal: Goal) -> replies.Goal:
    turns = reader.all("SELECT id, agent, state, reason, detail FROM jobs WHERE goal = ? ORDER BY number", goal.id)
    checks = {name: goal.work[name] for name in ("gates", "expect")}
    return reply_from(
        replies.Goal, goal, **checks, question=question(reader, goal), used=used(reader, goal.id), turns=turns
    )


def insert(tx: Tx, goal: Goal) -> None:
    tx.insert("goals", to_row(vars(goal), AS_JSON))
    tx.emit(GOAL_CREATED.about(goal.id, reply_from(GoalChange, goal)))


def change(tx: Tx, goal: Goal, **changes: Any) -> Goal:
    tx.update("goals", goal.id, to_row(changes | {"updated_at": tx.now}, AS_JSON))
    changed = replace(goal, **changes, updated_at=tx.now)
    tx.emit(GOAL_CHANGED.about(goal.id, reply_from(GoalChange, changed)))
    return changed


def prune(tx: Tx, before: float) -> int:
    return tx.run("DELETE FROM goals WHERE updated_at < ? AND state NOT IN ('active', 'paused')", before)
