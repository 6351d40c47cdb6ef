"""Which nodes are connected: the handshake, heartbeats and their deadline.

A node says hello with a fresh nonce, the gateway answers with its own, and the node is online once a message
carries both. Until then the earlier connection stands, so a replayed hello unseats nobody.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import lru_cache

from pydantic import ValidationError

from firmware.lib import wire
from gateway.mqtt.link import BrokerConnection, Dropped
from gateway.nodes.connection import NodeConnection
from gateway.nodes.messages import MESSAGE, Beat, Gesture, NodeLog, NodeReply, Press
from gateway.nodes.previews import NodePreviews
from host.base.errors import Conflict, NotFound, Unavailable
from host.desk.nodes import Node, Nodes
from host.replies import desk as replies
from host.replies import reply_from
from host.store.catalogue import NODE_CRASH, NODE_LOG, NODE_OFFLINE, NODE_ONLINE, NODE_PRESENCE, NODE_UPDATED

# Three heartbeats. A will can come much later than its keepalive promises, or never.
SILENCE_S = 15
MAX_OFFERS = 4

_key_of = lru_cache(maxsize=1024)(wire.Key)


class OnlineNodes:
    def __init__(
        self,
        nodes: Nodes,
        link: BrokerConnection,
        on_button: Callable[[Node, NodeConnection, Press | Gesture], Awaitable[None]],
    ):
        self.online: dict[str, NodeConnection] = {}
        self.previews = NodePreviews(nodes, self.online)
        self._nodes, self._link, self._on_button = nodes, link, on_button
        self._offers: dict[str, list[NodeConnection]] = {}
        # What the store has yet to take: why a node went, and which ones came.
        self._lost_for: dict[str, str] = {}
        self._unmarked: set[str] = set()
        link.subscribe(wire.up_topic("+"), self._receive)
        link.on_disconnect.append(self._lose_all)

    def connection(self, node_id: str) -> NodeConnection:
        if connection := self.online.get(self._nodes.get(node_id).id):
            return connection
        raise Conflict(f"{node_id} is offline; check its power and Wi-Fi")

    def describe(self, node: Node) -> replies.Node:
        connection = self.online.get(node.id)
        state = "online" if connection else "offline"  # a failing store is behind
        return reply_from(replies.Node, node, state=state, telemetry=connection.beat if connection else None)

    async def lose(self, node_id: str, reason: str) -> None:
        if connection := self.online.pop(node_id, None):
            connection.close()
        with suppress(Unavailable):  # `watch` writes it when there is room
            await self._nodes.mark(NODE_OFFLINE.about(node_id, {"reason": self._lost_for.setdefault(node_id, reason)}))
            self._lost_for.pop(node_id, None)
        self.previews.announce()

    async def watch(self) -> None:
        while True:
            for node in self._nodes.all():
                connection = self.online.get(node.id)
                if connection and time.monotonic() - connection.heard_at > SILENCE_S:
                    await self.lose(node.id, f"silent for {SILENCE_S} s")
                elif not connection and node.state == "online":
                    await self.lose(node.id, "not heard since the gateway started")
                elif connection and connection.beat and node.id in self._unmarked:
                    await self._mark_online(node, connection.beat)
            await asyncio.sleep(1)

    async def _lose_all(self) -> None:
        self._offers.clear()
        await asyncio.gather(*(self.lose(node_id, "the broker is away") for node_id in list(self.online)))

    async def _receive(self, topic: str, payload: bytes) -> None:
        try:
            node = self._nodes.get(topic.split("/")[2])
            await self._take(node, _key_of(node.key).unseal(topic, payload))
        except NotFound:
            raise Dropped("unsigned") from None
        except wire.Rejected as rejection:
            raise Dropped(str(rejection)) from None
        except ValidationError:
            raise Dropped("malformed") from None

    async def _take(self, node: Node, envelope: wire.Envelope) -> None:
        current = self.online.get(node.id)
        if current and current.channel.node_nonce == envelope.node_nonce:
            if envelope.message["type"] == "will":
                await self.lose(node.id, "its connection broke")
                return
            connection: NodeConnection | None = current
        else:
            connection = next(
                (offer for offer in self._offers.get(node.id, ()) if offer.channel.carries(envelope)), None
            )
        if not connection:
            if envelope.message["type"] != "will":
                await self._welcome(node, envelope.node_nonce)
            if envelope.gateway_nonce != wire.UNKNOWN:
                raise Dropped("replayed")
            return

        message = MESSAGE.validate_python(connection.channel.accept(envelope))
        connection.heard_at = time.monotonic()
        if isinstance(message, Beat):
            await self._take_beat(node, connection, message)
        elif connection is not current:
            raise Dropped("malformed")  # a connection begins with a heartbeat
        elif isinstance(message, NodeReply):
            connection.take_reply(message)
        elif isinstance(message, NodeLog):
            event_type = NODE_CRASH if message.type == "crash" else NODE_LOG
            await self._nodes.note(event_type.about(node.id, {"text": message.text}))
            if message.type == "crash":
                await connection.send({"type": "crash_noted"})
        else:
            await self._on_button(node, connection, message)

    async def _welcome(self, node: Node, node_nonce: bytes) -> None:
        offers = self._offers.setdefault(node.id, [])
        connection = next((offer for offer in offers if offer.channel.node_nonce == node_nonce), None)
        if not connection:
            channel = wire.Channel(_key_of(node.key), wire.down_topic(node.id), node_nonce, wire.new_nonce())
            connection = NodeConnection(node.id, channel, self._link, self.previews.announce)
            offers[:] = [*offers[1 - MAX_OFFERS :], connection]
        await connection.send({"type": "welcome"})

    async def _mark_online(self, node: Node, beat: Beat) -> None:
        self._unmarked.discard(node.id)
        self._lost_for.pop(node.id, None)
        try:
            await self._nodes.mark(NODE_ONLINE.about(node.id, reply_from(replies.Telemetry, beat)))
        except Unavailable:
            self._unmarked.add(node.id)

    async def _take_beat(self, node: Node, connection: NodeConnection, beat: Beat) -> None:
        before, connection.beat = connection.beat, beat
        if not before:
            self._offers[node.id].remove(connection)
            if replaced := self.online.get(node.id):
                replaced.close()
            self.online[node.id] = connection
            await self._mark_online(node, beat)
        elif beat.presence != before.presence:
            await self._nodes.note(NODE_PRESENCE.about(node.id, {"present": beat.presence}))
        if before and before.on_trial and not beat.on_trial:
            await self._nodes.note(NODE_UPDATED.about(node.id, {"firmware": beat.firmware}))
