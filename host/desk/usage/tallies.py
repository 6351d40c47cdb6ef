"""Sessions' running totals for /metrics, which triggers on `spending` keep."""

from collections.abc import Iterable

from host.store.sql import Tx


def open_for(tx: Tx, clis: Iterable[str]) -> None:
    """These get totals of their own, and all other names share one."""
    for name in clis:
        tx.run("INSERT OR IGNORE INTO tallies VALUES ('session_cost', ?, '', 0)", name)
