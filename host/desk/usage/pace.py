"""When a window will be spent, if its use goes on as it has. `benchmarks/pace.py` measures how well this foretells."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from host.base.inputs import DAY_S
from host.desk.usage.accounts import IS_ACCOUNT
from host.desk.usage.quotas import Quota
from host.store.sql import Reader

# A time, and the percent that was used by then.
Point = tuple[float, float]
MIN_USED_PERCENT = 50
STRETCHES = 3
# It must run out this much sooner than the reset, as a share of the time that is left.
MARGIN = 0.25


def runs_out_at(reader: Reader, quota: Quota, now: float) -> float | None:
    """None if it lasts until its reset, or if too little is known to say."""
    if not (quota.resets_at and quota.length_s):
        return None
    query = f"SELECT read_at, percent FROM quota_history WHERE {IS_ACCOUNT} AND window = ? ORDER BY percent"
    history = [(at, percent) for at, percent in reader.tuples(query, *quota.account, quota.window)]
    return forecast(history, quota.used_percent, quota.resets_at, quota.length_s, now)


def forecast(history: Sequence[Point], used: float, resets_at: float, length_s: float, now: float) -> float | None:
    """Even the slowest of the last stretches must be too fast, so neither a burst nor work that has stopped counts."""
    # Days have nights in them, so a long window is judged by whole days.
    stretch_s, fewest = (DAY_S, 2) if length_s > 2 * DAY_S else (length_s / 15, STRETCHES)
    began_at = resets_at - length_s
    count = min(STRETCHES, int((now - began_at) / stretch_s))
    if not history or not MIN_USED_PERCENT <= used < 100 or count < fewest:
        return None
    points = [(began_at, 0), *history]
    levels = [_used_at(points, now - back * stretch_s) for back in range(count + 1)]
    growth = [later - earlier for later, earlier in pairwise(levels)]
    if min(growth) <= 0 or (100 - used) / min(growth) * stretch_s > (1 - MARGIN) * (resets_at - now):
        return None
    return now + (100 - used) / median(growth) * stretch_s


def _used_at(points: Sequence[Point], at: float) -> float:
    """Between two readings use is taken to have been even. After the last there was none."""
    for (start, low), (end, high) in pairwise(points):
        if at < end:
            return low + (high - low) * (at - start) / (end - start) if at > start else low
    return points[-1][1]
