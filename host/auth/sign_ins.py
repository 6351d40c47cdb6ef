"""Browsers that are signed in. Each acts for the token that asked for its link, and for no longer than that lasts."""

import hmac
import secrets
from dataclasses import dataclass

from host.auth.tokens import Caller, Tokens
from host.base.errors import Forbidden
from host.store.catalogue import BROWSER_SIGNED_IN, BROWSER_SIGNED_OUT
from host.store.clock import stopwatch_s
from host.store.database import Store
from host.store.sql import Tx

CODE_LIFETIME_S = 300
MAX_CODES = 100
MAX_SIGN_INS = 100


@dataclass(frozen=True)
class SignInProof:
    """Two secrets that open nothing apart, since a browser sends a cookie to every port of a host."""

    cookie: str
    secret: str


@dataclass(frozen=True)
class _Offer:
    name: str
    grantor: str
    made_at: float


class SignIns:
    """Only digests are kept. They are keyed by the owner's token, so replacing that signs every browser out."""

    def __init__(self, store: Store, tokens: Tokens, owner_token: str) -> None:
        self._store, self._tokens, self._key = store, tokens, owner_token.encode()
        self._offers: dict[str, _Offer] = {}

    def offer(self, caller: Caller) -> str:
        """A code that signs one browser in."""
        if len(self._offers) >= MAX_CODES:
            del self._offers[next(iter(self._offers))]
        code = secrets.token_urlsafe(18)
        self._offers[self._digest(code)] = _Offer(caller.name, self._grantor(caller), stopwatch_s(self._store))
        return code

    async def redeem(self, code: str, lifetime_s: float) -> SignInProof:
        offer = self._offers.pop(self._digest(code), None)
        is_fresh = offer and stopwatch_s(self._store) < offer.made_at + CODE_LIFETIME_S
        if not (offer and is_fresh and self._caller(offer.name, offer.grantor)):
            raise Forbidden("this link was used already, or has expired; run `gateway open` for a new one")
        proof = SignInProof(secrets.token_urlsafe(24), secrets.token_urlsafe(24))
        row = {"digest": self._digest(proof.cookie, proof.secret), "name": offer.name, "grantor": offer.grantor}

        def insert(tx: Tx) -> None:
            tx.insert("sign_ins", row | {"created_at": tx.now, "expires_at": tx.now + lifetime_s})
            tx.run(
                "DELETE FROM sign_ins WHERE rowid NOT IN"
                " (SELECT rowid FROM sign_ins WHERE expires_at > ? ORDER BY rowid DESC LIMIT ?)",
                tx.now,
                MAX_SIGN_INS,
            )
            tx.emit(BROWSER_SIGNED_IN.about(offer.name, {"name": offer.name}))

        await self._store.write(insert)
        return proof

    def identify(self, proof: SignInProof) -> Caller | None:
        digest = self._digest(proof.cookie, proof.secret)
        row = self._store.one("SELECT * FROM sign_ins WHERE digest = ? AND expires_at > ?", digest, self._store.clock())
        return self._caller(row["name"], row["grantor"]) if row else None

    async def end(self, proof: SignInProof) -> int:
        return await self._delete("digest = ?", self._digest(proof.cookie, proof.secret))

    async def end_all(self) -> int:
        self._offers.clear()
        return await self._delete("expires_at > ?", self._store.clock())

    async def _delete(self, where: str, value: object) -> int:
        def delete(tx: Tx) -> int:
            if count := tx.run(f"DELETE FROM sign_ins WHERE {where}", value):
                tx.emit(BROWSER_SIGNED_OUT.about("browsers", {"count": count}))
            return count

        return await self._store.write(delete)

    def _caller(self, name: str, grantor: str) -> Caller | None:
        caller = self._tokens.named(name)
        return caller if caller and self._grantor(caller) == grantor else None

    def _grantor(self, caller: Caller) -> str:
        """Tells a token or a worker from a revoked one of the same name, from which it inherits nothing."""
        token = self._store.value("SELECT digest FROM tokens WHERE name = ?", caller.name)
        invitation = self._store.value("SELECT invitation_key FROM workers WHERE name = ?", caller.worker)
        return self._digest(token or invitation or "")

    def _digest(self, *parts: str) -> str:
        return hmac.digest(self._key, ascii(parts).encode(), "sha256").hex()
