"""The four ways in which a webhook's sender proves itself. A route accepts only the one that it names."""

import hashlib
import hmac
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from host.routes.settings import Signature, is_standard_secret

TOLERANCE_S = 300
Headers = Mapping[str, str]


@dataclass(frozen=True)
class Scheme:
    """`needs` tells a refused sender what to send. Of `id_headers`, the first that is present counts."""

    verify: Callable[[str, Headers, bytes], bool]
    needs: str
    id_headers: tuple[str, ...]
    event_header: str = ""
    # Holds a signature that does not cover the id, so that a captured request could come again under another.
    reusable_header: str = ""

    def signature_in(self, headers: Headers) -> bytes | None:
        """A digest, so that nobody who reads state.db can send the request."""
        signature = headers.get(self.reusable_header)
        return hashlib.sha256(signature.encode("latin-1")).digest()[:16] if signature else None


def _matches(offered: str, expected: bytes) -> bool:
    return hmac.compare_digest(offered.encode("latin-1"), expected)


def _hex_digest(secret: str, message: bytes) -> bytes:
    # `hmac.digest` would give up the GIL, and then wait to get it back from the writer.
    return hmac.new(os.fsencode(secret), message, "sha256").hexdigest().encode()


def _github(secret: str, headers: Headers, body: bytes) -> bool:
    return _matches(headers.get("x-hub-signature-256", ""), b"sha256=" + _hex_digest(secret, body))


def _gitlab(secret: str, headers: Headers, body: bytes) -> bool:
    """The secret is either GitLab's secret token, which it sends, or its signing token."""
    if _matches(headers.get("x-gitlab-token", ""), os.fsencode(secret)):
        return True
    is_signed = "x-gitlab-event" in headers and bool(headers.get("webhook-id"))
    return is_signed and secret.startswith("whsec_") and is_standard_secret(secret) and _standard(secret, headers, body)


def _standard(secret: str, headers: Headers, body: bytes) -> bool:
    from standardwebhooks import Webhook, WebhookVerificationError

    # Svix signs in the same way, under names of its own. The id that is checked must be the one that tells a repeat.
    prefix = "webhook" if headers.get("webhook-id") else "svix"
    signed = {f"webhook-{part}": headers.get(f"{prefix}-{part}", "") for part in ("id", "timestamp", "signature")}
    try:
        Webhook(secret).verify(body, signed, json_parse=False)
    except WebhookVerificationError:
        return False
    return True


def answer_challenge(secret: str, challenge: str) -> str:
    """Standard Webhooks' check of an endpoint. The answer has a key of its own, so anybody may ask for it."""
    from standardwebhooks import Webhook

    return Webhook(secret).endpoint_verification_response(challenge)


def _timestamped(secret: str, headers: Headers, body: bytes) -> bool:
    timestamp = headers.get("x-webhook-timestamp", "")
    if not (timestamp.isdecimal() and len(timestamp) <= 12 and abs(time.time() - int(timestamp)) <= TOLERANCE_S):
        return False
    return _matches(headers.get("x-webhook-signature-v2", ""), _hex_digest(secret, f"{timestamp}.".encode() + body))


SCHEMES: dict[Signature, Scheme] = {
    "github": Scheme(
        _github,
        "X-Hub-Signature-256: sha256=HEX, the HMAC of the body",
        ("x-github-delivery",),
        "x-github-event",
        reusable_header="x-hub-signature-256",
    ),
    "gitlab": Scheme(
        _gitlab,
        "the secret in X-Gitlab-Token, or GitLab's webhook-signature, with its signing token as the route's secret",
        # Only the first is signed.
        ("webhook-id", "idempotency-key", "x-gitlab-event-uuid"),
        "x-gitlab-event",
    ),
    "standard": Scheme(
        _standard,
        "webhook-id, webhook-signature and a webhook-timestamp within 5 minutes",
        ("webhook-id", "svix-id"),
        "x-gitlab-event",
    ),
    "hmac": Scheme(
        _timestamped,
        "X-Webhook-Timestamp within 5 minutes, and X-Webhook-Signature-V2, the hex HMAC of TIMESTAMP.BODY",
        ("x-request-id",),
        reusable_header="x-webhook-signature-v2",
    ),
}
