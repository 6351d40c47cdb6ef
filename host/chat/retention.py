"""Deletes chat's old rows. A message that is still to be handled, sent or answered is kept, however old."""

from host.chat import people, unclear_messages
from host.jobs import queries
from host.store.sql import Tx

OLD = {
    # The newest stays, so that numbers go on rising: they tell whether an answer came after its ask.
    "chat_inbox": "body IS NULL AND received_at < ? AND number < (SELECT max(number) FROM chat_inbox)",
    # An ask may be open, and a session wait, for longer than messages are kept.
    "chat_outbox": "closed_at < ? AND NOT EXISTS (SELECT 1 FROM chat_asks WHERE ask = chat_outbox.ask"
    " AND cleared_at IS NULL) AND NOT EXISTS (SELECT 1 FROM chat_news JOIN main.sessions ON id = chat_news.session"
    " WHERE message = chat_outbox.message AND slot NOT NULL)",
    "chat_asks": "cleared_at < ?",
    "chat_news": "turn_ended_at < ? AND session NOT IN (SELECT id FROM main.sessions)",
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
    dropped += tx.run("DELETE FROM chat_prompts WHERE prompt NOT IN (SELECT id FROM prompts)")
    dropped += tx.run("DELETE FROM chat_carry_ons WHERE carry_on NOT IN (SELECT id FROM carry_ons)")
    return dropped + tx.run(f"DELETE FROM chats WHERE {UNUSED_CHAT}")
