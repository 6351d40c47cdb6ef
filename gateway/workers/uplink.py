"""The worker's end of its connection: requests to the gateway's API, by way of the broker."""

import asyncio
import json
import logging
import secrets
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from gateway.client.connection import ERRORS
from gateway.mqtt.workers import wire
from gateway.mqtt.workers.login import WorkerLogin
from gateway.mqtt.workers.wire import Head, LostMessage, Talk
from gateway.system.stopping import cancel_all
from host.auth.tokens import Role
from host.base.errors import AndonError, Busy, Forbidden, Unavailable

RETRY_S = 1.0
JOIN_PATIENCE_S = 20
log = logging.getLogger(__name__)

Piece = tuple[Head, bytes]


@dataclass(frozen=True)
class RelayedRequest:
    method: str
    target: str
    # Without one, the request must bring a token of the gateway's.
    role: Role | None
    headers: Sequence[tuple[str, str]] = ()
    body: bytes = b""
    # A `CallingProcess`, under its name on the wire.
    witness: Head | None = None


@dataclass(frozen=True)
class RelayedReply:
    status: int
    headers: list[tuple[str, str]]
    body: AsyncIterator[bytes]


@dataclass
class _Connection:
    talk: Talk
    heard_at: float = field(default_factory=time.monotonic)
    replies: dict[str, asyncio.Queue[Piece]] = field(default_factory=dict)
    is_over: asyncio.Event = field(default_factory=asyncio.Event)


class Uplink:
    def __init__(self, login: WorkerLogin) -> None:
        self.login, self.link = login, login.link()
        self._up = wire.topic(login.name, "up")
        self._line: _Connection | None = None
        self._welcomes: dict[str, asyncio.Future[Head]] = {}
        self.link.subscribe(wire.topic(login.name, "down"), self._receive)
        self.link.on_disconnect.append(self._hang_up)

    @property
    def problem(self) -> str | None:
        if self._line:
            return None
        broker, name = self.link.endpoint, self.login.name
        if "Not authorized" in (self.link.problem or ""):
            return (
                f"the broker at {broker} refuses {name}: it was revoked, or its login is not installed;"
                " for a new invitation, stop the worker and run `gateway worker leave` and `gateway worker join`"
            )
        return self.link.problem or f"the gateway does not answer through {broker}: it is down, or has revoked {name}"

    async def join(self, own_key: str) -> None:
        """This uplink must have the invitation's key."""
        connecting = asyncio.create_task(self.link.run())
        try:
            async with asyncio.timeout(JOIN_PATIENCE_S):
                welcome = await self._greet({"kind": "join", "key": own_key})
        except TimeoutError:
            raise Unavailable(f"{self.problem}; check that, and run this again with the same invitation") from None
        finally:
            await cancel_all([connecting])
        if "error" in welcome:
            raise Forbidden(welcome["error"])

    async def run_talk(self, *loops: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Begin a talk, and run the loops for as long as it lasts."""
        welcome = await self._greet({"kind": "hello"})
        line = self._line = _Connection(Talk(welcome["talk"], self.link, self.login.key, self._up))
        log.info("talking to the gateway through %s", self.link.endpoint)
        tasks = [asyncio.create_task(loop()) for loop in loops]
        watching = asyncio.create_task(self._watch(line))
        try:
            ended, _ = await asyncio.wait([*tasks, watching], return_when=asyncio.FIRST_COMPLETED)
            if line.is_over.is_set():
                log.warning("lost the gateway; trying again")
            else:
                ended.pop().result()
        finally:
            await self._hang_up()
            for task in (*tasks, watching):
                task.cancel()
            await asyncio.gather(*tasks, watching, return_exceptions=True)

    async def call(self, method: str, target: str, body: bytes = b"", role: Role = "worker") -> bytes:
        request = RelayedRequest(method, target, role, [("content-type", "application/json")], body)
        async with self.open(request) as reply:
            content = b"".join([piece async for piece in reply.body])
        if reply.status >= 300:
            raise ERRORS.get(reply.status, AndonError)(json.loads(content)["detail"])
        return content

    @asynccontextmanager
    async def open(self, call: RelayedRequest) -> AsyncIterator[RelayedReply]:
        """A request is never sent again: where its reply is lost, only its caller knows whether that is safe."""
        if not (line := self._line):
            raise Unavailable(f"this worker is cut off: {self.problem}")
        if len(line.replies) >= wire.MAX_EXCHANGES:
            raise Busy(f"{wire.MAX_EXCHANGES} requests to the gateway are under way; let some end", retry_after_s=1)
        exchange = secrets.token_hex(8)
        line.replies[exchange] = replies = asyncio.Queue[Piece]()
        is_complete = False

        async def following() -> Piece:
            nonlocal is_complete
            head, piece = await replies.get()
            if head["kind"] != "reply":
                doubt = "" if call.method == "GET" else ", so this may or may not have taken effect"
                raise Unavailable(f"the gateway was lost before it had answered{doubt}")
            is_complete = not head["more"]
            return head, piece

        async def pieces(first: bytes) -> AsyncIterator[bytes]:
            yield first
            read = len(first)
            while not is_complete:
                if read >= wire.CHUNK_BYTES:
                    await line.talk.say({"kind": "read", "id": exchange, "bytes": read})
                    read = 0
                _, piece = await following()
                yield piece
                read += len(piece)

        try:
            head = {name: value for name, value in vars(call).items() if name != "body"} | {"kind": "request"}
            for piece, more in wire.chunks(call.body):
                await line.talk.say(head | {"id": exchange, "more": more}, piece)
                head = {"kind": "body"}
            opening, first = await following()
            yield RelayedReply(opening["status"], [(name, value) for name, value in opening["headers"]], pieces(first))
        finally:
            del line.replies[exchange]
            if not is_complete and not line.is_over.is_set():
                await line.talk.say({"kind": "abandon", "id": exchange})

    async def _greet(self, greeting: Head) -> Head:
        greeting_id = secrets.token_hex(8)
        welcome = self._welcomes[greeting_id] = asyncio.Future[Head]()
        try:
            while not welcome.done():
                await self.link.connected.wait()
                await self.link.publish(self._up, wire.seal(self.login.key, self._up, greeting | {"id": greeting_id}))
                await asyncio.wait([welcome], timeout=RETRY_S)
            return welcome.result()
        finally:
            del self._welcomes[greeting_id]

    async def _watch(self, line: _Connection) -> None:
        while not line.is_over.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(line.is_over.wait(), wire.BEAT_S)
            if time.monotonic() - line.heard_at > wire.SILENCE_S:
                await self._hang_up()

    async def _hang_up(self) -> None:
        line, self._line = self._line, None
        if line:
            line.is_over.set()
            for replies in line.replies.values():
                replies.put_nowait(({"kind": "broken"}, b""))

    async def _receive(self, topic: str, payload: bytes) -> None:
        _, head, body = wire.unseal([self.login.key], topic, payload)
        if head["kind"] == "welcome":
            if (welcome := self._welcomes.get(head["id"])) and not welcome.done():
                welcome.set_result(head)
        elif (line := self._line) and line.talk.name == head["talk"]:
            try:
                if head["kind"] == "lost":
                    raise LostMessage
                line.talk.hear(head)
            except LostMessage:
                await self._hang_up()
                return
            line.heard_at = time.monotonic()
            if replies := line.replies.get(head["id"]):
                replies.put_nowait((head, body))
