"""Reading the event log: from a cursor, live, or through an outbox that survives restarts."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, cast

from host.base.backoff import Backoff
from host.store.database import Store
from host.store.event_types import Event, EventType, EventTypes, P, Payload
from host.store.sql import Tx

BATCH = 500
MAX_SCAN = 10 * BATCH
BACKOFF = Backoff(first_s=0.5, longest_s=60)
log = logging.getLogger(__name__)


async def follow(
    store: Store, after: int, types: EventTypes | None = None, *, unwritten_too: bool = False
) -> AsyncIterator[Event[Payload]]:
    """Yield every kept event after the given id, in order, and then each new one.

    With `types`, most others are left out. One in each `BATCH` ids still comes, so that a cursor can keep up.
    `unwritten_too` adds those that cannot be logged just now.
    """
    wanted = "1" if types is None else f"(type IN ({', '.join('?' * len(types))}) OR id % {BATCH} = 0)"
    query = f"SELECT * FROM events WHERE id > ? AND id <= ? AND {wanted} ORDER BY id LIMIT {BATCH}"
    told: dict[str, dict[str, Any]] = {}

    def has_news() -> bool:
        is_behind = store.newest(types) > after or store.last_event // BATCH > after // BATCH
        return is_behind or (unwritten_too and told != store.unwritten.events)

    while not store.closing:
        await store.sleep_until(has_news)
        newest = min(store.last_event, after + MAX_SCAN)
        rows = store.all(query, after, newest, *types or ())
        for row in rows:
            yield Event.from_row(row)
        after = rows[-1]["id"] if len(rows) == BATCH else max(after, newest)
        if unwritten_too and after >= store.last_event:
            for row in store.unwritten.untold(told):
                yield Event(id=after, **row)  # the id of the newest logged one, so that a cursor stays good
        await asyncio.sleep(0)  # a long replay must not starve the lights


async def run_outbox(
    store: Store, name: str, types: tuple[EventType[P], ...], deliver: Callable[[Event[P]], Awaitable[None]]
) -> None:
    """Deliver the events of some types in order, each at least once, whatever is killed.

    The cursor moves after the delivery, so a receiver that must not repeat itself keys on the event or its subject.
    """
    await store.write(lambda tx: tx.run("INSERT OR IGNORE INTO cursors VALUES (?, 0)", name))
    position = store.value("SELECT position FROM cursors WHERE name = ?", name)

    async def advance(event_id: int) -> None:
        await store.write(lambda tx: tx.run("UPDATE cursors SET position = ? WHERE name = ?", event_id, name))

    async for event in follow(store, position, types):
        wanted = event.type in types
        # Moving past unwanted events now and then lets retention drop them.
        pauses_s = BACKOFF.pauses_s()
        while wanted or event.id - position >= BATCH:
            try:
                if wanted:
                    await deliver(cast(Event[P], event))
                await advance(event.id)
            except Exception as error:  # noqa: BLE001 - no failure may skip an event
                retry_s = next(pauses_s)
                log.warning("outbox %s: event %d failed (%s); next try in %g s", name, event.id, error, retry_s)
                await asyncio.sleep(retry_s)
            else:
                position, wanted = event.id, False


def prune(tx: Tx, before: float, keep_at_most: int) -> int:
    """Drop one batch of old events, sparing those that an outbox has yet to deliver."""
    surplus = (tx.value("SELECT max(id) FROM events") or 0) - keep_at_most
    return tx.run(
        "DELETE FROM events WHERE id IN (SELECT id FROM events ORDER BY id LIMIT 5000)"
        " AND (at < ? OR id <= ?) AND id <= coalesce((SELECT min(position) FROM cursors), id)",
        before,
        surplus,
    )
