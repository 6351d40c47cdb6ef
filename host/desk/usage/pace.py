"""When a window will be spent, if its use goes on as it has."""

from host.desk.usage.quotas import Quota
from host.store.sql import Reader


def runs_out_at(reader: Reader, quota: Quota, now: float) -> float | None:
    """None if it lasts until its reset, or if too little is known to say."""
    return None
