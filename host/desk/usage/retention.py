"""Keeps a year of spending at a small size, and drops what is known of accounts and sessions that are long silent."""

from datetime import timedelta

from host.base.inputs import DAY_S
from host.desk.usage.report import SUMS, midnight
from host.store import clock
from host.store.sql import Tx

# However short the retention, a recap of the last week is exact.
MIN_EXACT_S = 8 * DAY_S
# More than any chart shows. So a resumed session is still known for as long as its spending can be seen.
KEPT_S = 400 * DAY_S
NAMES = "host, agent, project, project_id"
IN_DAY = "at >= ?1 AND at < ?2"
# Sessions that told no cost stay apart, so that a day's cost is still known to be only a part.
SUM_OF_DAY = (
    f"SELECT min(at) AS at, {NAMES}, iif(cost_usd ISNULL, 'unpriced', 'priced') AS session, 1 AS is_daily, {SUMS} FROM"
    f" (SELECT min(at) AS at, {NAMES}, {SUMS} FROM spending WHERE {IN_DAY} GROUP BY {NAMES}, session)"
    f" GROUP BY {NAMES}, cost_usd ISNULL"
)


def prune(tx: Tx, before: float) -> int:
    """One batch. `before` is where the event log's retention ends."""
    long_ago = clock.older_than(tx, KEPT_S)
    return (
        _sum_up_oldest_day(tx, min(before, clock.older_than(tx, MIN_EXACT_S)))
        + tx.run("DELETE FROM spending WHERE at < ?", long_ago)
        + tx.run("DELETE FROM quotas WHERE coalesce(resets_at, read_at + coalesce(length_s, 0)) < ?", before)
        + _forget_sessions(tx, long_ago)
        + _forget_jobs(tx, before)
    )


def _sum_up_oldest_day(tx: Tx, before: float) -> int:
    query = "SELECT at FROM spending WHERE at < ? AND NOT is_daily ORDER BY at LIMIT 1"
    oldest = tx.value(query, midnight(before).timestamp())
    if oldest is None:
        return 0
    start = midnight(oldest)
    day = start.timestamp(), (start + timedelta(1)).timestamp()
    sums = tx.all(SUM_OF_DAY, *day)
    replaced = tx.run(f"DELETE FROM spending WHERE {IN_DAY}", *day)
    for row in sums:
        tx.insert("spending", row)
    return replaced


def _forget_sessions(tx: Tx, before: float) -> int:
    """A conversation's counters go together: with one missing, its next reading would be counted from nothing."""
    session = "host, agent, session"
    silent = f"SELECT {session} FROM counters GROUP BY {session} HAVING max(read_at) < ?"
    is_uncounted = f"({session}) NOT IN (SELECT {session} FROM counters)"
    return tx.run(f"DELETE FROM counters WHERE ({session}) IN ({silent})", before) + tx.run(
        f"DELETE FROM session_usage WHERE read_at < ? AND {is_uncounted}", before
    )


def _forget_jobs(tx: Tx, before: float) -> int:
    """There may be far more of them than of conversations, and their attempts say again what they spent."""
    is_old = "session GLOB 'job-??????????' AND read_at < ?"
    return sum(tx.run(f"DELETE FROM {table} WHERE {is_old}", before) for table in ("counters", "session_usage"))
