"""Sends each node its frame: when it changes, and every ten seconds as a sign of life."""

import asyncio
import time
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from typing import Any

from gateway.nodes import frames
from gateway.nodes.frames import Scene
from gateway.nodes.peer import Peer, encode
from gateway.nodes.reading import Reading
from gateway.nodes.roster import Roster
from host import switches
from host.asks import exact
from host.asks import records as asks
from host.nodes import Node, Nodes
from host.sessions import records as sessions
from host.sessions.states import State
from host.store.database import Store
from host.watchdog import records as incidents

REPEAT_S = 10
NODES_AT_A_TIME = 32
# Most reports change only a session's detail, which no frame shows.
SHOWN = ("id", "host", "agent", "session", "since", "slot", "acked", "resets_at", "project", "branch", "terminal")
SEATED = f"SELECT state, light, {', '.join(SHOWN)} FROM sessions WHERE slot IS NOT NULL ORDER BY slot"


async def paint_forever(store: Store, nodes: Nodes, roster: Roster, *, broker_is_ours: bool) -> None:
    """Frames are signed and not encrypted, so they hold an ask's secrets only where our ACL says who reads them."""
    canvas, next_due, seen, stirred = None, 0.0, 0, store.stirred
    while not store.closing:
        only_sessions_changed = store.newest(ignoring=[sessions.CHANGED]) <= seen and store.stirred == stirred
        seen, stirred = store.last_event, store.stirred
        if not roster.online:
            canvas = None
            await store.wait_past(seen, ignoring=[sessions.CHANGED])  # a node's coming is an event
            continue
        scene = _scene(store, canvas.scene if canvas and only_sessions_changed else None, broker_is_ours)
        if not canvas or canvas.scene != scene:
            canvas, next_due = _Canvas(store, scene), 0
        if not only_sessions_changed or time.monotonic() >= next_due:
            next_due = time.monotonic() + REPEAT_S
            for number, node in enumerate(nodes.all(), 1):
                if number % NODES_AT_A_TIME == 0:
                    await asyncio.sleep(0)  # an agent's answer must not wait for hundreds of frames
                if peer := roster.online.get(node.id):
                    await canvas.paint(node, peer)
                    next_due = min(next_due, peer.frame_at + REPEAT_S)
        await store.wait_past(seen, max(next_due - time.monotonic(), 0.01))


def _scene(store: Store, but_for_sessions: Scene | None, broker_is_ours: bool) -> Scene:
    seated = [_as_shown(*row) for row in store.tuples(SEATED)]
    minute = datetime.now().time().replace(second=0, microsecond=0)
    if but_for_sessions and but_for_sessions.local_time == minute:
        return replace(but_for_sessions, sessions=seated)
    oldest = next(iter(asks.select(store, "state = 'open' ORDER BY rowid LIMIT 1")), None)
    if oldest and broker_is_ours:
        oldest = exact.of(store, oldest)
    return Scene(seated, oldest, local_time=minute, incidents=incidents.unseen(store), **switches.positions(store))


@lru_cache(maxsize=1024)
def _as_shown(state: str, light: str, *columns: Any) -> sessions.Session:
    return sessions.Session(state=State(state), light=State(light), seen_at=0, **dict(zip(SHOWN, columns, strict=True)))


class _Canvas:
    """One scene's frames. Nodes that are alike share one."""

    def __init__(self, store: Store, scene: Scene) -> None:
        self._store, self.scene = store, scene
        self._drawn: dict[object, tuple[dict[str, Any], bytes]] = {}

    async def paint(self, node: Node, peer: Peer) -> None:
        scene, now = self.scene, time.monotonic()
        self._keep_reading(node, peer, now)
        frame, body = self._draw(node, peer.reading)
        # What was already there when the node connected is no news.
        news = node.kind == "node02" and peer.alarms is not None and not scene.alarms <= peer.alarms
        chime = news and not scene.is_quiet(node)
        peer.alarms = scene.alarms
        if chime or frame != peer.frame or now - peer.frame_at >= REPEAT_S:
            await peer.show(frame, encode(frame | {"chime": True}) if chime else body)

    def _keep_reading(self, node: Node, peer: Peer, now: float) -> None:
        ask = self.scene.oldest_ask if node.kind == "node01" else None
        if not ask:
            peer.reading = None
        elif not peer.reading or peer.reading.ask.id != ask.id:
            asker = sessions.by_id(self._store, ask.session_id)
            peer.reading = Reading.begin(ask, asker, node, now, sessions.seated(self._store))

    def _draw(self, node: Node, reading: Reading | None) -> tuple[dict[str, Any], bytes]:
        look = (node.kind, node.has_screen, node.pixel_count, node.brightness, node.quiet_hours, node.blind_allow)
        key = (look, reading and (reading.page, *reading.heading))
        if key not in self._drawn:
            frame = frames.frame(self.scene, node, reading)
            self._drawn[key] = frame, encode(frame)
        return self._drawn[key]
