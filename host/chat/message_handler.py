"""Handles each stored message exactly once: what it does, its answer and its mark as handled commit together."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from pydantic import ValidationError

from host.base.errors import AndonError, Invalid
from host.base.escaping import readable
from host.base.inputs import describe
from host.chat import commands, copied_texts, inbox, people
from host.chat.channel import ChannelError, Inbound, Refused
from host.chat.commands import Commands
from host.chat.connection import ChannelConnection
from host.chat.outbox import Outbox
from host.chat.parsing import parse
from host.chat.settings import ChannelSettings, JobTarget
from host.chat.turn import ChatTurn
from host.knowledge.service import MemoryService
from host.store.catalogue import CHAT_RECEIVED
from host.store.database import Store
from host.store.sql import PageRequest, Tx

MAX_TEXT_CHARS = 65536
MAX_RECALLED = 5
FETCH_PAUSES_S = (1, 2, 4, 8)
FAULT = "the gateway failed on that message, and did nothing; the output of `gateway serve` has the cause"
Transcribe = Callable[[bytes], Awaitable[str]]
# Runs inside the message's transaction, and returns what to tell the person who pressed, if anyone did.
Act = Callable[[ChatTurn], str | None]
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MessageHandler:
    store: Store
    connection: ChannelConnection
    settings: ChannelSettings
    outbox: Outbox
    commands: Commands
    memory: MemoryService
    transcribe: Transcribe

    async def run(self, lane: inbox.Lane) -> None:
        while not self.store.closing:
            last_event = self.store.last_event
            if message := inbox.oldest(self.store, self.connection.name, lane):
                await self._handle(message)
            else:
                await self.store.wait_past(last_event, types=(CHAT_RECEIVED,))

    async def _handle(self, message: Inbound) -> None:
        try:
            act: Act | None = None
            if people.admitted(self.store, self.connection.name, message.sender) and self._place(message):
                message = await self._transcribed(message)
                act = await self._plan(message)
            told = await self.store.write(lambda tx: self._commit(tx, message, act))
        except Exception as error:  # one bad message must not block those behind it
            if self.store.failure:  # it stays stored, and is handled once the disk has room
                raise
            why = _explain(error)
            told = await self.store.write(lambda tx: self._commit(tx, message, lambda turn: _refuse(turn, why)))
        if message.press:
            await self.connection.acknowledge(message.press.id, told or "Only the owner answers asks.")

    def _commit(self, tx: Tx, message: Inbound, act: Act | None) -> str | None:
        channel = self.connection.name
        if not inbox.finish(tx, channel, message):
            return None
        person, place = people.admitted(tx, channel, message.sender), self._place(message)
        if not person:
            if message.private and not message.press:
                people.offer_pairing_code(tx, channel, message)
            return None
        turn = ChatTurn(tx, message, person, place or JobTarget(), self.outbox)
        if not place:
            if turn.is_owner and parse(message)[0] == "where":
                turn.say(f"{commands.ids_of(turn)} To work here, set `group` in [chat.{channel}] to this chat.")
            return None
        is_echoed = message.spoken and message.text.strip() and not message.repeated
        echo = turn.say(f"Heard: {readable(message.text[:MAX_TEXT_CHARS])}") if is_echoed else None
        told = act(turn) if act else None
        if echo and (prompted := inbox.session_of(tx, channel, message)):
            copied_texts.note(tx, echo, [prompted], with_messages=False)
        return told

    def _place(self, message: Inbound) -> JobTarget | None:
        """What a topic leaves out, it takes from its channel."""
        own = self.settings if message.private else self.settings.place(message.address.chat, message.address.topic)
        return own and JobTarget(cwd=own.cwd or self.settings.cwd, agent=own.agent or self.settings.agent)

    async def _transcribed(self, message: Inbound) -> Inbound:
        if not message.voice or message.spoken:
            return message
        heard = [await self.transcribe(await self._fetch(voice)) for voice in (message.voice, *message.more_voices)]
        if not message.forwarded:
            return replace(message, text="\n\n".join(heard), spoken=True)
        transcripts = (f"Heard in a recording: {words}" for words in heard)
        return replace(message, quoted="\n\n".join(filter(None, (message.quoted, *transcripts))))

    async def _fetch(self, voice: str) -> bytes:
        for pause_s in FETCH_PAUSES_S:
            try:
                return await self.connection.fetch_voice(voice)
            except Refused:
                raise
            except ChannelError:
                await asyncio.sleep(pause_s)
        return await self.connection.fetch_voice(voice)

    async def _plan(self, message: Inbound) -> Act | None:
        """Whatever takes time happens here, outside the transaction."""
        if press := message.press:
            return lambda turn: self.commands.press(turn, press.data)
        if message.repeated:
            return lambda turn: self.commands.addressing.take_repeat(turn, message.text.strip())
        if len(message.text) + len(message.quoted) > MAX_TEXT_CHARS:
            raise Invalid(f"that is over {MAX_TEXT_CHARS:,} characters; put the bulk in a file, and name that file")
        if message.edited:
            raise Invalid("an edit changes nothing, since the first wording was taken already; send a new message")
        if message.unread or not message.text.strip():
            return self._plan_for_incomplete(message)
        name, text = parse(message)
        if name == "recall":
            if not text:
                raise Invalid("write it as /recall WORDS")
            hits = await self.memory.search(text, PageRequest(MAX_RECALLED))
            return lambda turn: turn.say(commands.recalled(hits))
        if name:
            person = people.admitted(self.store, self.connection.name, message.sender)
            return await self.commands.prepare(name, text, is_owner=bool(person and person.role == "owner"))
        return lambda turn: self.commands.take_text(turn, text)

    def _plan_for_incomplete(self, message: Inbound) -> Act | None:
        """An agent would get the words without what they speak of, or no words at all."""
        addressing, text = self.commands.addressing, message.text.strip()
        if text:
            why = f"that came with {message.unread}, which no agent would get"
            if name := parse(message)[0]:  # kept as words, it would become a prompt
                raise Invalid(f"{why}; send /{name} again without it")
            return lambda turn: addressing.take_incomplete(turn, text, why)
        if message.forwarded and message.quoted.strip():
            return addressing.take_forwarded
        if message.spoken:
            raise Invalid("no words could be heard in that; say it again, or type it")
        if message.private or message.unread:
            what = f"that is {message.unread}, and " if message.unread else ""
            raise Invalid(f"{what}only text and voice notes are understood; /help lists the commands")
        return None


def _refuse(turn: ChatTurn, why: str) -> str:
    sentence = f"Not done: {why}"
    if not turn.message.press:
        turn.say(sentence)
    return sentence


def _explain(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return describe(error.errors())
    if isinstance(error, AndonError):
        return str(error)
    log.error("a chat message could not be handled", exc_info=error)
    return FAULT
