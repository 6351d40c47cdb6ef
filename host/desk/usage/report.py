"""What was spent, by day, project and agent."""

import asyncio
from collections.abc import Iterable, Mapping
from datetime import datetime, time, timedelta
from typing import Any

from host.desk.usage.readings import FIGURES
from host.replies import reply_from
from host.replies.usage import AgentSum, DaySum, ProjectSum, Sum, Usage
from host.store.database import Store
from host.store.sql import Reader

MAX_DAYS = 366
NOTE = (
    "A cost is the CLI's own figure, at list prices. On a subscription it is not what you pay."
    " Some CLIs report tokens and no cost."
)
TOKENS = tuple(name for name in FIGURES if name.endswith("_tokens"))
SUMS = ", ".join(f"sum({name}) AS {name}" for name in FIGURES)
# A CLI may tell its cost and its tokens at different moments, so it is a session that has a cost or lacks one.
BY_SESSION = (
    f"SELECT host, agent, project, project_id, {SUMS}, count(cost_usd) = 0 AS has_unpriced"
    " FROM spending WHERE at >= ? AND at < ? GROUP BY host, agent, session, project, project_id"
)
Row = Mapping[str, Any]


def between(reader: Reader, start: float, end: float) -> list[dict[str, Any]]:
    """A row for each session and job."""
    return reader.all(BY_SESSION, start, end)


def total(rows: Iterable[Row]) -> Sum:
    rows = [*rows]
    known = {name: [row[name] for row in rows if row[name] is not None] for name in FIGURES}
    sums = {
        name: round(sum(values), None if name in TOKENS else 6) if values else None for name, values in known.items()
    }
    return reply_from(Sum, sums, has_unpriced=any(row["has_unpriced"] for row in rows))


def by_project(rows: Iterable[Row]) -> list[ProjectSum]:
    groups: dict[str | None, list[Row]] = {}
    for row in rows:
        groups.setdefault(row["project_id"] or row["project"], []).append(row)
    sums = [
        ProjectSum(**total(its), project=its[-1]["project"], project_id=its[-1]["project_id"])
        for its in groups.values()
    ]
    return sorted(sums, key=_size, reverse=True)


def by_agent(rows: Iterable[Row], own_host: str) -> list[AgentSum]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        is_plain = row["host"] == own_host or "@" in row["agent"]
        groups.setdefault(row["agent"] if is_plain else f"{row['agent']}@{row['host']}", []).append(row)
    return sorted((AgentSum(**total(its), agent=name) for name, its in groups.items()), key=_size, reverse=True)


def midnight(now: float) -> datetime:
    """The start of the day, on this machine's clock."""
    return datetime.combine(datetime.fromtimestamp(now).date(), time.min)


async def read(store: Store, own_host: str, days: int) -> Usage:
    """Today, and the days before it."""
    now = store.clock()
    first = midnight(now) - timedelta(days - 1)
    sums, rows = [], []
    for day in (first + timedelta(offset) for offset in range(days)):
        own = between(store, day.timestamp(), (day + timedelta(1)).timestamp())
        sums.append(DaySum(**total(own), day=day.date().isoformat(), agents=by_agent(own, own_host)))
        rows += own
        await asyncio.sleep(0)  # a year of them must not starve the lights
    projects, agents = by_project(rows), by_agent(rows, own_host)
    return Usage(
        start=first.timestamp(), end=now, total=total(rows), days=sums, projects=projects, agents=agents, note=NOTE
    )


def _size(spent: Row) -> tuple[float, float]:
    return spent["cost_usd"] or 0, sum(spent[name] or 0 for name in TOKENS)
