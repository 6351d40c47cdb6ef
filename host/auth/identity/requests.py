"""Requests that say who sent them. No I/O and no clock.

A signature grants nothing: a request still needs its token. Every door that takes jobs passes the fields that it
received to `check`, and puts what that returns into the job's `Submitter`.
"""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from pydantic import AwareDatetime, BaseModel, ValidationError

from host.auth.identity import proofs
from host.base.errors import Forbidden, Invalid
from host.base.inputs import Input, Name, describe

MAX_SKEW_S = 300


@dataclass(frozen=True)
class Signature:
    did: str
    # The signer's own idempotency key, so that a request which is sent again, by anyone, starts nothing more.
    nonce: str


class _Proof(BaseModel):
    created: AwareDatetime


class _Auth(Input):
    type: Literal["AndonRequest"]
    issuer: str
    nonce: Name
    request_sha256: str
    proof: _Proof


def sign(fields: Mapping[str, Any], key: Ed25519PrivateKey, now: float, nonce: str | None = None) -> dict[str, Any]:
    """The same fields, with an `auth` that covers them."""
    auth = {
        "type": "AndonRequest",
        "issuer": proofs.did_of(key),
        "nonce": nonce or secrets.token_hex(16),
        "request_sha256": _digest(fields),
    }
    return {**fields, "auth": proofs.sign(auth, key, now)}


def check(fields: Mapping[str, Any], now: float) -> Signature | None:
    """`fields` are as they were sent, with no default filled in. None if they have no `auth`."""
    if (sent := fields.get("auth")) is None:
        return None
    try:
        if not isinstance(sent, dict):
            raise Invalid("it is no object")
        did, auth = proofs.signer(sent), _Auth.model_validate(sent)
        if auth.issuer != did:
            raise Invalid(f"it was signed by {did}, which is not its `issuer`")
        if auth.request_sha256 != _digest(fields):
            raise Invalid("it was made for another request, or this one was changed after signing")
        if abs(now - auth.proof.created.timestamp()) > MAX_SKEW_S:
            raise Invalid(f"it was not signed within {MAX_SKEW_S} s of the gateway's time")
    except (Invalid, ValidationError) as error:
        cause = describe(error.errors()) if isinstance(error, ValidationError) else error
        raise Forbidden(f"auth: {cause}; sign the request with `gateway identity sign`, or send no `auth`") from None
    return Signature(did, auth.nonce)


def _digest(fields: Mapping[str, Any]) -> str:
    """Clients differ in whether they send a null, and it means the same as none."""
    return proofs.digest({name: value for name, value in fields.items() if name != "auth" and value is not None})
