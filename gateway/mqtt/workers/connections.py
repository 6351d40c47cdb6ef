"""The gateway's end of each worker's line: who is on it, and which of its requests are under way."""

import asyncio
import logging
import secrets
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field

from starlette.types import ASGIApp

from gateway.mqtt.link import Dropped, Link
from gateway.workers import wire
from gateway.workers.exchange import Exchange
from gateway.workers.wire import Gap, Head, Talk
from host.errors import AndonError, Forbidden
from host.tokens import Tokens
from host.workers.service import Workers

MAX_OFFERED_TALKS = 8
LOOK_S = 2
log = logging.getLogger(__name__)


@dataclass
class Line:
    talk: Talk
    exchanges: dict[str, Exchange] = field(default_factory=dict)


class Switchboard:
    api: ASGIApp

    def __init__(self, workers: Workers, link: Link, tokens: Tokens) -> None:
        self._workers, self._link, self._tokens = workers, link, tokens
        self._lines: dict[str, Line] = {}
        # A talk replaces the one before only when it is first used, so a replayed `hello` cuts nobody off.
        self._offered: defaultdict[str, deque[str]] = defaultdict(lambda: deque(maxlen=MAX_OFFERED_TALKS))
        # Those that were online when the gateway stopped get the usual time to be heard.
        self._heard_at = {worker.name: time.monotonic() for worker in workers.all() if worker.state == "online"}
        self._playing: set[asyncio.Task[None]] = set()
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
            for task in self._playing:
                task.cancel()
            await asyncio.gather(*self._playing, return_exceptions=True)
            raise

    def hang_up(self, name: str) -> None:
        if line := self._lines.pop(name, None):
            for exchange in line.exchanges.values():
                exchange.abandon()

    async def _lose(self, name: str, evidence: str) -> None:
        self.hang_up(name)
        await self._workers.lose(name, evidence)
        if name not in self._lines:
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
            self.hang_up(name)
            self._lines[name] = Line(Talk(head["talk"], self._link, key, wire.topic(name, "down")))
        line = self._lines.get(name)
        if not line or line.talk.name != head["talk"]:
            return False
        try:
            line.talk.hear(head)
        except Gap:
            self.hang_up(name)
            return False
        self._heard_at[name] = time.monotonic()

        if head["kind"] == "request":
            if len(line.exchanges) > wire.MAX_EXCHANGES:  # the worker keeps below this
                self.hang_up(name)
                return False
            self._begin(name, line, head)
        if exchange := line.exchanges.get(head["id"]):
            if head["kind"] in ("request", "body"):
                exchange.feed(body, head["more"])
            elif head["kind"] == "read":
                exchange.credit(head["bytes"])
            elif head["kind"] == "abandon":
                line.exchanges.pop(head["id"]).abandon()
        return True

    def _begin(self, name: str, line: Line, head: Head) -> None:
        token = self._tokens.for_relayed(head["role"], name) if head["role"] in ("owner", "hooks", "worker") else None
        exchange = line.exchanges[head["id"]] = Exchange(head, token, line.talk.say)

        async def play() -> None:
            try:
                await exchange.play(self.api)
            except Exception:
                log.exception("a request from %s failed", name)
            finally:
                line.exchanges.pop(head["id"], None)

        self._playing.add(task := asyncio.create_task(play()))
        task.add_done_callback(self._playing.discard)
