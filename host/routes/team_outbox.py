"""Carries routes' messages to team.db, each exactly once: a row commits with its delivery, and goes once it is sent."""

import asyncio
import logging
import secrets
from typing import Any

from host.base.errors import AndonError, Busy
from host.store.catalogue import SESSION_CHANGED
from host.store.database import Store
from host.store.sql import Tx
from host.team.local_mail import LocalMail
from host.team.records import MAX_NAME_CHARS, Address

MAX_QUEUED = 100_000
BATCH = 100
RETRY_S = 2.0
log = logging.getLogger(__name__)


def queue(tx: Tx, route: str, recipient: Address, text: str) -> None:
    # Counting takes as long as the queue is, so it waits until the numbers span that many.
    span = tx.value("SELECT (SELECT max(number) FROM route_messages) - (SELECT min(number) FROM route_messages) + 1")
    if (span or 0) >= MAX_QUEUED and tx.value("SELECT count(*) FROM route_messages") >= MAX_QUEUED:
        raise Busy(f"{MAX_QUEUED} messages wait for full mailboxes; `gateway doctor` says whose", retry_after_s=60)
    # No event tells the key, so no agent can take it first.
    row = {"key": secrets.token_hex(16), "sender": f"route:{route}"[:MAX_NAME_CHARS], "text": text}
    tx.insert("route_messages", row | {"team": recipient.team, "recipient": recipient.name})


class TeamOutboxSender:
    """Keeps each mailbox's order, and a full one holds up no other."""

    def __init__(self, store: Store, mail: LocalMail) -> None:
        self._store, self._mail = store, mail
        self.problem: str | None = None

    async def run(self) -> None:
        while not self._store.closing:
            last_event = self._store.last_event
            if await self.send_batch():
                continue
            if self.problem:
                await asyncio.sleep(RETRY_S)
            else:
                await self._store.wait_past(last_event, ignoring=(SESSION_CHANGED,))

    async def send_batch(self) -> int:
        """Send one batch to each mailbox, and return how many went."""
        sent: list[int] = []
        problem = None
        for mailbox in self._store.all("SELECT DISTINCT team, recipient FROM route_messages"):
            waiting = "SELECT * FROM route_messages WHERE team = ? AND recipient = ? ORDER BY number LIMIT ?"
            try:
                await asyncio.to_thread(self._send, self._store.all(waiting, *mailbox.values(), BATCH), sent)
            except AndonError as error:
                problem = f"messages from routes are kept back: {error}"
        if problem and problem != self.problem:
            log.warning("%s", problem)
        self.problem = problem
        if sent:
            forget = f"DELETE FROM route_messages WHERE number IN ({', '.join('?' * len(sent))})"
            await self._store.write(lambda tx: tx.run(forget, *sent))
        return len(sent)

    def _send(self, rows: list[dict[str, Any]], sent: list[int]) -> None:
        """The key makes a second sending, after a kill, a repeat. A name that has not joined yet gets it later."""
        for row in rows:
            addressed = (row["team"], row["sender"], row["recipient"], row["text"])
            self._mail.send(*addressed, force=True, key=row["key"], new_chain=True)
            sent.append(row["number"])
