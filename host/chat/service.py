"""The chat layer as the gateway sees it: its loops, and its channels' condition."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping
from functools import partial
from typing import Any

from host.carry_on.service import CarryOns
from host.chat import copied_texts
from host.chat.addressing import Addressing
from host.chat.alerts import ChatAlerts
from host.chat.ask_answers import AskAnswers
from host.chat.ask_messages import AskMessages
from host.chat.carrying_on import CarryingOn
from host.chat.channel import Channel
from host.chat.commands import Commands
from host.chat.connection import ChannelConnection
from host.chat.conversations import Conversations
from host.chat.live_sessions import LiveSessions
from host.chat.message_handler import MessageHandler, Transcribe
from host.chat.outbox import Outbox
from host.chat.reports import Reports
from host.chat.session_messages import SessionMessages
from host.chat.settings import ChatSettings
from host.chat.status import DeskStatus
from host.desk.ask_service import Asks
from host.desk.prompts.service import Prompts
from host.jobs.service import Jobs
from host.knowledge.service import MemoryService
from host.team.records import Message


class ChatService:
    def __init__(
        self,
        settings: ChatSettings,
        channels: Mapping[str, Channel],
        jobs: Jobs,
        asks: Asks,
        prompts: Prompts,
        memory: MemoryService,
        read_message: Callable[[int], Message],
        transcribe: Transcribe,
        reports: Reports,
        carry_ons: CarryOns,
    ) -> None:
        self.settings = settings
        self._store = store = jobs.store
        self.connections = [ChannelConnection(store, name, channel) for name, channel in channels.items()]
        self.loops: dict[str, Callable[[], Coroutine[Any, Any, None]]] = {
            "chat": self._run_without_channels,
            "chat's copies of texts": partial(copied_texts.erase_forever, prompts.sessions),
        }
        if not channels:
            return
        outbox = Outbox({name: channel.abilities for name, channel in channels.items()})
        conversations, asked, told = (
            Conversations(jobs, outbox),
            AskMessages(outbox),
            SessionMessages(outbox, carry_ons),
        )
        asking, live = AskAnswers(asks, asked), LiveSessions(prompts, told)
        status = DeskStatus(lambda: self.settings, prompts.sessions.stale_overlay, asked, told, reports.allowances)
        carrying = CarryingOn(carry_ons, live, outbox)
        commands = Commands(
            conversations, asking, Addressing(conversations, asking, live), live, status, reports, carrying
        )
        jobs.lifecycle.watchers.append(conversations.tell_end)
        self.loops["chat"] = lambda: ChatAlerts(
            store, self.settings, outbox, asked, told, conversations, read_message, asks.sessions.text_keeper
        ).run()
        self.loops["chat's carry-ons"] = carrying.tell_of_waits
        for connection in self.connections:
            own = settings.channels()[connection.name]
            handler = MessageHandler(store, connection, own, outbox, commands, memory, transcribe)
            self.loops[connection.name] = connection.run
            self.loops[f"{connection.name} messages"] = partial(handler.run, "talk")
            self.loops[f"{connection.name} answers"] = partial(handler.run, "answers")

    def problems(self) -> list[str]:
        return [f"{each.name}: {problem}" for each in self.connections if (problem := each.state_and_problem()[1])]

    async def _run_without_channels(self) -> None:
        """With no channel there is only this to do: see that one switched on later does not get today's notices."""
        if self._store.value("SELECT 1 FROM chat_position"):
            await self._store.write(lambda tx: tx.run("DELETE FROM chat_position"))
        await asyncio.Event().wait()
