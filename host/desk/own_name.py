"""Keeps this machine's rows its own when its name changes, as a laptop's may with each network."""

from host.store.sql import Tx

# Under two names a session would have two lights and be counted twice, and a limit would hold nothing back.
TABLES = (
    *("sessions", "asks", "session_usage", "counters", "spending"),
    *("quotas", "quota_history", "limits", "quota_warnings", "chat_warnings"),
)


def adopt(tx: Tx, host: str) -> None:
    """At the start, before anything is recorded under that name."""
    if (earlier := tx.value("SELECT host FROM store_name")) == host:
        return
    for table in TABLES:
        tx.run(f"UPDATE OR IGNORE {table} SET host = ? WHERE host = ?", host, earlier)
    tx.run("UPDATE store_name SET host = ?", host)
