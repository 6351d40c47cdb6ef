"""The gateway's end of one node's connection."""

import asyncio
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from firmware.lib import wire
from gateway.mqtt.link import BrokerConnection
from gateway.nodes.ask_progress import AskProgress
from gateway.nodes.messages import Beat, NodeReply
from host.base.errors import Unavailable

REPLY_TIMEOUT_S = 15


def encode(message: dict[str, Any]) -> bytes:
    return json.dumps(message, ensure_ascii=False, separators=(",", ":")).encode()


@dataclass(eq=False)
class NodeConnection:
    node_id: str
    channel: wire.Channel
    link: BrokerConnection
    on_frame: Callable[[], None]
    heard_at: float = field(default_factory=time.monotonic)
    beat: Beat | None = None
    progress: AskProgress | None = None
    frame: dict[str, Any] | None = None
    frame_at: float = 0
    alarms: frozenset[tuple[str, float]] | None = None
    _commands: int = 0
    _replies: dict[int, asyncio.Future[str | None]] = field(default_factory=dict)

    async def send(self, message: dict[str, Any]) -> None:
        await self._publish(encode(message))

    async def show(self, frame: dict[str, Any], body: bytes) -> None:
        self.frame, self.frame_at = frame, time.monotonic()
        await self._publish(body)
        self.on_frame()

    async def _publish(self, body: bytes) -> None:
        await self.link.publish(wire.down_topic(self.node_id), self.channel.seal(body))

    async def command(self, kind: str, **fields: object) -> None:
        """Return once the node has carried it out."""
        self._commands += 1
        number = self._commands
        reply = self._replies[number] = asyncio.get_running_loop().create_future()
        try:
            await self.send({"type": kind, "id": number, **fields})
            error = await asyncio.wait_for(reply, REPLY_TIMEOUT_S)
        except TimeoutError:
            error = "no answer; check its power and Wi-Fi"
        finally:
            del self._replies[number]
        if error:
            raise Unavailable(f"{self.node_id}: {error}")

    def take_reply(self, reply: NodeReply) -> None:
        if (waiting := self._replies.get(reply.id)) and not waiting.done():
            waiting.set_result(reply.error)

    def close(self) -> None:
        for waiting in self._replies.values():
            if not waiting.done():
                waiting.set_result("it went offline; check its power and Wi-Fi, and try again")
