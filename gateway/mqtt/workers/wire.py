"""The messages between a worker and its gateway, sealed so that the broker can neither read nor forge one.

A worker's `hello` is answered with the name of a new talk. Within it each end numbers its messages, so a repeat is
dropped and a loss is noticed at once. A loss ends the talk, and every request that was under way in it.
"""

import json
import os
from dataclasses import dataclass
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from gateway.mqtt.link import BrokerConnection, Dropped

VERSION = b"1"
NONCE_BYTES = 12
CHUNK_BYTES = 128 * 1024
# How far a reply may run ahead of its reader.
WINDOW_BYTES = 4 * CHUNK_BYTES
MAX_EXCHANGES = 500
BEAT_S = 3
SILENCE_S = 15

Head = dict[str, Any]


def topic(worker: str, leaf: str) -> str:
    return f"andon/workers/{worker}/{leaf}"


def seal(key: str, on_topic: str, head: Head, body: bytes = b"") -> bytes:
    nonce, plain = os.urandom(NONCE_BYTES), json.dumps(head).encode() + b"\n" + body
    return VERSION + nonce + ChaCha20Poly1305(bytes.fromhex(key)).encrypt(nonce, plain, on_topic.encode())


def unseal(keys: list[str], on_topic: str, payload: bytes) -> tuple[str, Head, bytes]:
    """Return the key that opened it, with its head and body."""
    if not payload.startswith(VERSION) or len(payload) <= 1 + NONCE_BYTES:
        raise Dropped("malformed")
    nonce, sealed = payload[1 : 1 + NONCE_BYTES], payload[1 + NONCE_BYTES :]
    for key in keys:
        try:
            plain = ChaCha20Poly1305(bytes.fromhex(key)).decrypt(nonce, sealed, on_topic.encode())
        except InvalidTag:
            continue
        head, _, body = plain.partition(b"\n")
        return key, json.loads(head), body
    raise Dropped("bad seal")


def chunks(body: bytes) -> list[tuple[bytes, bool]]:
    """Each piece, and whether more follow. There is at least one."""
    starts = range(0, len(body) or 1, CHUNK_BYTES)
    return [(body[start : start + CHUNK_BYTES], start != starts[-1]) for start in starts]


class LostMessage(Exception):
    """A message of this talk was lost."""


@dataclass
class Talk:
    name: str
    link: BrokerConnection
    key: str
    topic: str
    sent: int = 0
    heard: int = 0

    async def say(self, head: Head, body: bytes = b"") -> None:
        self.sent += 1  # nothing may wait between this and the publishing, or two numbers could swap
        await self.link.publish(
            self.topic, seal(self.key, self.topic, head | {"talk": self.name, "n": self.sent}, body)
        )

    def hear(self, head: Head) -> None:
        if head["n"] <= self.heard:
            raise Dropped("replayed")
        if head["n"] != self.heard + 1:
            raise LostMessage
        self.heard += 1
