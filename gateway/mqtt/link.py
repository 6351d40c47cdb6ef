"""A gateway's or a worker's one connection to the broker. It reconnects and subscribes again by itself."""

import asyncio
import logging
import secrets
import socket
import ssl
from collections import Counter
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import SplitResult

import aiomqtt
from paho.mqtt.subscribeoptions import SubscribeOptions

from host.base.backoff import Backoff
from host.base.errors import AndonError

STATUS_TOPIC = "andon/desk/gateway"
BACKOFF = Backoff(first_s=0.25, longest_s=2)
MAX_HANDLERS = 2000
NO_MATCHING_SUBSCRIBERS = 0x10
log = logging.getLogger(__name__)

Handler = Callable[[str, bytes], Coroutine[Any, Any, None]]


class Dropped(Exception):
    """A handler's refusal of a message. Its argument is the reason to count it under."""


@dataclass(frozen=True)
class Endpoint:
    host: str
    port: int
    username: str
    password: str = field(repr=False)
    tls: ssl.SSLContext | None = None

    @classmethod
    def at(cls, url: SplitResult, username: str, password: str, tls: ssl.SSLContext | None) -> Self:
        return cls(url.hostname or "", url.port or (8883 if tls else 1883), username, password, tls)

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


@dataclass(frozen=True)
class StatusTopic:
    """Where a connection says `online` and `offline`. With an `identifier`, a new connection ends the old one."""

    topic: str
    retain: bool
    identifier: str | None = None


GATEWAY = StatusTopic(STATUS_TOPIC, retain=True)


class BrokerClient(aiomqtt.Client):
    """Mends gaps and faults that aiomqtt's public interface has no way round, which is why its version is pinned.

    Before raising the pin, read its client.py against this class, and run tests/gateway/mqtt/test_link.py.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._reasons: dict[int, asyncio.Future[int]] = {}
        self._writing_now = False

    async def publish_at_once(self, topic: str, payload: bytes | str, retain: bool) -> None:
        """At QoS 0. aiomqtt's own way takes three turns of the loop, and is kept for a socket that is full."""
        if self._client.want_write():
            await self.publish(topic, payload, 0, retain)
            return
        self._writing_now = True
        try:
            self._client.publish(topic, payload, 0, retain)
            self._write()
        finally:
            self._writing_now = False
        self._watch_for_room(self._client.socket())

    async def publish_for_reason(self, topic: str, payload: str) -> int:
        """Publish at QoS 1, and return the reason code of the acknowledgement, which aiomqtt does not pass on."""
        message_id = self._client.publish(topic, payload, qos=1).mid
        self._reasons[message_id] = self._loop.create_future()
        reason = self._reasons[message_id]
        try:
            await asyncio.wait((reason, self._disconnected), timeout=self.timeout, return_when=asyncio.FIRST_COMPLETED)
        finally:
            del self._reasons[message_id]
        if not reason.done():
            raise aiomqtt.MqttError("the broker did not acknowledge")
        return reason.result()

    def _on_publish(self, client: Any, userdata: Any, mid: int, reason_code: Any, properties: Any) -> None:
        super()._on_publish(client, userdata, mid, reason_code, properties)
        if mid in self._reasons:
            self._reasons[mid].set_result(reason_code.value)

    def _on_disconnect(self, *arguments: Any, **options: Any) -> None:
        """aiomqtt's raises if the wait for the connection was cancelled, as by a shutdown while reconnecting."""
        if not self._connected.cancelled():
            super()._on_disconnect(*arguments, **options)

    def _on_socket_register_write(self, client: Any, userdata: Any, sock: Any) -> None:
        """aiomqtt notes the descriptor now and watches it later, when it may be closed, or another socket's."""
        if not self._writing_now:
            self._loop.call_soon_threadsafe(self._watch_for_room, sock)

    def _watch_for_room(self, sock: Any) -> None:
        if sock and sock.fileno() >= 0 and self._client.want_write():
            self._loop.add_writer(sock.fileno(), self._write)

    def _write(self) -> None:
        try:
            self._client.loop_write()
        except Exception as error:  # noqa: BLE001 - any failure ends the connection
            if not self._disconnected.done():
                self._disconnected.set_exception(error)


class BrokerConnection:
    def __init__(self, endpoint: Endpoint, presence: StatusTopic = GATEWAY) -> None:
        self.endpoint, self._presence = endpoint, presence
        self.connected = asyncio.Event()
        self.problem: str | None = "not connected yet"
        self.dropped: Counter[str] = Counter()
        self.on_connect: list[Callable[[], Coroutine[Any, Any, None]]] = []
        self.on_disconnect: list[Callable[[], Coroutine[Any, Any, None]]] = []
        self._handlers: dict[str, Handler] = {}
        self._client: BrokerClient | None = None
        self._handling: set[asyncio.Task[None]] = set()

    def subscribe(self, pattern: str, handler: Handler) -> None:
        """Call before `run`. Handlers begin in the order of their messages and then run side by side."""
        self._handlers[pattern] = handler

    async def publish(self, topic: str, payload: bytes | str, *, qos: int = 0, retain: bool = False) -> None:
        """Lost if the broker is away: whoever needs certainty waits for an answer from the other end."""
        if self._client:
            with suppress(aiomqtt.MqttError):
                if qos:
                    await self._client.publish(topic, payload, qos, retain)
                else:
                    await self._client.publish_at_once(topic, payload, retain)

    async def offer(self, topic: str, payload: str) -> bool:
        """Publish, and return False if the broker says that nobody subscribes. Not every broker tells."""
        if self._client:
            with suppress(aiomqtt.MqttError):
                return await self._client.publish_for_reason(topic, payload) != NO_MATCHING_SUBSCRIBERS
        return False

    async def run(self) -> None:
        pauses_s = BACKOFF.pauses_s()
        while True:
            try:
                await self._serve_connection()
            except aiomqtt.MqttError as error:
                problem = f"no connection to the broker at {self.endpoint}: {error}"
                if problem != self.problem:
                    log.warning("%s; trying again", problem)
                self.problem = problem
            if self.connected.is_set():
                self.connected.clear()
                pauses_s = BACKOFF.pauses_s()
                for callback in self.on_disconnect:
                    await callback()
            await asyncio.sleep(next(pauses_s))

    async def _serve_connection(self) -> None:
        client = BrokerClient(
            self.endpoint.host,
            self.endpoint.port,
            username=self.endpoint.username,
            password=self.endpoint.password,
            identifier=self._presence.identifier or f"andon-gateway-{secrets.token_hex(4)}",
            protocol=aiomqtt.ProtocolVersion.V5,
            keepalive=10,
            timeout=5,
            will=aiomqtt.Will(self._presence.topic, "offline", retain=self._presence.retain),
            tls_context=self.endpoint.tls,
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
        )
        client.pending_calls_threshold = MAX_HANDLERS
        async with client:
            try:
                # Without retainAsPublished a live message loses its retain flag, and could not be told apart.
                options = SubscribeOptions(qos=1, retainAsPublished=True)
                for pattern in self._handlers:
                    await client.subscribe(pattern, options=options)
                self._client, self.problem = client, None
                self.connected.set()
                await self.publish(self._presence.topic, "online", retain=self._presence.retain)
                for callback in self.on_connect:
                    await callback()
                async for message in client.messages:
                    self._dispatch(message)
            except asyncio.CancelledError:
                await self.publish(self._presence.topic, "offline", retain=self._presence.retain)
                raise
            finally:
                self._client = None
                await asyncio.gather(*self._handling, return_exceptions=True)

    def _dispatch(self, message: aiomqtt.Message) -> None:
        handler = next((handler for pattern, handler in self._handlers.items() if message.topic.matches(pattern)), None)
        if message.retain and message.topic.matches("andon/#"):
            self.dropped["retained"] += 1
        elif len(self._handling) >= MAX_HANDLERS:
            self.dropped["overload"] += 1
        elif handler:
            task = asyncio.create_task(self._handle(handler, message.topic.value, message.payload))
            self._handling.add(task)
            task.add_done_callback(self._handling.discard)

    async def _handle(self, handler: Handler, topic: str, payload: bytes) -> None:
        try:
            await handler(topic, payload)
        except Dropped as refusal:
            self.dropped[str(refusal)] += 1
        except AndonError as error:
            self.dropped["failed"] += 1
            log.warning("a message on %r failed: %s", topic, error)
        except Exception:
            self.dropped["failed"] += 1
            log.exception("a message on %r failed", topic)
