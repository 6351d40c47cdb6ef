"""The gateway's end of its workers' connections: who is connected, and which of their requests are under way."""

import asyncio
import logging
import secrets
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field

from starlette.types import ASGIApp

from gateway.mqtt.link import BrokerConnection, Dropped
from gateway.mqtt.workers import wire
from gateway.mqtt.workers.forwarded import ForwardedRequest
from gateway.mqtt.workers.wire import Head, LostMessage, Talk
from gateway.system.stopping import cancel_all
from host.auth.tokens import Tokens
from host.base.errors import AndonError, Forbidden
from host.workers.service import Workers

MAX_OFFERED_TALKS = 8
LOOK_S = 2
log = logging.getLogger(__name__)


@dataclass
class WorkerConnection:
    talk: Talk
    requests: dict[str, ForwardedRequest] = field(default_factory=dict)


class WorkerConnections:
    api: ASGIApp

    def __init__(self, workers: Workers, link: BrokerConnection, tokens: Tokens) -> None:
        self._workers, self._link, self._tokens = workers, link, tokens
        self._connections: dict[str, WorkerConnection] = {}
        # A talk replaces the one before only when it is first used, so a replayed `hello` cuts nobody off.
        self._offered: defaultdict[str, deque[str]] = defaultdict(lambda: deque(maxlen=MAX_OFFERED_TALKS))
        # Those that were online when the gateway stopped get the usual time to be heard.
        self._heard_at = {worker.name: time.monotonic() for worker in workers.all() if worker.state == "online"}
        self._running: set[asyncio.Task[None]] = set()
        link.subscribe(wire.topic("+", "up"), self._receive)
        link.subscribe(wire.topic("+", "status"), self._note_status)

    async def run(self) -> None:
        try:
            while True:
                await asyncio.sleep(LOOK_S)
                for name in [*self._heard_at]:
                    if time.monotonic() - self._heard_at.get(name, float("inf")) > wire.SILENCE_S:
                        await self._lose(name, f"no word from {name} for {wire.SILENCE_S} s")
        except asyncio.CancelledError:
            await cancel_all([*self._running])
            raise

    def disconnect(self, name: str) -> None:
        if connection := self._connections.pop(name, None):
            for request in connection.requests.values():
                request.abandon()

    async def _lose(self, name: str, evidence: str) -> None:
        self.disconnect(name)
        await self._workers.lose(name, evidence)
        if name not in self._connections:
            self._heard_at.pop(name, None)

    async def _note_status(self, topic: str, payload: bytes) -> None:
        """A will cannot be sealed for a talk that has yet to begin. A forged one costs a new talk, and no more."""
        name = topic.split("/")[2]
        if payload == b"offline" and name in self._heard_at:
            await self._lose(name, f"{name} has left the broker")

    async def _receive(self, topic: str, payload: bytes) -> None:
        name = topic.split("/")[2]
        if not (keys := self._workers.keys_of(name)):
            raise Dropped("unknown worker")
        key, head, body = wire.unseal(keys, topic, payload)
        down = wire.topic(name, "down")
        if head["kind"] == "join":
            answer = await self._join(name, head)
        elif key == keys[-1]:
            raise Dropped("bad seal")  # an invitation is good for joining alone
        elif head["kind"] == "hello":
            self._offered[name].append(talk := secrets.token_hex(8))
            answer = {"kind": "welcome", "id": head["id"], "talk": talk}
        elif self._hear(name, key, head, body):
            return
        else:
            answer = {"kind": "lost", "talk": head["talk"]}
        await self._link.publish(down, wire.seal(key, down, answer))

    async def _join(self, name: str, head: Head) -> Head:
        try:
            if len(bytes.fromhex(head["key"])) != 32:
                raise Forbidden("its key is not of 32 bytes; upgrade Andon there")
            await self._workers.join(name, head["key"])
        except AndonError as error:
            return {"kind": "welcome", "id": head["id"], "error": str(error)}
        return {"kind": "welcome", "id": head["id"]}

    def _hear(self, name: str, key: str, head: Head, body: bytes) -> bool:
        """Return whether the talk goes on."""
        if head["talk"] in self._offered[name]:
            self._offered[name].remove(head["talk"])
            self.disconnect(name)
            self._connections[name] = WorkerConnection(Talk(head["talk"], self._link, key, wire.topic(name, "down")))
        connection = self._connections.get(name)
        if not connection or connection.talk.name != head["talk"]:
            return False
        try:
            connection.talk.hear(head)
        except LostMessage:
            self.disconnect(name)
            return False
        self._heard_at[name] = time.monotonic()

        if head["kind"] == "request":
            if len(connection.requests) > wire.MAX_EXCHANGES:  # the worker keeps below this
                self.disconnect(name)
                return False
            self._begin(name, connection, head)
        if request := connection.requests.get(head["id"]):
            if head["kind"] in ("request", "body"):
                request.feed(body, head["more"])
            elif head["kind"] == "read":
                request.credit(head["bytes"])
            elif head["kind"] == "abandon":
                connection.requests.pop(head["id"]).abandon()
        return True

    def _begin(self, name: str, connection: WorkerConnection, head: Head) -> None:
        token = self._tokens.for_relayed(head["role"], name) if head["role"] in ("owner", "hooks", "worker") else None
        request = connection.requests[head["id"]] = ForwardedRequest(head, token, connection.talk.say)

        async def run_request() -> None:
            try:
                await request.run(self.api)
            except Exception:
                log.exception("a request from %s failed", name)
            finally:
                connection.requests.pop(head["id"], None)

        self._running.add(task := asyncio.create_task(run_request()))
        task.add_done_callback(self._running.discard)
