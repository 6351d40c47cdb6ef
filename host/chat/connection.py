"""The connection to one chat service: keeps it open, stores what it brings, and knows its true condition."""

import asyncio
import logging
from contextlib import suppress

from host.base.backoff import Backoff
from host.base.errors import AndonError
from host.chat import inbox, outbox, people, sender
from host.chat.channel import Batch, Channel, ChannelError, RetryAfter, SignedOut
from host.chat.sender import OutboxSender
from host.replies import chat as replies
from host.replies import reply_from
from host.store.catalogue import CHAT_CHANGED
from host.store.database import Store

BACKOFF = Backoff(first_s=1, longest_s=30)
# A service that answers at once with nothing must not be polled in a tight loop.
EMPTY_POLL_S = 0.1
FAILED_COUNTS_FOR_S = 86400
log = logging.getLogger(__name__)


class ChannelConnection:
    def __init__(self, store: Store, name: str, channel: Channel) -> None:
        self.name = name
        self._store, self._channel = store, channel
        self._state: replies.ChannelState = "connecting"
        self._problem: str | None = None
        self._since = store.clock()
        self._failures = 0
        self._unstored: Batch | None = None
        self._is_open = False
        self._calling = asyncio.Lock()

    def state_and_problem(self) -> tuple[replies.ChannelState, str | None]:
        """A channel works when its last poll succeeded and its sends are not failing."""
        if self._state == "ok" and (problem := sender.problem(self._store, self.name)):
            return "failing", problem
        return self._state, self._problem

    def condition(self) -> replies.Channel:
        state, problem = self.state_and_problem()
        counts = outbox.counts(self._store, self.name, self._store.clock() - FAILED_COUNTS_FOR_S)
        owner = people.owner(self._store, self.name)
        return reply_from(
            replies.Channel, counts, name=self.name, state=state, problem=problem, since=self._since, owner=owner
        )

    async def run(self) -> None:
        while not self._store.closing:
            try:
                await self._hold_open()
            except ChannelError as error:
                await self._back_off(error)
            except Exception as error:
                cause = str(error) if isinstance(error, AndonError) else "a fault; see the output of `gateway serve`"
                await self._become("failing", cause)
                raise

    async def acknowledge(self, press_id: str, text: str) -> None:
        """A courtesy that goes stale in seconds, and so is neither stored nor retried."""
        with suppress(ChannelError):
            async with self._calling:
                if self._is_open:
                    await self._channel.acknowledge(press_id, text[:200])

    async def fetch_voice(self, voice: str) -> bytes:
        async with self._calling:
            if not self._is_open:
                raise ChannelError(f"{self.name} cannot be reached")
            return await self._channel.fetch_voice(voice)

    async def _hold_open(self) -> None:
        async with self._channel:
            owner = self._channel.owner
            await self._store.write(lambda tx: people.fix_owner(tx, self.name, owner))
            self._is_open = True
            try:
                async with asyncio.TaskGroup() as tasks:
                    tasks.create_task(self._listen())
                    tasks.create_task(OutboxSender(self._store, self.name, self._channel, self._calling).run())
            except ExceptionGroup as failures:
                raise failures.exceptions[0] from None
            finally:
                self._is_open = False

    async def _listen(self) -> None:
        while not self._store.closing:
            try:
                await self._poll()
            except SignedOut:
                raise
            except ChannelError as error:
                await self._back_off(error)

    async def _poll(self) -> None:
        cursor = inbox.cursor(self._store, self.name)
        # WeChat sends no batch twice, so one that a full disk refused is kept for the next try.
        batch = self._unstored = self._unstored or await self._channel.poll(cursor)
        if batch.items or batch.gap or batch.cursor not in (None, cursor):
            window_s = self._channel.abilities.repeat_window_s
            await self._store.write(lambda tx: inbox.take(tx, self.name, batch, window_s))
        self._unstored, self._failures = None, 0
        await self._become("ok", None)
        if not batch.items:
            await asyncio.sleep(EMPTY_POLL_S)

    async def _back_off(self, error: ChannelError) -> None:
        await self._become("signed_out" if isinstance(error, SignedOut) else "failing", str(error))
        if isinstance(error, SignedOut):
            pause_s = self._channel.abilities.signed_out_pause_s
        elif isinstance(error, RetryAfter):
            pause_s = error.seconds
        else:
            pause_s = BACKOFF.pause_s(self._failures)
        self._failures += 1
        await asyncio.sleep(pause_s)

    async def _become(self, state: replies.ChannelState, problem: str | None) -> None:
        before, self._state, self._problem = self._state, state, problem
        if state != before:
            self._since = self._store.clock()
            log.log(logging.WARNING if problem else logging.INFO, "%s: %s", self.name, problem or "connected")
            await self._store.write(
                lambda tx: tx.emit(CHAT_CHANGED.about(self.name, {"state": state, "problem": problem}))
            )
