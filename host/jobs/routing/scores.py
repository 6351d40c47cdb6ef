"""How each agent has done at each type of work."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import Field

from host.base.inputs import MAX_DURATION_S, Input, Name
from host.jobs.routing.work import MECHANICAL
from host.replies import jobs as replies
from host.replies import reply_from
from host.store.catalogue import SCORE_REPORTED
from host.store.payloads import ReportedScore
from host.store.sql import Page, PageRequest, Reader, Tx

# Agents change, so a result fades in three ways: with the agent's own next results, which tells a decline soon;
# with its rivals' results, which earns a discarded agent another try; and with time.
KEPT_PER_OWN_RUN = 0.95
KEPT_PER_RIVAL_RUN = 0.99
HALF_LIFE_S = 30 * 86400
MAX_ROWS = 5000
MAX_OTHER_TYPES = 20


class Outcome(Input):
    """The result of work that was done outside any job."""

    agent: Name
    type: Name
    success: bool
    duration_s: Annotated[float, Field(ge=0, le=MAX_DURATION_S)] | None = None
    cost_usd: Annotated[float, Field(ge=0, le=10**6)] | None = None
    tokens: Annotated[int, Field(ge=0, le=10**12)] | None = None


@dataclass(frozen=True)
class Score:
    agent: str
    type: str
    updated_at: float = 0
    runs: int = 0
    successes: int = 0
    recent_runs: float = 0
    recent_successes: float = 0
    duration_s: float | None = None
    cost_usd: float | None = None
    tokens: float | None = None

    def as_of(self, now: float) -> "Score":
        kept = 0.5 ** (max(now - self.updated_at, 0) / HALF_LIFE_S)
        return replace(self, recent_runs=self.recent_runs * kept, recent_successes=self.recent_successes * kept)

    def public(self) -> replies.Score:
        return reply_from(replies.Score, self, success_rate=self.successes / self.runs if self.runs else None)


def record(
    tx: Tx, agent: str, work_type: str, success: bool, duration_s: float, usage: Mapping[str, float] | None
) -> None:
    """Count one attempt that says something about its agent."""
    usage = usage or {}
    counted = [usage[name] for name in ("input_tokens", "output_tokens") if name in usage]
    tokens = sum(counted) if counted else None
    _add(tx, agent, work_type, success, duration_s=duration_s, cost_usd=usage.get("cost_usd"), tokens=tokens)


def report(tx: Tx, outcome: Outcome, who: str) -> Score:
    """Count a result on somebody's word. It sways routing, so the log tells whose."""
    tx.emit(SCORE_REPORTED.about(outcome.agent, reply_from(ReportedScore, outcome, who=who)))
    return _add(tx, outcome.agent, outcome.type, **outcome.model_dump(exclude={"agent", "type"}))


def of(reader: Reader, agent: str, work_type: str, now: float) -> Score:
    row = reader.one("SELECT * FROM scores WHERE agent = ? AND type = ?", agent, work_type.casefold())
    return Score(**row).as_of(now) if row else Score(agent, work_type.casefold())


def at_other_work(reader: Reader, agent: str, work_type: str, now: float) -> list[Score]:
    """Chores are left out: getting them right says nothing about harder work."""
    rows = reader.all(
        "SELECT * FROM scores WHERE agent = ? AND type NOT IN (?, ?) ORDER BY updated_at DESC LIMIT ?",
        agent,
        work_type.casefold(),
        MECHANICAL,
        MAX_OTHER_TYPES,
    )
    return [Score(**row).as_of(now) for row in rows]


def listed(reader: Reader, window: PageRequest, agent: str | None, work_type: str | None, now: float) -> Page[Score]:
    where = "agent = coalesce(?, agent) AND type = coalesce(?, type)"
    parameters = (agent, work_type and work_type.casefold())
    return reader.page(lambda row: Score(**row).as_of(now), "scores", window, where, parameters)


def _add(tx: Tx, agent: str, work_type: str, success: bool, **figures: float | None) -> Score:
    old = of(tx, agent, work_type, tx.now)
    new = replace(
        old,
        updated_at=tx.now,
        runs=old.runs + 1,
        successes=old.successes + success,
        recent_runs=old.recent_runs * KEPT_PER_OWN_RUN + 1,
        recent_successes=old.recent_successes * KEPT_PER_OWN_RUN + success,
    )
    if success:  # failing quickly and cheaply is no merit
        share = 1 / new.recent_successes
        blended: dict[str, Any] = {name: _blend(getattr(old, name), value, share) for name, value in figures.items()}
        new = replace(new, **blended)
    tx.run(
        "UPDATE scores SET recent_runs = recent_runs * ?1, recent_successes = recent_successes * ?1 WHERE type = ?2",
        KEPT_PER_RIVAL_RUN,
        new.type,
    )
    if old.runs:
        assignments = ", ".join(f"{column} = ?" for column in vars(new))
        tx.run(f"UPDATE scores SET {assignments} WHERE agent = ? AND type = ?", *vars(new).values(), agent, new.type)
    else:
        tx.run(
            "DELETE FROM scores WHERE rowid IN (SELECT rowid FROM scores ORDER BY updated_at DESC LIMIT -1 OFFSET ?)",
            MAX_ROWS - 1,
        )
        tx.insert("scores", vars(new))
    return new


def _blend(mean: float | None, value: float | None, share: float) -> float | None:
    if mean is None or value is None:
        return value if mean is None else mean
    return mean + (value - mean) * share
