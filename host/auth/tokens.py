"""Who may do what. Only digests of created tokens are kept."""

import hashlib
import hmac
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from host.base.errors import Conflict, NotFound
from host.base.inputs import Input
from host.replies import reply_from
from host.replies.auth import Scope, Token, TokenFacts
from host.store.catalogue import TOKEN_CREATED, TOKEN_REVOKED
from host.store.database import Store
from host.store.sql import Page, PageRequest, Tx

# Who speaks on a worker: its owner, its hooks and tools, or the worker itself.
Role = Literal["owner", "hooks", "worker"]
RANK: dict[str, int] = {"read": 0, "agent": 1, "owner": 2}


class TokenRequest(Input):
    # The name is also an MQTT login and a level of a topic, and must not pass for a node's or the gateway's.
    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,39}$")]
    scope: Scope = "agent"


@dataclass(frozen=True)
class Caller:
    name: str
    scope: Scope
    # The worker that passed the request on, for a caller on that machine.
    worker: str | None = None

    def may(self, scope: Scope) -> bool:
        return RANK[self.scope] >= RANK[scope]


def digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


class Tokens:
    def __init__(self, store: Store, built_in: Mapping[str, Caller]) -> None:
        self._store = store
        self._built_in = {digest(token): caller for token, caller in built_in.items()}
        self._relaying = secrets.token_hex(24)

    def for_relayed(self, role: Role, worker: str) -> str:
        """A token for the requests that a worker passes on. It never leaves this process, and ends with the worker."""
        return f"{self._relaying}:{role}@{worker}"

    def identify(self, token: str) -> Caller | None:
        secret, _, name = token.partition(":")
        if name and hmac.compare_digest(digest(secret), digest(self._relaying)):
            return self.named(name)
        offered = digest(token)
        for known, caller in self._built_in.items():
            if hmac.compare_digest(offered, known):
                return caller
        for row in self._store.all("SELECT name, scope, digest FROM tokens"):
            if hmac.compare_digest(offered, row["digest"]):
                return Caller(row["name"], row["scope"])
        return None

    def named(self, name: str) -> Caller | None:
        role, _, worker = name.partition("@")
        if worker:
            granted = self._store.value("SELECT scope FROM workers WHERE name = ?", worker)
            return Caller(name, granted if role == "owner" else "agent", worker) if granted else None
        scope = self._store.value("SELECT scope FROM tokens WHERE name = ?", name)
        return Caller(name, scope) if scope else next((c for c in self._built_in.values() if c.name == name), None)

    def list(self, window: PageRequest) -> Page[Token]:
        return self._store.page(lambda row: reply_from(Token, row), "tokens", window)

    def mqtt_logins(self) -> dict[str, str]:
        return {row["name"]: row["mqtt_hash"] for row in self._store.all("SELECT * FROM tokens")}

    async def create(self, request: TokenRequest, token: str, mqtt_hash: str) -> None:
        reserved = {"gateway", *(caller.name for caller in self._built_in.values())}
        if request.name in reserved or request.name.startswith("node0"):
            raise Conflict(f"the name {request.name!r} is reserved; choose another")

        def insert(tx: Tx) -> None:
            if tx.one("SELECT 1 FROM tokens WHERE name = ?", request.name):
                raise Conflict(f"a token named {request.name!r} exists; revoke it first, or choose another name")
            secret = {"digest": digest(token), "mqtt_hash": mqtt_hash}
            tx.insert("tokens", request.model_dump() | secret | {"created_at": tx.now})
            tx.emit(TOKEN_CREATED.about(request.name, reply_from(TokenFacts, request)))

        await self._store.write(insert)

    async def revoke(self, name: str) -> None:
        def delete(tx: Tx) -> None:
            if not tx.run("DELETE FROM tokens WHERE name = ?", name):
                raise NotFound(f"there is no token named {name[:40]!r}; `gateway token list` shows them")
            tx.emit(TOKEN_REVOKED.about(name, {"name": name}))

        await self._store.write(delete)
