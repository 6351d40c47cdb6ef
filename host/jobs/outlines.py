"""Jobs and goals without their long texts, for one who reads thousands of them."""

import json
from dataclasses import dataclass
from typing import Any

from host.jobs.states import JobState
from host.replies.jobs import awaits_reply
from host.store.sql import Reader

COLUMNS = "id, host, agent, state, reason, detail, cwd, project, goal, queued_at, ended_at"


@dataclass(frozen=True)
class JobOutline:
    id: str
    host: str
    agent: str
    state: JobState
    reason: str | None
    detail: str
    cwd: str
    project: dict[str, str] | None
    goal: str | None
    queued_at: float
    ended_at: float | None

    @property
    def is_stuck(self) -> bool:
        """It needs something that no reply can give."""
        return self.state is JobState.NEEDS_INPUT and not awaits_reply(self.state, self.detail)


@dataclass(frozen=True)
class GoalOutline:
    state: str
    detail: str
    job: str


def job(reader: Reader, job_id: str | None) -> JobOutline | None:
    row = reader.one(f"SELECT {COLUMNS} FROM jobs WHERE id = ?", job_id)
    return JobOutline(**_decoded(row)) if row else None


def goal(reader: Reader, goal_id: str | None) -> GoalOutline | None:
    row = reader.one("SELECT state, detail, job FROM goals WHERE id = ?", goal_id)
    return GoalOutline(**row) if row else None


def unfinished(reader: Reader) -> list[str]:
    return [
        each for (each,) in reader.tuples("SELECT id FROM jobs WHERE state IN ('pending', 'running', 'needs_input')")
    ]


def task_and_result(reader: Reader, job_id: str, max_chars: int) -> tuple[str, str | None]:
    """The start of each, unmasked. The task of a goal's turn is the goal's objective."""
    query = (
        "SELECT substr(coalesce(objective, prompt), 1, ?1), substr(result, 1, ?1)"
        " FROM jobs LEFT JOIN goals ON goals.id = goal WHERE jobs.id = ?2"
    )
    task, result = next(iter(reader.tuples(query, max_chars, job_id)), ("", None))
    return task, result


def _decoded(row: dict[str, Any]) -> dict[str, Any]:
    return row | {"state": JobState(row["state"]), "project": json.loads(row["project"] or "null")}
