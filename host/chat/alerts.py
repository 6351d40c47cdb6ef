"""Decides what reaches chat unasked, and when: asks that follow their owner, digests, notices and team mirrors."""

import asyncio
import json
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from host.base.errors import AndonError
from host.base.escaping import readable, visible, with_quote_bars
from host.chat import ask_messages, conversations, digest, owner_presence, people
from host.chat.ask_messages import AskMessages
from host.chat.conversations import Conversations
from host.chat.outbox import Destination, Outbox
from host.chat.settings import ChatSettings
from host.desk.asks import records as asks
from host.replies.chat import Whereabouts
from host.store import switches
from host.store.catalogue import (
    ASK_CLOSED,
    ASK_OPENED,
    CHAT_PERSON,
    JOB_ENDED,
    MESSAGE_SENT,
    NOTICE_POSTED,
    SESSION_CHANGED,
    SWITCH_CHANGED,
)
from host.store.database import Store
from host.store.event_types import Event, EventTypes, Payload
from host.store.events import BATCH
from host.store.payloads import Notice
from host.store.sql import Reader, Tx
from host.team.records import Message
from memory.redaction import redact

# These only prompt a look at the present state.
PROMPTS = (ASK_OPENED, ASK_CLOSED, JOB_ENDED, SWITCH_CHANGED, CHAT_PERSON, *owner_presence.EVIDENCE)
# A timer stands still while the machine sleeps.
MAX_REST_S = 30
MAX_MIRRORED_CHARS = 3000
# A group takes 20 messages a minute, which talkative agents can outrun for ever.
MAX_MIRROR_BACKLOG = 200
Step = Callable[[Tx], None]


@dataclass(frozen=True)
class ChatAlerts:
    store: Store
    settings: ChatSettings
    outbox: Outbox
    asking: AskMessages
    conversations: Conversations
    read_message: Callable[[int], Message]

    async def run(self) -> None:
        store = self.store
        await store.write(lambda tx: tx.run("INSERT OR IGNORE INTO chat_position VALUES (1, ?)", store.last_event))
        position = saved = store.value("SELECT event FROM chat_position")
        while not store.closing:
            newest, now = store.last_event, store.clock()
            owner = owner_presence.locate(store, now, self.settings.away_after_s)
            types = self._types(owner)
            events = self._read(position, newest, types)
            position = events[-1].id if len(events) == BATCH else max(position, newest)
            steps, next_at = self._due(store, now, owner)
            if events or position - saved >= 10 * BATCH or steps:
                await self._advance(events, position)
                saved = position
            else:
                await store.wait_past(position, min(next_at - now, MAX_REST_S), types=(*PROMPTS, *types))

    def _types(self, owner: Whereabouts) -> EventTypes:
        types = (NOTICE_POSTED, MESSAGE_SENT) if self.settings.mirrors() else (NOTICE_POSTED,)
        return (*types, SESSION_CHANGED) if _is_out(owner) else types

    def _read(self, after: int, up_to: int, types: EventTypes) -> list[Event[Payload]]:
        rows = self.store.all(
            "SELECT * FROM events WHERE id > ? AND id <= ? AND type IN (SELECT value FROM json_each(?))"
            " ORDER BY id LIMIT ?",
            *(after, up_to, json.dumps(types), BATCH),
        )
        return [Event.from_row(row) for row in rows]

    def _due(self, reader: Reader, now: float, owner: Whereabouts) -> tuple[list[Step], float]:
        """What is due now, and when something next will be."""
        steps: list[Step] = [self.asking.clear] if ask_messages.any_to_clear(reader) else []
        if conversations.any_follow_ups(reader):
            steps.append(self.conversations.pass_on_follow_ups)
        is_quiet, times = switches.is_on(reader, "do_not_disturb"), []
        if owner["state"] == "leaving" and owner["since"]:
            times.append(owner["since"] + self.settings.away_after_s)
        for channel in self.outbox.abilities:
            for row in ask_messages.unshown(reader, channel) if people.owner(reader, channel) else ():
                at = now if owner["state"] == "away" else row["created_at"] + self.settings.ask_after_s
                if row["awaited"] or (at <= now and not is_quiet):
                    ask = asks.by_id(reader, row["id"])
                    steps.append(partial(self.asking.show, channel=channel, ask=ask, unasked=not row["awaited"]))
                times.append(at)
        oldest = digest.oldest(reader)
        # A sensor that goes offline, as at each restart, does not bring its owner back.
        if oldest and owner["state"] == "here":
            steps.append(digest.discard)
        elif oldest and owner["state"] in ("away", "unknown") and not is_quiet:
            if (at := oldest + self.settings.digest_s) <= now:
                steps.append(self._send_digest)
            times.append(at)
        return steps, min((at for at in times if at > now), default=math.inf)

    async def _advance(self, events: Sequence[Event[Payload]], position: int) -> None:
        teams = {team for team, _ in self.settings.mirrors()}
        sent = [event.subject for event in events if MESSAGE_SENT.matches(event) and event.data.get("team") in teams]
        messages = await asyncio.to_thread(self._read_messages, sent) if sent else []

        def advance(tx: Tx) -> None:
            owner = owner_presence.locate(tx, tx.now, self.settings.away_after_s)
            for event in events:
                if NOTICE_POSTED.matches(event):
                    self._notify(tx, event.data)
                elif SESSION_CHANGED.matches(event) and _is_out(owner):
                    digest.note(tx, event.data, owner)
            for message in messages:
                self._mirror(tx, message)
            for step in self._due(tx, tx.now, owner)[0]:
                step(tx)
            tx.run("UPDATE chat_position SET event = ?", position)

        await self.store.write(advance)

    def _send_digest(self, tx: Tx) -> None:
        text, subjects = digest.take(tx)
        for channel in self.outbox.abilities:
            if people.owner(tx, channel):
                self.outbox.say(tx, people.owners_chat(tx, channel), text, "digest", subjects=subjects)

    def _notify(self, tx: Tx, notice: Notice) -> None:
        route, text = notice["route"], notice["text"]
        heading = f"From the route {route}:" if route else "A notice:"
        body = with_quote_bars(text.strip()) if notice["untrusted"] else text
        for channel in self.outbox.abilities:
            self.outbox.say(tx, people.owners_chat(tx, channel), f"{heading}\n{body}", "notice")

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
        backlog = "SELECT count(*) FROM chat_outbox WHERE channel = ? AND state = 'queued' AND kind = 'mirror'"
        for to in (Destination(*place) for team, place in self.settings.mirrors() if team == message.team):
            if tx.value(backlog, to.channel) < MAX_MIRROR_BACKLOG:
                self.outbox.say(tx, to, f"{heading}:\n{with_quote_bars(text)}", "mirror")


def _is_out(owner: Whereabouts) -> bool:
    return owner["state"] in ("leaving", "away")
