"""The chat layer as the gateway sees it: its loops, and its channels' condition."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping
from functools import partial
from typing import Any

from host.asks.service import Asks
from host.chat.addressing import Addressing
from host.chat.asking import Asking
from host.chat.channel import Channel
from host.chat.commands import Commands
from host.chat.conversations import Conversations
from host.chat.follower import Follower
from host.chat.line import Line
from host.chat.outbox import Outbox
from host.chat.reception import Reception, Transcribe
from host.chat.settings import ChatSettings
from host.jobs.service import Jobs
from host.remembering import Remembering
from host.team.records import Message


class Chat:
    def __init__(
        self,
        settings: ChatSettings,
        channels: Mapping[str, Channel],
        jobs: Jobs,
        asks: Asks,
        memory: Remembering,
        read_message: Callable[[int], Message],
        transcribe: Transcribe,
    ) -> None:
        self.settings = settings
        self._store = store = jobs.store
        self.lines = [Line(store, name, channel) for name, channel in channels.items()]
        self.loops: dict[str, Callable[[], Coroutine[Any, Any, None]]] = {"chat": self._rest}
        if not channels:
            return
        outbox = Outbox({name: channel.abilities for name, channel in channels.items()})
        conversations, asking = Conversations(jobs, outbox), Asking(asks, outbox)
        commands = Commands(conversations, asking, Addressing(conversations, asking), jobs.lifecycle.sessions.doubts)
        jobs.lifecycle.watchers.append(conversations.tell_end)
        self.loops["chat"] = lambda: Follower(store, self.settings, outbox, asking, conversations, read_message).run()
        for line in self.lines:
            reception = Reception(store, line, settings.channels()[line.name], outbox, commands, memory, transcribe)
            self.loops[line.name] = line.run
            self.loops[f"{line.name} messages"] = partial(reception.run, "talk")
            self.loops[f"{line.name} answers"] = partial(reception.run, "answers")

    def problems(self) -> list[str]:
        return [f"{line.name}: {problem}" for line in self.lines if (problem := line.standing()[1])]

    async def _rest(self) -> None:
        """With no channel there is only this to do: see that one switched on later does not get today's notices."""
        if self._store.value("SELECT 1 FROM chat_position"):
            await self._store.write(lambda tx: tx.run("DELETE FROM chat_position"))
        await asyncio.Event().wait()
