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
from gateway.mqtt.link import Dropped, Link
from gateway.nodes.faces import Faces
from gateway.nodes.messages import MESSAGE, Beat, Gesture, Note, Press, Reply
from gateway.nodes.peer import Peer
from host.errors import Conflict, NotFound, Unavailable
from host.nodes import Node, Nodes

# Three heartbeats. A will can come much later than its keepalive promises, or never.
SILENCE_S = 15
MAX_OFFERS = 4

_key_of = lru_cache(maxsize=1024)(wire.Key)


class Roster:
    def __init__(self, nodes: Nodes, link: Link, on_button: Callable[[Node, Peer, Press | Gesture], Awaitable[None]]):
        self.online: dict[str, Peer] = {}
        self.faces = Faces(nodes, self.online)
        self._nodes, self._link, self._on_button = nodes, link, on_button
        self._offers: dict[str, list[Peer]] = {}
        # What the store has yet to take: why a node went, and which ones came.
        self._lost_for: dict[str, str] = {}
        self._unmarked: set[str] = set()
        link.subscribe(wire.up_topic("+"), self._receive)
        link.on_disconnect.append(self._lose_all)

    def peer(self, node_id: str) -> Peer:
        if peer := self.online.get(self._nodes.get(node_id).id):
            return peer
        raise Conflict(f"{node_id} is offline; check its power and Wi-Fi")

    def describe(self, node: Node) -> dict[str, object]:
        peer = self.online.get(node.id)
        live = {"state": "online" if peer else "offline"}  # a failing store is behind
        return node.public() | live | {"telemetry": peer.beat.model_dump() if peer and peer.beat else None}

    async def lose(self, node_id: str, reason: str) -> None:
        if peer := self.online.pop(node_id, None):
            peer.close()
        with suppress(Unavailable):  # `watch` writes it when there is room
            await self._nodes.mark(node_id, "offline", reason=self._lost_for.setdefault(node_id, reason))
            self._lost_for.pop(node_id, None)
        self.faces.announce()

    async def watch(self) -> None:
        while True:
            for node in self._nodes.all():
                peer = self.online.get(node.id)
                if peer and time.monotonic() - peer.heard_at > SILENCE_S:
                    await self.lose(node.id, f"silent for {SILENCE_S} s")
                elif not peer and node.state == "online":
                    await self.lose(node.id, "not heard since the gateway started")
                elif peer and peer.beat and node.id in self._unmarked:
                    await self._mark_online(node, peer.beat)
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
            peer: Peer | None = current
        else:
            peer = next((offer for offer in self._offers.get(node.id, ()) if offer.channel.carries(envelope)), None)
        if not peer:
            if envelope.message["type"] != "will":
                await self._welcome(node, envelope.node_nonce)
            if envelope.gateway_nonce != wire.UNKNOWN:
                raise Dropped("replayed")
            return

        message = MESSAGE.validate_python(peer.channel.accept(envelope))
        peer.heard_at = time.monotonic()
        if isinstance(message, Beat):
            await self._take_beat(node, peer, message)
        elif peer is not current:
            raise Dropped("malformed")  # a connection begins with a heartbeat
        elif isinstance(message, Reply):
            peer.take_reply(message)
        elif isinstance(message, Note):
            await self._nodes.note(node.id, message.type, text=message.text)
            if message.type == "crash":
                await peer.send({"type": "crash_noted"})
        else:
            await self._on_button(node, peer, message)

    async def _welcome(self, node: Node, node_nonce: bytes) -> None:
        offers = self._offers.setdefault(node.id, [])
        peer = next((offer for offer in offers if offer.channel.node_nonce == node_nonce), None)
        if not peer:
            channel = wire.Channel(_key_of(node.key), wire.down_topic(node.id), node_nonce, wire.new_nonce())
            peer = Peer(node.id, channel, self._link, self.faces.announce)
            offers[:] = [*offers[1 - MAX_OFFERS :], peer]
        await peer.send({"type": "welcome"})

    async def _mark_online(self, node: Node, beat: Beat) -> None:
        self._unmarked.discard(node.id)
        self._lost_for.pop(node.id, None)
        try:
            await self._nodes.mark(node.id, "online", **beat.model_dump())
        except Unavailable:
            self._unmarked.add(node.id)

    async def _take_beat(self, node: Node, peer: Peer, beat: Beat) -> None:
        before, peer.beat = peer.beat, beat
        if not before:
            self._offers[node.id].remove(peer)
            if replaced := self.online.get(node.id):
                replaced.close()
            self.online[node.id] = peer
            await self._mark_online(node, beat)
        elif beat.presence != before.presence:
            await self._nodes.note(node.id, "presence", present=beat.presence)
        if before and before.on_trial and not beat.on_trial:
            await self._nodes.note(node.id, "updated", firmware=beat.firmware)
