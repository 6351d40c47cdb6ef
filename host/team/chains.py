"""Which message led to which, and how many hops a chain has run with no person in it.

An agent cannot be trusted to say what it answers. So a message is taken to answer the deepest of those that its sender
was last handed, whoever it goes to. When a person takes part, the hops so far are excused and the budget starts again.
"""

import time
from collections.abc import Callable, Iterable
from sqlite3 import Connection
from typing import NamedTuple

from host.store.catalogue import CHAIN_RESUMED, CHAIN_STOPPED
from host.team.budget import HopBudget
from host.team.database import log_change
from host.team.records import Address, Message

# One session may sit in several teams, and a loop may pass from one to another through it.
OF_ONE_SESSION = """
    (team, name) IN (
        SELECT :team, :name UNION
        SELECT other.team, other.name FROM seats own JOIN seats other USING (project, agent)
        WHERE own.team = :team AND own.name = :name AND other.team != :team AND (agent != '' OR other.name = :name)
    )
"""


class ChainPosition(NamedTuple):
    chain: int
    hop: int


def cause_of(
    db: Connection, sender: Address, budget: Callable[[], HopBudget], stated: Message | None
) -> ChainPosition | None:
    """What the sender's next message answers. Naming a message can lengthen a chain, and never shorten it."""
    rows = db.execute(f"SELECT chain, hop, at, answered FROM causes WHERE hop AND {OF_ONE_SESSION}", sender._asdict())
    recent = [row for row in rows.fetchall() if time.time() - row[2] < budget().chain_idle_s]
    unanswered = [row for row in recent if not row[3]]
    links = [ChainPosition(chain, hop) for chain, hop, *_ in unanswered or recent]
    return _deepest(db, [*links, ChainPosition(stated.chain, stated.hop)] if stated else links)


def spent(db: Connection, link: ChainPosition) -> int:
    excused = db.execute("SELECT excused FROM chains WHERE id = ?", (link.chain,)).fetchone()
    return max(link.hop - (excused[0] if excused else 0), 0)


def note_sent(db: Connection, message: Message) -> None:
    sender = {"team": message.team, "name": message.sender}
    db.execute(f"UPDATE causes SET answered = 1 WHERE {OF_ONE_SESSION}", sender)
    if message.hop == 1:
        # Hop 0 causes nothing. It only says which chain a person joins by prompting this sender.
        _set_cause(db, Address(**sender), ChainPosition(message.chain, 0), answered=True)
    else:
        db.execute(
            "INSERT INTO chains (id, deepest) VALUES (?, ?)"
            " ON CONFLICT DO UPDATE SET deepest = max(deepest, excluded.deepest)",
            (message.chain, message.hop),
        )


def note_read(db: Connection, reader: Address, messages: Iterable[Message], budget: Callable[[], HopBudget]) -> None:
    links = [ChainPosition(message.chain, message.hop) for message in messages]
    earlier = db.execute("SELECT chain, hop, at FROM causes WHERE team = ? AND name = ? AND NOT answered", reader)
    links += [ChainPosition(*link) for *link, at in earlier.fetchall() if time.time() - at < budget().chain_idle_s]
    if deepest := _deepest(db, links):
        _set_cause(db, reader, deepest, answered=False)


def stop(db: Connection, message: Message, hop_budget: int) -> None:
    """Only the first message that is held is news."""
    if db.execute("UPDATE chains SET stopped = 1 WHERE id = ? AND NOT stopped", (message.chain,)).rowcount:
        senders = "SELECT DISTINCT sender FROM messages WHERE id >= ?1 AND chain = ?1 LIMIT 10"
        names = [name for (name,) in db.execute(senders, (message.chain,))]
        log_change(db, CHAIN_STOPPED.about(message.chain, {"team": message.team, "hops": hop_budget, "members": names}))


def renew_budget(db: Connection, chain: int) -> None:
    if db.execute("SELECT 1 FROM chains WHERE id = ? AND stopped", (chain,)).fetchone():
        log_change(db, CHAIN_RESUMED.about(chain, {}))
    db.execute("UPDATE chains SET excused = deepest, stopped = 0 WHERE id = ?", (chain,))


def renew_member_budgets(db: Connection, member: Address) -> None:
    for (chain,) in db.execute(f"SELECT chain FROM causes WHERE {OF_ONE_SESSION}", member._asdict()).fetchall():
        renew_budget(db, chain)


def _deepest(db: Connection, links: list[ChainPosition]) -> ChainPosition | None:
    return max(links, key=lambda link: (spent(db, link), link), default=None)


def _set_cause(db: Connection, member: Address, link: ChainPosition, *, answered: bool) -> None:
    db.execute("INSERT OR REPLACE INTO causes VALUES (?, ?, ?, ?, ?, ?)", (*member, *link, time.time(), answered))
