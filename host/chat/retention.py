"""Deletes chat's old rows. A message that is still to be handled or sent is kept, however old."""

from host.chat import people, unclear_messages
from host.jobs import queries
from host.store.sql import Tx

OLD = {
    "chat_inbox": "body IS NULL AND received_at < ?",
    "chat_outbox": "closed_at < ?",
    "chat_asks": "cleared_at < ?",
    "chat_news": "since < ?",
}
UNUSED_CHAT = (
    "(channel, chat) NOT IN (SELECT channel, chat FROM chat_outbox UNION SELECT channel, sender FROM chat_people)"
    " AND private AND NOT EXISTS (SELECT 1 FROM chat_inbox WHERE body IS NOT NULL)"
)


def prune(tx: Tx, before: float) -> int:
    """Drop one batch, and return its size."""
    people.forget_strangers(tx)
    dropped = unclear_messages.forget_old(tx) + sum(
        tx.run(f"DELETE FROM {table} WHERE rowid IN (SELECT rowid FROM {table} WHERE {old} LIMIT 1000)", before)
        for table, old in OLD.items()
    )
    for job_id in queries.dropped_among(tx, "SELECT job FROM chat_jobs"):
        dropped += tx.run("DELETE FROM chat_jobs WHERE job = ?", job_id)
    return dropped + tx.run(f"DELETE FROM chats WHERE {UNUSED_CHAT}")
