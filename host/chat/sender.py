"""Takes one channel's outbox to its service, a part at a time, at the pace that the service allows."""

import asyncio
import json
from dataclasses import dataclass
from functools import partial
from typing import Any

from host.base.backoff import Backoff
from host.chat import outbox
from host.chat.channel import (
    Button,
    Channel,
    ChannelError,
    ChatAddress,
    Outbound,
    Refused,
    RetryAfter,
    SignedOut,
    WaitingForUser,
)
from host.replies import reply_from
from host.store import switches
from host.store.catalogue import CHAT_DELIVERED, CHAT_FAILED, CHAT_QUEUED, CHAT_RECEIVED, CHAT_WAITING, SWITCH_CHANGED
from host.store.database import Store
from host.store.payloads import ChatPart
from host.store.sql import Reader, Tx

BACKOFF = Backoff(first_s=1, longest_s=300)
# WeChat words a passing limit and a lasting one alike, so a chat that waits for its user is still tried now and then.
WAITING_RETRY_S = 1800
# Where sends are rationed, a note may only be among the first few.
NOTES_SHARE = 3
QUEUE = "FROM chat_outbox JOIN chats USING (channel, chat) WHERE channel = ? AND state = 'queued'"
Part = dict[str, Any]


def problem(reader: Reader, channel: str) -> str | None:
    """Why sends are failing, if they are."""
    failing = "SELECT problem FROM chats WHERE channel = ? AND failures AND EXISTS (SELECT 1 FROM chat_outbox AS part"
    failing += " WHERE part.channel = chats.channel AND part.chat = chats.chat AND state = 'queued')"
    return reader.text(failing, channel)


def _hand_over(tx: Tx, part: Part) -> None:
    """Before the send, since an answer may overtake the service's word, or a kill lose it. A failure undoes it."""
    newest = "SELECT coalesce(max(number), 0) FROM chat_inbox"
    tx.run(f"UPDATE chat_outbox SET sent_after = ({newest}) WHERE number = ?", part["number"])


@dataclass(frozen=True)
class OutboxSender:
    store: Store
    name: str
    channel: Channel
    calling: asyncio.Lock

    async def run(self) -> None:
        """Ends only if the service signs us out, or the gateway stops."""
        while not self.store.closing:
            last_event, now = self.store.last_event, self.store.clock()
            if part := self._next(now):
                await self._deliver(part)
                continue
            pauses = "SELECT min(paused_until) FROM chats WHERE channel = ? AND paused_until > ?"
            due = self.store.value(pauses, self.name, now)
            news = (CHAT_QUEUED, CHAT_RECEIVED, SWITCH_CHANGED)
            await self.store.wait_past(last_event, due and due - now, types=news)

    def _next(self, now: float) -> Part | None:
        followed = "SELECT sent_as FROM chat_outbox AS earlier WHERE earlier.number = chat_outbox.follows"
        return self.store.one(
            f"SELECT *, ({followed}) AS followed {QUEUE} AND chat != ? AND paused_until <= ? AND NOT (unasked AND ?)"
            " ORDER BY rank, number LIMIT 1",
            *(self.name, outbox.NOBODY, now, switches.is_on(self.store, "do_not_disturb")),
        )

    async def _deliver(self, part: Part) -> None:
        if why := self._pointless(part):
            await self.store.write(lambda tx: outbox.withdraw(tx, why, "number = ?", part["number"]))
            return
        if part["completes"] and part["sent_after"] is None:
            await self.store.write(lambda tx: _hand_over(tx, part))
        try:
            async with self.calling:
                sent_as = await self._send(part)
        except ChannelError as error:
            await self.store.write(partial(self._failed, part=part, error=error))
            if isinstance(error, SignedOut):
                raise
        else:
            await self.store.write(lambda tx: self._delivered(tx, part, sent_as))

    def _pointless(self, part: Part) -> str | None:
        if part["follows"] and not part["followed"]:
            return "what it follows was never sent"
        if part["kind"] == "ask" and self.store.value("SELECT state FROM asks WHERE id = ?", part["ask"]) != "open":
            return "the ask is closed"
        is_rationed = self.channel.abilities.replies_per_message
        if part["kind"] == "note" and is_rationed and (part["sent"] >= NOTES_SHARE or self._more_after(part)):
            return "the service's few replies are kept for answers"
        return None

    def _more_after(self, part: Part) -> bool:
        others = f"SELECT 1 {QUEUE} AND chat = ? AND number != ? AND kind != 'note' LIMIT 1"
        return bool(self.store.value(others, self.name, part["chat"], part["number"]))

    async def _send(self, part: Part) -> str:
        address, text = ChatAddress(part["chat"], part["topic"]), part["text"]
        buttons = [Button(**button) for button in json.loads(part["buttons"])]
        if part["kind"] == "edit":
            await self.channel.edit(address, part["followed"], text, buttons)
            return str(part["followed"])
        if part["sent"] + 1 == self.channel.abilities.replies_per_message and self._more_after(part):
            text += outbox.MORE_HINT
        key = f"{part['message']}-{part['number']}"
        return await self.channel.send(Outbound(key, address, text, buttons, part["context"]))

    def _delivered(self, tx: Tx, part: Part, sent_as: str) -> None:
        # Also if it was withdrawn on its way: it is in the chat now, and may need clearing.
        tx.run(
            "UPDATE chat_outbox SET state = 'delivered', closed_at = ?, sent_as = ?, problem = NULL WHERE number = ?",
            *(tx.now, sent_as, part["number"]),
        )
        abilities = self.channel.abilities
        self._pause(tx, part, abilities.gap_s if part["private"] else abilities.group_gap_s)
        tx.run("UPDATE chats SET sent = sent + 1 WHERE channel = ? AND chat = ?", self.name, part["chat"])
        tx.emit(CHAT_DELIVERED.about(self.name, reply_from(ChatPart, part)))

    def _failed(self, tx: Tx, part: Part, error: ChannelError) -> None:
        tx.run("UPDATE chat_outbox SET sent_after = NULL WHERE number = ?", part["number"])
        if isinstance(error, SignedOut):
            return
        if isinstance(error, Refused):
            # The later parts go with it. Above all, no ask gets its buttons after a gap in its text.
            tx.run(
                "UPDATE chat_outbox SET state = 'failed', closed_at = ?, problem = ?"
                " WHERE message = ? AND state = 'queued'",
                *(tx.now, str(error), part["message"]),
            )
            tx.emit(CHAT_FAILED.about(self.name, reply_from(ChatPart, part)))
        elif isinstance(error, WaitingForUser):
            heard = tx.value("SELECT heard FROM chats WHERE channel = ? AND chat = ?", self.name, part["chat"])
            if heard == part["heard"]:  # else they wrote while this was on its way
                self._pause(tx, part, WAITING_RETRY_S, str(error), waiting=True)
                if not part["waiting"]:
                    tx.emit(CHAT_WAITING.about(self.name, reply_from(ChatPart, part)))
        elif isinstance(error, RetryAfter):
            self._pause(tx, part, error.seconds, str(error))
        else:
            self._pause(tx, part, BACKOFF.pause_s(part["failures"]), str(error), failures=part["failures"] + 1)

    def _pause(
        self, tx: Tx, part: Part, seconds: float, why: str | None = None, *, waiting: bool = False, failures: int = 0
    ) -> None:
        """The whole chat pauses, which keeps its messages in order."""
        tx.run(
            "UPDATE chats SET paused_until = ?, problem = ?, waiting = ?, failures = ? WHERE channel = ? AND chat = ?",
            *(tx.now + seconds, why, waiting, failures, self.name, part["chat"]),
        )
