"""Signing JSON as a did:key, by the W3C's cryptosuite `eddsa-jcs-2022`. No I/O and no clock."""

import hashlib
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import base58
import rfc8785
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from host.base.errors import Invalid

SUITE = {"type": "DataIntegrityProof", "cryptosuite": "eddsa-jcs-2022", "proofPurpose": "assertionMethod"}
DID_PREFIX = "did:key:z"
ED25519_CODEC = b"\xed\x01"
# The lengths also bound the work of decoding, which grows with their square.
_BASE58 = "[1-9A-HJ-NP-Za-km-z]"
_DID = re.compile(f"{DID_PREFIX}6Mk{_BASE58}{{44}}")
_SIGNATURE = re.compile(f"z{_BASE58}{{64,88}}")


def did_of(key: Ed25519PrivateKey) -> str:
    return DID_PREFIX + base58.b58encode(ED25519_CODEC + key.public_key().public_bytes_raw()).decode()


def public_key(did: str) -> Ed25519PublicKey:
    decoded = base58.b58decode(did.removeprefix(DID_PREFIX)) if _DID.fullmatch(did) else b""
    if not decoded.startswith(ED25519_CODEC):
        raise Invalid(f"{did[:80]!r} is no Ed25519 did:key; one starts with did:key:z6Mk and has 56 characters")
    return Ed25519PublicKey.from_public_bytes(decoded.removeprefix(ED25519_CODEC))


def digest(value: Any) -> str:
    """The SHA-256 of its canonical JSON (RFC 8785), which no reformatting changes."""
    try:
        return hashlib.sha256(rfc8785.dumps(value)).hexdigest()
    except (rfc8785.CanonicalizationError, UnicodeError, RecursionError):
        raise Invalid(
            "it has no canonical form; keep numbers finite and below 2**53, text valid Unicode and nesting shallow"
        ) from None


def sign(document: Mapping[str, Any], key: Ed25519PrivateKey, now: float) -> dict[str, Any]:
    did = did_of(key)
    created = datetime.fromtimestamp(now, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    options = SUITE | {"created": created, "verificationMethod": _method(did)}
    signature = key.sign(_signed_bytes(options, document))
    return {**document, "proof": options | {"proofValue": "z" + base58.b58encode(signature).decode()}}


def signer(signed: Mapping[str, Any]) -> str:
    """The did whose key signed exactly this. Raises Invalid if there is none."""
    document = dict(signed)
    proof = document.pop("proof", None)
    if not isinstance(proof, dict):
        raise Invalid("it has no `proof`, so nobody signed it")
    options = dict(proof)
    signature, method = str(options.pop("proofValue", "")), str(options.get("verificationMethod"))
    if any(options.get(name) != value for name, value in SUITE.items()):
        raise Invalid(f"its proof is of another kind; it must be {', '.join(SUITE.values())}")
    did = method.partition("#")[0]
    key = public_key(did)
    try:
        if method != _method(did) or not _SIGNATURE.fullmatch(signature):
            raise InvalidSignature
        key.verify(base58.b58decode(signature[1:]), _signed_bytes(options, document))
    except InvalidSignature:
        raise Invalid(f"its signature is wrong: it was changed after signing, or {did} never signed it") from None
    return did


def _method(did: str) -> str:
    return f"{did}#{did.removeprefix('did:key:')}"


def _signed_bytes(options: Mapping[str, Any], document: Mapping[str, Any]) -> bytes:
    return bytes.fromhex(digest(dict(options)) + digest(dict(document)))
