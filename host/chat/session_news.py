"""Which sessions have news that a channel has yet to be told.

It is read from how they stand, never from their changes, so it does not matter whether a wait began before the owner
left, paired or restarted the gateway.
"""

from typing import Literal

from host.chat import outbox
from host.chat.session_wording import is_at_a_dialog
from host.desk.sessions.records import Session
from host.store.catalogue import SESSION_CHANGED
from host.store.sql import Reader, Tx

_SAID_AT = "(SELECT coalesce(max(at), 0) FROM session_turns WHERE session_id = s.id AND role = 'agent')"
# A wait is news only where no ask speaks for it.
_HAS_NEWS = (
    "s.light IN ('done', 'error', 'limited', 'waiting') AND NOT s.acked"
    " AND NOT EXISTS (SELECT 1 FROM main.asks WHERE session_id = s.id AND +state = 'open')"
)
# To end, or to go stale and come back, is no new turn.
_SAME_TURN = (
    f"{_SAID_AT} <= news.said_at AND NOT EXISTS (SELECT 1 FROM events WHERE subject = s.id AND id > news.event"
    f" AND type = '{SESSION_CHANGED}' AND json_extract(data, '$.state') IN ('working', 'idle'))"
)
_WAS_TOLD = f"news.light = s.light AND news.ended_on_question = s.ended_on_question AND {_SAME_TURN}"
# One that ends while it waits on its question shows `done`, with the words that the chat has had.
_IS_OLD = f"({_WAS_TOLD} OR news.ended_on_question AND s.light = 'done' AND {_SAME_TURN})"
# The agent asks at its terminal what the chat was asked before.
_ASK_WAS_SHOWN = (
    "s.state = 'waiting' AND NOT s.ended_on_question AND EXISTS (SELECT 1 FROM main.asks JOIN chat_outbox ON ask = id"
    " WHERE session_id = s.id AND asks.created_at >= s.since AND (asks.state = 'expired' OR reason = 'handed back')"
    " AND +channel = ?1 AND chat_outbox.kind = 'ask' AND sent_as NOT NULL)"
)
_OVERTAKEN = (
    "SELECT message FROM chat_news AS news LEFT JOIN main.sessions AS s ON s.id = news.session"
    " WHERE message IN (SELECT message FROM chat_outbox WHERE state = 'queued' AND unasked)"
    f" GROUP BY message HAVING NOT total({_HAS_NEWS} AND {_WAS_TOLD})"
)


def untold(reader: Reader, channel: str, left_at: float | None) -> list[Session]:
    """Oldest first. One that has given up its slot counts only if it ended after the owner left."""
    is_untold = (
        f"{_HAS_NEWS} AND NOT EXISTS (SELECT 1 FROM chat_jobs WHERE job = s.job) AND NOT ({_ASK_WAS_SHOWN})"
        f" AND NOT EXISTS (SELECT 1 FROM chat_news AS news WHERE news.session = s.id AND channel = ?1 AND {_IS_OLD})"
    )
    rows = reader.all(
        f"SELECT * FROM main.sessions AS s WHERE slot >= 0 AND {is_untold} UNION ALL"
        " SELECT * FROM main.sessions AS s INDEXED BY ended_sessions"
        f" WHERE slot IS NULL AND since >= ?2 AND {is_untold} ORDER BY since",
        *(channel, left_at),
    )
    return [Session.from_row(row) for row in rows]


def mark_told(tx: Tx, channel: str, session: Session, message: str) -> None:
    ended_at = _last_told_end(tx, channel, session.id) if is_at_a_dialog(session) else session.since
    tx.run(
        f"INSERT OR REPLACE INTO chat_news SELECT id, ?, light, ended_on_question, ?, {_SAID_AT},"
        f" (SELECT coalesce(max(id), 0) FROM events), ? FROM main.sessions AS s WHERE id = ? AND {_HAS_NEWS}",
        *(channel, ended_at, message, session.id),
    )


def told(reader: Reader, channel: str) -> list[Session]:
    """The live sessions that still stand as the channel was told, newest first."""
    rows = reader.all(
        "SELECT s.* FROM main.sessions AS s JOIN chat_news AS news ON news.session = s.id"
        f" WHERE slot >= 0 AND channel = ? AND {_WAS_TOLD} ORDER BY s.since DESC",
        channel,
    )
    return [Session.from_row(row) for row in rows]


def followed(
    reader: Reader, channel: str, session_id: str, after: float, at: float
) -> Literal["prompted", "answered"] | None:
    """Whether what a session did `at` that time follows from what its owner did in this chat `after` the other.

    That holds until the chat has been told how the turn ended.
    """
    given = session_id, channel, max(after, _last_told_end(reader, channel, session_id)), at
    prompts = "SELECT 1 FROM prompts WHERE session_id = ? AND door = ? AND kind = 'prompt' AND state = 'delivered'"
    if reader.value(f"{prompts} AND closed_at > ? AND created_at <= ?", *given):
        return "prompted"
    answers = "SELECT 1 FROM asks WHERE session_id = ? AND door = ? AND closed_at > ? AND closed_at <= ?"
    return "answered" if reader.value(answers, *given) else None


def any_overtaken(reader: Reader) -> bool:
    return bool(reader.value(_OVERTAKEN))


def withdraw_overtaken(tx: Tx) -> None:
    """A message may wait for hours, for the service or for the end of do not disturb."""
    for (message,) in tx.tuples(_OVERTAKEN):
        outbox.withdraw(tx, "its news is overtaken", "message = ?", message)
        tx.run("DELETE FROM chat_news WHERE message = ?", message)  # a wait that comes back is still untold


def _last_told_end(reader: Reader, channel: str, session_id: str) -> float:
    query = "SELECT turn_ended_at FROM chat_news WHERE session = ? AND channel = ?"
    return float(reader.value(query, session_id, channel) or 0)
