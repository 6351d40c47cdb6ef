"""The rows of messages: storing, finding and marking them."""

import time
from collections.abc import Callable, Sequence
from sqlite3 import Connection
from typing import TYPE_CHECKING

from host.base.errors import Conflict, NotFound
from host.store.catalogue import MESSAGE_READ, MESSAGE_SENT
from host.team import chains
from host.team.budget import HopBudget
from host.team.database import log_change
from host.team.records import MAX_WAITING, Address, Message, check_number

if TYPE_CHECKING:
    from host.store.payloads import SentMessage

COLUMNS = ", ".join(Message._fields).replace("chain", "coalesce(chain, id)")
UNREAD = "team = ? AND recipient = ? AND state = 'unread'"


def select(db: Connection, where: str, *parameters: object) -> list[Message]:
    """`where` is SQL of ours, never a user's text."""
    return list(map(Message._make, db.execute(f"SELECT {COLUMNS} FROM messages WHERE {where}", parameters)))


def get(db: Connection, message_id: int) -> Message:
    check_number(message_id, "a message's id")
    for message in select(db, "id = ?", message_id):
        return message
    raise NotFound(f"there is no message {message_id}; `gateway msg history` lists them")


def insert(db: Connection, draft: Message, key: str | None) -> Message:
    """Store a message under a new id. One that has chain 0 starts a chain."""
    row = draft._asdict() | {"id": None, "chain": draft.chain or None, "key": key}
    cursor = db.execute(
        f"INSERT INTO messages ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [*row.values()]
    )
    assert cursor.lastrowid
    return draft._replace(id=cursor.lastrowid, chain=draft.chain or cursor.lastrowid)


def post(
    db: Connection, draft: Message, key: str | None, cause: chains.ChainPosition | None, budget: Callable[[], HopBudget]
) -> Message:
    """Store a message as the next hop after its cause. It is held if that is one hop too many."""
    _check_room(db, Address(draft.team, draft.recipient))
    if cause:
        is_over = chains.spent(db, cause) >= budget().hop_budget
        draft = draft._replace(chain=cause.chain, hop=cause.hop + 1, state="held" if is_over else "unread")
    message = insert(db, draft, key)
    chains.note_sent(db, message)
    if message.state == "held":
        chains.stop(db, message, budget().hop_budget)
    else:
        log_sent(db, message)
    return message


def log_sent(db: Connection, message: Message) -> None:
    facts: SentMessage = {
        "team": message.team,
        "from": message.sender,
        "to": message.recipient,
        "chain": message.chain,
        "hop": message.hop,
    }
    log_change(db, MESSAGE_SENT.about(message.id, facts))


def mark_read(db: Connection, reader: Address, messages: Sequence[Message], budget: Callable[[], HopBudget]) -> None:
    rows = [(time.time(), message.id) for message in messages]
    db.executemany("UPDATE messages SET state = 'read', read_at = ? WHERE id = ?", rows)
    chains.note_read(db, reader, messages, budget)
    ids = [message.id for message in messages]
    log_change(db, MESSAGE_READ.about(reader, {"team": reader.team, "name": reader.name, "ids": ids}))


def _check_room(db: Connection, recipient: Address) -> None:
    count = "(SELECT count(*) FROM messages WHERE team = ?1 AND recipient = ?2 AND state = '{}')"
    if db.execute(f"SELECT {count.format('unread')} + {count.format('held')}", recipient).fetchone()[0] >= MAX_WAITING:
        raise Conflict(f"{recipient} has {MAX_WAITING} messages waiting; send more once `gateway msg inbox` has run")
