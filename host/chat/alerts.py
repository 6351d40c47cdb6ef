"""Sends what reaches chat unasked: asks and news of sessions when they are due, notices, warnings, team mirrors."""

import asyncio
import json
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from host.base.errors import AndonError
from host.base.escaping import readable, visible, with_quote_bars
from host.chat import ask_messages, conversations, owner_presence, people, prompt_outcomes, quota_warnings, session_news
from host.chat.ask_messages import AskMessages
from host.chat.conversations import Conversations
from host.chat.outbox import Destination, Outbox
from host.chat.session_messages import SessionMessages
from host.chat.settings import ChatSettings
from host.chat.timing import Timing
from host.desk.asks import records as asks
from host.desk.sessions.text_keeper import TextKeeper
from host.store.catalogue import (
    ASK_CLOSED,
    ASK_OPENED,
    CHAT_PERSON,
    JOB_ENDED,
    LIMIT_CHANGED,
    MESSAGE_SENT,
    NOTICE_POSTED,
    PROMPT_CHANGED,
    QUOTA_WARNED,
    SESSION_CHANGED,
    SESSION_TEXTS_CHANGED,
    SWITCH_CHANGED,
)
from host.store.database import Store
from host.store.event_types import Event, EventTypes, Payload
from host.store.events import BATCH
from host.store.payloads import Notice
from host.store.sql import Reader, Tx
from host.team.records import Message
from memory.redaction import redact

REASONS_TO_LOOK = (
    *(ASK_OPENED, ASK_CLOSED, JOB_ENDED, SWITCH_CHANGED, CHAT_PERSON),
    *(SESSION_CHANGED, SESSION_TEXTS_CHANGED, PROMPT_CHANGED, LIMIT_CHANGED),
    *owner_presence.EVIDENCE,
)
TO_PASS_ON = (NOTICE_POSTED, QUOTA_WARNED)
# A timer stands still while the machine sleeps.
MAX_REST_S = 30
MAX_MIRRORED_CHARS = 3000
# A group takes 20 messages a minute, which talkative agents can outrun for ever.
MAX_MIRROR_BACKLOG = 200
Step = Callable[[Tx], object]


@dataclass(frozen=True)
class ChatAlerts:
    store: Store
    settings: ChatSettings
    outbox: Outbox
    asking: AskMessages
    sessions: SessionMessages
    conversations: Conversations
    read_message: Callable[[int], Message]
    text_keeper: TextKeeper

    async def run(self) -> None:
        store = self.store
        await store.write(
            lambda tx: tx.run("INSERT OR IGNORE INTO chat_position VALUES (1, ?, NULL)", store.last_event)
        )
        position = saved = store.value("SELECT event FROM chat_position")
        types = (*TO_PASS_ON, MESSAGE_SENT) if self.settings.mirrors() else TO_PASS_ON
        while not store.closing:
            newest, now = store.last_event, store.clock()
            events = self._read(position, newest, types)
            position = events[-1].id if len(events) == BATCH else max(position, newest)
            steps, next_at = self._due(store, now)
            if events or position - saved >= 10 * BATCH or steps:
                await self._advance(events, position)
                saved = position
            else:
                await store.wait_past(position, min(next_at - now, MAX_REST_S), types=(*REASONS_TO_LOOK, *types))

    def _read(self, after: int, up_to: int, types: EventTypes) -> list[Event[Payload]]:
        rows = self.store.all(
            "SELECT * FROM events WHERE id > ? AND id <= ? AND type IN (SELECT value FROM json_each(?))"
            " ORDER BY id LIMIT ?",
            *(after, up_to, json.dumps(types), BATCH),
        )
        return [Event.from_row(row) for row in rows]

    def _due(self, reader: Reader, now: float) -> tuple[list[Step], float]:
        """What is due now, and when something next will be."""
        steps: list[Step] = [self.asking.clear] if ask_messages.any_to_clear(reader) else []
        if conversations.any_follow_ups(reader):
            steps.append(self.conversations.pass_on_follow_ups)
        if session_news.any_overtaken(reader):
            steps.append(session_news.withdraw_overtaken)
        times = [prompt_outcomes.next_due(reader, self.outbox)]
        if times[0] <= now:
            steps.append(partial(prompt_outcomes.tell, box=self.outbox))
        times.append(quota_warnings.next_outdated(reader, now))
        if times[-1] <= now:
            steps.append(quota_warnings.withdraw_outdated)
        timing = Timing.read(reader, now, self.settings)
        if timing.left_at != timing.stored_left_at:
            steps.append(lambda tx: tx.run("UPDATE chat_position SET left_at = ?", timing.left_at))
        times.append(timing.away_at)
        for channel in self.outbox.abilities:
            if not people.owner(reader, channel):
                continue
            for ask_id, due in timing.of_asks(reader, channel).items():
                if due.at <= now:
                    ask = asks.by_id(reader, ask_id)
                    steps.append(partial(self.asking.show, channel=channel, ask=ask, unasked=due.unasked))
                times.append(due.at)
            news = timing.of_news(reader, channel)
            times += [due.at for _, due in news]
            for awaited, unasked in {(due.awaited, due.unasked) for _, due in news if due.at <= now}:
                alike = [s for s, due in news if due.at <= now and (due.awaited, due.unasked) == (awaited, unasked)]
                tell = partial(self.sessions.tell, channel=channel, sessions=alike, awaited=awaited, unasked=unasked)
                steps.append(tell)
        return steps, min((at for at in times if at > now), default=math.inf)

    async def _advance(self, events: Sequence[Event[Payload]], position: int) -> None:
        teams = {team for team, _ in self.settings.mirrors()}
        sent = [event.subject for event in events if MESSAGE_SENT.matches(event) and event.data.get("team") in teams]
        messages = await asyncio.to_thread(self._read_messages, sent) if sent else []
        await self.text_keeper.mask()

        def advance(tx: Tx) -> None:
            for event in events:
                if NOTICE_POSTED.matches(event):
                    self._notify(tx, event.data)
                elif QUOTA_WARNED.matches(event):
                    quota_warnings.tell(tx, self.outbox, event.data)
            for message in messages:
                self._mirror(tx, message)
            for step in self._due(tx, tx.now)[0]:
                step(tx)
            tx.run("UPDATE chat_position SET event = ?", position)

        await self.store.write(advance)

    def _notify(self, tx: Tx, notice: Notice) -> None:
        route, text = notice["route"], notice["text"]
        heading = f"From the route {route}:" if route else "A notice:"
        body = with_quote_bars(text.strip()) if notice["untrusted"] else text
        for channel in self.outbox.abilities:
            self.outbox.say(tx, people.owners_chat(tx, channel), f"{heading}\n{body}", "notice", unasked=True)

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
                self.outbox.say(tx, to, f"{heading}:\n{with_quote_bars(text)}", "mirror", unasked=True)
