"""Decides what reaches chat unasked, and when: asks that follow their owner, digests, notices and team mirrors."""

import asyncio
import json
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from host import notices, switches
from host.asks import records as asks
from host.chat import asking, conversations, digest, people, whereabouts, wording
from host.chat.asking import Asking
from host.chat.channel import Address
from host.chat.conversations import Conversations
from host.chat.outbox import Destination, Outbox
from host.chat.settings import ChatSettings
from host.chat.whereabouts import Whereabouts
from host.errors import AndonError
from host.escaping import readable, visible
from host.jobs.records import ENDED
from host.store.database import Store
from host.store.events import BATCH, Event
from host.store.sql import Reader, Tx
from host.team.records import Message
from memory.redaction import redact

SESSION_CHANGED, MESSAGE_SENT = "session.changed", "message.sent"
# These only prompt a look at the present state.
PROMPTS = ("ask.opened", "ask.closed", ENDED, "switch.changed", people.CHANGED, *whereabouts.EVIDENCE)
# A timer stands still while the machine sleeps.
MAX_REST_S = 30
MAX_MIRRORED_CHARS = 3000
# A group takes 20 messages a minute, which talkative agents can outrun for ever.
MAX_MIRROR_BACKLOG = 200


@dataclass(frozen=True)
class Agenda:
    """What is due now, and when something next will be."""

    asks: list[tuple[str, str, bool]]  # the channel, the ask, and whether it comes unasked
    send_digest: bool
    drop_digest: bool
    next_at: float


@dataclass(frozen=True)
class Follower:
    store: Store
    settings: ChatSettings
    outbox: Outbox
    asking: Asking
    conversations: Conversations
    read_message: Callable[[int], Message]

    async def run(self) -> None:
        store = self.store
        await store.write(lambda tx: tx.run("INSERT OR IGNORE INTO chat_position VALUES (1, ?)", store.last_event))
        position = saved = store.value("SELECT event FROM chat_position")
        while not store.closing:
            newest, now = store.last_event, store.clock()
            owner = whereabouts.locate(store, now, self.settings.away_after_s)
            types = self._types(owner)
            events = self._read(position, newest, types)
            position = events[-1].id if len(events) == BATCH else max(position, newest)
            agenda = self._agenda(store, now, owner)
            if events or position - saved >= 10 * BATCH or self._is_due(agenda):
                await self._advance(events, position)
                saved = position
            else:
                await store.wait_past(position, min(agenda.next_at - now, MAX_REST_S), types=(*PROMPTS, *types))

    def _types(self, owner: Whereabouts) -> list[str]:
        types = [notices.POSTED, MESSAGE_SENT] if self._mirrors() else [notices.POSTED]
        return [*types, SESSION_CHANGED] if _is_out(owner) else types

    def _read(self, after: int, up_to: int, types: Sequence[str]) -> list[Event]:
        rows = self.store.all(
            "SELECT * FROM events WHERE id > ? AND id <= ? AND type IN (SELECT value FROM json_each(?))"
            " ORDER BY id LIMIT ?",
            *(after, up_to, json.dumps(types), BATCH),
        )
        return [Event.from_row(row) for row in rows]

    def _agenda(self, reader: Reader, now: float, owner: Whereabouts) -> Agenda:
        hushed, times, due = switches.is_on(reader, "do_not_disturb"), [], []
        if owner.state == "leaving" and owner.since:
            times.append(owner.since + self.settings.away_after_s)
        for channel in self.outbox.abilities:
            for ask in asking.unshown(reader, channel) if people.owner(reader, channel) else ():
                at = now if owner.state == "away" else ask["created_at"] + self.settings.ask_after_s
                if ask["awaited"] or (at <= now and not hushed):
                    due.append((channel, ask["id"], not ask["awaited"]))
                else:
                    times.append(at)
        oldest = digest.oldest(reader)
        # A sensor that goes offline, as at each restart, does not bring its owner back.
        may_tell = owner.state in ("away", "unknown") and not hushed
        digest_at = oldest + self.settings.digest_s if oldest and may_tell else None
        send_digest, drop_digest = bool(digest_at and digest_at <= now), bool(oldest) and owner.state == "here"
        next_at = min((at for at in (*times, digest_at) if at and at > now), default=math.inf)
        return Agenda(due, send_digest, drop_digest, next_at)

    def _is_due(self, agenda: Agenda) -> bool:
        chores = asking.any_to_clear(self.store) or conversations.any_follow_ups(self.store)
        return bool(agenda.asks) or agenda.send_digest or agenda.drop_digest or chores

    async def _advance(self, events: Sequence[Event], position: int) -> None:
        teams = {team for team, _ in self._mirrors()}
        sent = [event.subject for event in events if event.type == MESSAGE_SENT and event.data.get("team") in teams]
        messages = await asyncio.to_thread(self._read_messages, sent) if sent else []

        def advance(tx: Tx) -> None:
            owner = whereabouts.locate(tx, tx.now, self.settings.away_after_s)
            for event in events:
                if event.type == notices.POSTED:
                    self._notify(tx, event)
                elif event.type == SESSION_CHANGED and _is_out(owner):
                    digest.note(tx, event.data, owner)
            for message in messages:
                self._mirror(tx, message)
            self._act(tx, self._agenda(tx, tx.now, owner))
            tx.run("UPDATE chat_position SET event = ?", position)

        await self.store.write(advance)

    def _act(self, tx: Tx, agenda: Agenda) -> None:
        self.asking.clear(tx)
        self.conversations.pass_on_follow_ups(tx)
        for channel, ask_id, unasked in agenda.asks:
            self.asking.show(tx, channel, asks.by_id(tx, ask_id), unasked=unasked)
        if agenda.drop_digest:
            digest.discard(tx)
        elif agenda.send_digest:
            text, subjects = digest.take(tx)
            for channel in self.outbox.abilities:
                if people.owner(tx, channel):
                    self.outbox.say(tx, people.owners_chat(tx, channel), text, "digest", subjects=subjects)

    def _notify(self, tx: Tx, notice: Event) -> None:
        route, text = notice.data["route"], notice.data["text"]
        heading = f"From the route {route}:" if route else "A notice:"
        body = wording.barred(text.strip()) if notice.data["untrusted"] else text
        for channel in self.outbox.abilities:
            self.outbox.say(tx, people.owners_chat(tx, channel), f"{heading}\n{body}", "notice")

    def _mirrors(self) -> list[tuple[str, Destination]]:
        return [
            (team, Destination(channel, Address(chat, topic)))
            for channel, settings in self.settings.channels().items()
            for team, chat, topic in settings.mirrors()
        ]

    def _read_messages(self, ids: Sequence[str]) -> list[Message]:
        """Any agent can write team.db, so one that cannot be read is passed over, and holds up no ask."""
        messages = []
        for message_id in ids:
            with suppress(AndonError, ValueError):
                messages.append(self.read_message(int(message_id)))
        return [message for message in messages if isinstance(message.text, str)]

    def _mirror(self, tx: Tx, message: Message) -> None:
        text = redact(readable(message.text)).strip("\n")
        if len(text) > MAX_MIRRORED_CHARS:
            text = f"{text[:MAX_MIRRORED_CHARS]}… (message {message.id} in `gateway msg history`)"
        heading = visible(f"{message.sender} → {message.recipient}"[:200])
        for team, to in self._mirrors():
            backlog = "SELECT count(*) FROM chat_outbox WHERE channel = ? AND state = 'queued' AND kind = 'mirror'"
            if team == message.team and tx.value(backlog, to.channel) < MAX_MIRROR_BACKLOG:
                self.outbox.say(tx, to, f"{heading}:\n{wording.barred(text)}", "mirror")


def _is_out(owner: Whereabouts) -> bool:
    return owner.state in ("leaving", "away")
