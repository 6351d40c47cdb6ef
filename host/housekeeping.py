"""Periodic work: deadlines, waking from sleep, catching up after a fault, and retention."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from host.base.errors import Unavailable
from host.base.inputs import DAY_S, Input
from host.base.uptime import SLEEP_GAP_S
from host.carry_on import records as carry_ons
from host.chat import retention as chat
from host.desk import downtime
from host.desk.ask_service import Asks
from host.desk.prompts import retention as prompts
from host.desk.sessions.service import Sessions
from host.desk.usage import retention as usage
from host.desk.usage import warnings
from host.jobs import records as jobs
from host.jobs.goals import records as goals
from host.routes import deliveries
from host.store import clock, events, idempotency
from host.store.database import Store
from host.store.sql import Tx

TICK_S = 1.0
PRUNE_EVERY_S = 3600


class Retention(Input):
    days: Annotated[float, Field(gt=0)] = 30
    decision_days: Annotated[float, Field(gt=0)] = 365
    max_events: Annotated[int, Field(ge=1000)] = 1_000_000


@dataclass
class Deadlines:
    sessions: Sessions
    asks: Asks
    _last_tick: float | None = None
    _slept_s: float = 0

    async def run(self) -> None:
        while True:
            pause_s = await self.tick()
            await asyncio.sleep(pause_s)

    async def tick(self) -> float:
        """Act on what is due, and return how long to wait for the next tick."""
        store, stale_overlay = self.sessions.store, self.sessions.stale_overlay
        try:
            pause_s = await self._write_what_is_due()
            await stale_overlay.review()
        except Unavailable:
            stale_overlay.show()
            pause_s = TICK_S
        if store.failure or store.unwritten.rows:
            store.wake_readers()  # no event can tell a surface to look again
        return pause_s

    async def _write_what_is_due(self) -> float:
        store = self.sessions.store
        tick = clock.stopwatch_s(store)
        gap_s, self._last_tick = tick - (self._last_tick or tick), tick
        if gap_s > SLEEP_GAP_S:
            self._slept_s += gap_s
        if slept_s := self._slept_s:
            await store.write(lambda tx: self.sessions.woke(tx, slept_s))
            self._slept_s = 0
        await clock.record_step(store)
        await self.sessions.backlog.record()  # a report that waits may renew what seems due
        now = store.clock()
        due = min(filter(None, (self.sessions.next_deadline(), self.asks.next_deadline())), default=now + TICK_S)
        # An ask that is only shown as expired has no deadline to be read.
        if due <= now or "asks" in store.unwritten.rows:
            await store.write(self._expire)
        return min(max(due - now, 0), TICK_S)

    def _expire(self, tx: Tx) -> None:
        self.asks.expire(tx)
        self.sessions.expire(tx)


def prune(tx: Tx, retention: Retention) -> int:
    """Drop one batch of what is past its retention, and return its size."""
    before = clock.older_than(tx, retention.days * DAY_S)
    return (
        events.prune(tx, before, retention.max_events)
        + goals.prune(tx, before)
        + jobs.prune(tx, before)
        + carry_ons.prune(tx, before)
        + idempotency.prune(tx, before)
        + chat.prune(tx, before)
        + tx.run("DELETE FROM notifications WHERE created_at < ?", before)
        + downtime.prune(tx, before)
        + usage.prune(tx, before)
        + prompts.prune(tx, before)
        + warnings.prune(tx, before)
        + deliveries.prune(tx, before)
        + tx.run("DELETE FROM sessions WHERE slot IS NULL AND seen_at < ?", before)
        + tx.run("DELETE FROM asks WHERE closed_at < ?", clock.older_than(tx, retention.decision_days * DAY_S))
    )


async def prune_forever(store: Store, retention: Retention, sweep_files: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(60)  # start-up comes first
        while await store.write(lambda tx: prune(tx, retention)):
            pass
        await sweep_files()
        await asyncio.sleep(PRUNE_EVERY_S - 60)
