"""The event log, mirrored to MQTT for whoever listens."""

import asyncio
import json

from gateway.mqtt.link import BrokerConnection
from host.store.database import Store
from host.store.event_types import Event, Payload
from host.store.unwritten import Row

# A broker hangs up on a packet that is over its limit, and the nodes would lose their link with it.
MAX_BODY_BYTES = 256 * 1024
# A burst that nobody hears then costs a few publishes, and not one for each commit.
GATHER_S = 0.05
NEXT_EVENT = (
    "SELECT * FROM events WHERE id > ? AND id <= ? AND type NOT IN (SELECT value FROM json_each(?)) ORDER BY id LIMIT 1"
)


async def mirror_forever(store: Store, link: BrokerConnection) -> None:
    """Follows the log from now, since MQTT keeps nothing for a listener that was away: that one asks the API."""
    after = store.last_event
    told: dict[str, Row] = {}
    while not store.closing:
        await store.wait_past(after)
        await link.connected.wait()
        newest = store.last_event
        await _mirror(store, link, after, newest)
        after = newest
        for row in store.unwritten.untold(told):
            await _offer(link, Event(id=after, **row))
        await asyncio.sleep(GATHER_S)


async def _mirror(store: Store, link: BrokerConnection, after: int, newest: int) -> None:
    """All these events are past. If nobody hears one, those of its type that follow had no listener either."""
    unheard: list[str] = []
    while row := store.one(NEXT_EVENT, after, newest, json.dumps(unheard)):
        event = Event.from_row(row)
        if not await _offer(link, event):
            unheard.append(event.type)
        after = event.id


async def _offer(link: BrokerConnection, event: Event[Payload]) -> bool:
    body = json.dumps(event._asdict())
    if len(body) > MAX_BODY_BYTES:
        body = json.dumps(event._asdict() | {"data": {"omitted": True}})
    return await link.offer(f"andon/events/{event.type.replace('.', '/')}", body)
