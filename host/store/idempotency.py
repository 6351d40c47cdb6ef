"""Makes an operation safe to send twice: its Idempotency-Key commits together with its effect."""

import hashlib
from collections.abc import Callable

from pydantic import BaseModel

from host.base.errors import Conflict
from host.store.sql import Tx


def once(tx: Tx, key: str | None, operation: str, request: BaseModel, act: Callable[[], str]) -> str:
    """Act, unless this key has. Returns the id of what `act` made or changed, now or then."""
    if key is None:
        return act()
    digest = hashlib.sha256(f"{operation}\n{request.model_dump_json(exclude_defaults=True)}".encode()).hexdigest()
    if earlier := tx.one("SELECT digest, subject FROM keyed_requests WHERE key = ?", key):
        if earlier["digest"] != digest:
            raise Conflict("this Idempotency-Key was used for another request; send a new key")
        return str(earlier["subject"])
    subject = act()
    tx.insert("keyed_requests", {"key": key, "digest": digest, "subject": subject, "created_at": tx.now})
    return subject


def prune(tx: Tx, before: float) -> int:
    return tx.run("DELETE FROM keyed_requests WHERE created_at < ?", before)
