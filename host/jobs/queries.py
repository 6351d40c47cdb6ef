"""What other packages ask about jobs and attempts, without reading whole rows.

None scans the jobs, as the history may hold 100,000 of them. Where one takes `ids`, that is a query of the caller's own
tables with one column, `job`, so that SQLite plans the two together.
"""

from typing import Any

from host.jobs.states import JobState
from host.store.sql import Reader

UNDER_WAY = "state IN ('pending', 'running')"


def state(reader: Reader, job_id: str | None) -> JobState | None:
    """None if there is no such job."""
    found = reader.value("SELECT state FROM jobs WHERE id = ?", job_id)
    return JobState(found) if found else None


def exists(reader: Reader, job_id: str | None) -> bool:
    return state(reader, job_id) is not None


def is_running(reader: Reader, job_id: str | None, host: str | None = None) -> bool:
    query = "SELECT 1 FROM jobs WHERE id = ? AND state = 'running' AND host = coalesce(?, host)"
    return bool(reader.value(query, job_id, host))


def is_trusted(reader: Reader, job_id: str) -> bool:
    """A job that is not there is not."""
    return bool(reader.value("SELECT NOT untrusted FROM jobs WHERE id = ?", job_id))


def count(reader: Reader, in_state: JobState) -> int:
    return int(reader.value("SELECT count(*) FROM jobs WHERE state = ?", in_state))


def any_under_way(reader: Reader) -> bool:
    return bool(reader.value(f"SELECT 1 FROM jobs WHERE {UNDER_WAY} LIMIT 1"))


def under_way_on_route(reader: Reader, route: str) -> str | None:
    return reader.text(f"SELECT id FROM jobs WHERE {UNDER_WAY} AND route = ? LIMIT 1", route)


def under_way_among(reader: Reader, ids: str, *parameters: object, limit: int) -> list[str]:
    query = f"SELECT job FROM ({ids}) JOIN jobs ON id = job WHERE {UNDER_WAY} LIMIT ?"
    return [job_id for (job_id,) in reader.tuples(query, *parameters, limit)]


def ended_among(reader: Reader, ids: str) -> dict[str, JobState]:
    rows = reader.tuples(f"SELECT job, state FROM ({ids}) JOIN jobs ON id = job WHERE NOT {UNDER_WAY}")
    return {job_id: JobState(ending) for job_id, ending in rows}


def dropped_among(reader: Reader, ids: str) -> list[str]:
    query = f"SELECT job FROM ({ids}) WHERE NOT EXISTS (SELECT 1 FROM jobs WHERE id = job)"
    return [job_id for (job_id,) in reader.tuples(query)]


def last_queued_among(reader: Reader, ids: str, *parameters: object) -> float:
    """0 if there is none."""
    return float(reader.value(f"SELECT max(queued_at) FROM ({ids}) JOIN jobs ON id = job", *parameters) or 0)


def queued_in_place(reader: Reader, host: str, but: str) -> list[tuple[str, str, float, bool]]:
    """Each with its folder, its time, and whether a person asked for it.

    Without those that get a worktree, and the delegated ones, which a parent waits for.
    """
    return reader.tuples(
        "SELECT id, cwd, queued_at, route ISNULL AND goal ISNULL FROM jobs WHERE state = 'pending' AND host = ?"
        f" AND worktree ISNULL AND parent ISNULL AND id NOT IN ({but})",
        host,
    )


def has_attempt(reader: Reader, job_id: str, number: int) -> bool:
    return bool(reader.value("SELECT 1 FROM attempts WHERE job = ? AND number = ?", job_id, number))


def ran_until(reader: Reader, job_id: str, before: float) -> float:
    """Up to when, before this time, one of its attempts ran. 0 if none did."""
    query = "SELECT max(min(coalesce(ended_at, ?2), ?2)) FROM attempts WHERE job = ?1 AND started_at < ?2"
    return float(reader.value(query, job_id, before) or 0)


def running_attempts(reader: Reader) -> list[tuple[str, int]]:
    """The job and the number of each."""
    return reader.tuples("SELECT job, number FROM attempts WHERE state = 'running'")


def whole_history(reader: Reader) -> list[dict[str, Any]]:
    """The one that reads every row. It keeps to 0.1.0's columns, for a command that comes before the upgrade."""
    return reader.all("SELECT id, agent, cwd, worktree, entries, created_at FROM jobs")
