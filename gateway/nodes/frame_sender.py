"""Sends each node its frame: when it changes, and every ten seconds as a sign of life."""

import asyncio
import time
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from typing import Any

from gateway.nodes import frames
from gateway.nodes.ask_progress import AskProgress
from gateway.nodes.connection import NodeConnection, encode
from gateway.nodes.frames import Scene
from gateway.nodes.online import OnlineNodes
from gateway.nodes.quota_lines import QuotaLines, QuotaScreen
from host.desk.asks import exact
from host.desk.asks import records as asks
from host.desk.nodes import Node, Nodes
from host.desk.sessions import records as sessions
from host.desk.sessions.states import State
from host.store import switches
from host.store.catalogue import SESSION_CHANGED, SESSION_TEXTS_CHANGED
from host.store.database import Store
from host.watchdog import records as incidents

REPEAT_S = 10
NODES_AT_A_TIME = 32
# Most reports change only a session's detail, which no frame shows.
SHOWN = (
    *("id", "host", "agent", "session", "since", "slot", "acked", "resets_at", "project", "branch", "terminal"),
    "ended_on_question",
)
OF_SESSIONS = (SESSION_CHANGED, SESSION_TEXTS_CHANGED)
# A question or a plan may wait for days. After this long it makes way for what the buttons can answer.
MAKES_WAY_AFTER_S = 600
SLOTTED = f"SELECT state, light, {', '.join(SHOWN)} FROM sessions WHERE slot IS NOT NULL ORDER BY slot"


async def send_frames_forever(
    store: Store, nodes: Nodes, online_nodes: OnlineNodes, quotas: QuotaScreen, *, broker_is_ours: bool
) -> None:
    """Frames are signed and not encrypted, so they hold a plan or a secret only where our ACL says who reads them."""
    sent, next_due, last_event, wakeups = None, 0.0, 0, store.wakeups
    while not store.closing:
        only_sessions_changed = store.newest(ignoring=OF_SESSIONS) <= last_event and store.wakeups == wakeups
        last_event, wakeups = store.last_event, store.wakeups
        if not online_nodes.online:
            sent = None
            await store.wait_past(last_event, ignoring=OF_SESSIONS)  # a node's coming is an event
            continue
        scene = _scene(store, sent.scene if sent and only_sessions_changed else None, quotas.lines(), broker_is_ours)
        if not sent or sent.scene != scene:
            sent, next_due = _SentFrame(store, scene), 0
        if not only_sessions_changed or time.monotonic() >= next_due:
            next_due = time.monotonic() + REPEAT_S
            for number, node in enumerate(nodes.all(), 1):
                if number % NODES_AT_A_TIME == 0:
                    await asyncio.sleep(0)  # an agent's answer must not wait for hundreds of frames
                if connection := online_nodes.online.get(node.id):
                    await sent.send_frame(node, connection)
                    next_due = min(next_due, connection.frame_at + REPEAT_S)
        await store.wait_past(last_event, max(next_due - time.monotonic(), 0.01))


def _scene(store: Store, but_for_sessions: Scene | None, quotas: QuotaLines, broker_is_ours: bool) -> Scene:
    slotted = [_as_shown(*row) for row in store.tuples(SLOTTED)]
    minute = datetime.now().time().replace(second=0, microsecond=0)
    if but_for_sessions and but_for_sessions.local_time == minute:
        return replace(but_for_sessions, sessions=slotted, quotas=quotas)
    oldest = in_front(store)
    if oldest and broker_is_ours:
        oldest = exact.of(store, oldest)
    elif oldest and oldest.kind == "plan":
        oldest = replace(oldest, detail="", deny_only=True)
    waited_h = int(max(store.clock() - oldest.created_at, 0) // 3600) if oldest else 0
    unseen, positions = incidents.unseen(store), switches.positions(store)
    now = store.clock() // 60 * 60
    return Scene(
        slotted, oldest, local_time=minute, incidents=unseen, waited_h=waited_h, quotas=quotas, now=now, **positions
    )


def in_front(store: Store) -> asks.Ask | None:
    where = "state = 'open' ORDER BY kind != 'permission' AND created_at < ?, rowid LIMIT 1"
    return next(iter(asks.select(store, where, store.clock() - MAKES_WAY_AFTER_S)), None)


@lru_cache(maxsize=1024)
def _as_shown(state: str, light: str, *columns: Any) -> sessions.Session:
    return sessions.Session(state=State(state), light=State(light), seen_at=0, **dict(zip(SHOWN, columns, strict=True)))


class _SentFrame:
    """One scene's frames. Nodes that are alike share one."""

    def __init__(self, store: Store, scene: Scene) -> None:
        self._store, self.scene = store, scene
        self._drawn: dict[object, tuple[dict[str, Any], bytes]] = {}

    async def send_frame(self, node: Node, connection: NodeConnection) -> None:
        scene, now = self.scene, time.monotonic()
        self._keep_reading(node, connection, now)
        frame, body = self._draw(node, connection.progress)
        # What was already there when the node connected is no news.
        news = node.kind == "node02" and connection.alarms is not None and not scene.alarms <= connection.alarms
        chime = news and not scene.is_quiet(node)
        connection.alarms = scene.alarms
        if chime or frame != connection.frame or now - connection.frame_at >= REPEAT_S:
            await connection.show(frame, encode(frame | {"chime": True}) if chime else body)

    def _keep_reading(self, node: Node, connection: NodeConnection, now: float) -> None:
        ask = self.scene.oldest_ask if node.kind == "node01" else None
        if not ask:
            connection.progress = None
        elif not connection.progress or connection.progress.ask.id != ask.id:
            asker = sessions.by_id(self._store, ask.session_id)
            connection.progress = AskProgress.begin(ask, asker, node, now, sessions.slotted(self._store))

    def _draw(self, node: Node, progress: AskProgress | None) -> tuple[dict[str, Any], bytes]:
        look = (node.kind, node.has_screen, node.pixel_count, node.brightness, node.quiet_hours, node.blind_allow)
        key = (look, progress and (progress.page, *progress.heading))
        if key not in self._drawn:
            frame = frames.frame(self.scene, node, progress)
            self._drawn[key] = frame, encode(frame)
        return self._drawn[key]
