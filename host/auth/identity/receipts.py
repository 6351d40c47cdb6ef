"""A signed statement of how a job ended, which anyone can check with nothing else at hand. No I/O and no clock."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from pydantic import BaseModel, ValidationError

from host.auth.identity import proofs
from host.base.errors import Invalid
from host.base.inputs import describe
from host.store.catalogue import JOB_ENDED

TYPE = "AndonReceipt"
VERSION = 1
# A receipt states some of a job's fields, has a digest of each text, and one digest of the rest. Stored receipts
# depend on these lists, so changing one takes a new VERSION.
STATED = ("id", "host", "agent", "state", "reason", "verified", "signer", "created_at", "ended_at")
TEXTS = ("prompt", "result")
DETAILS = (
    *("type", "detail", "routed", "why", "fallbacks", "priority", "cwd", "worktree", "timeout_s", "wait_for_quota"),
    *("gates", "expect", "gate_retries", "context", "entries", "skills", "goal", "parent", "depth", "door"),
    *("submitter", "permissions", "route", "untrusted", "cancelled_by", "result_truncated", "usage"),
)
ATTEMPT = (
    *("job", "number", "host", "agent", "driver", "session", "cause", "state", "reason", "detail", "started_at"),
    *("ended_at", "exit_code", "changed_files", "usage", "checks"),
)
# These are known only after the signing. A job with a field that is on none of the lists is refused.
UNSIGNED = ("callback", "abridged")
TASK = ("task_id", "status", "state", "reason", "agent")
Json = Mapping[str, Any]


class _Statement(BaseModel):
    id: str
    agent: str
    state: str
    reason: str | None
    verified: bool
    signer: str | None
    ended_at: float


@dataclass(frozen=True)
class Verification:
    did: str
    job: dict[str, Any]
    # Those of the prompt and the result that came with the receipt.
    texts_checked: list[str]
    # The job's fields that its receipt says nothing about.
    unsigned: list[str]


def issue(job: Json, key: Ed25519PrivateKey) -> dict[str, Any]:
    """`job` has ended, and is as the API shows it."""
    receipt = {"type": TYPE, "version": VERSION, "issuer": proofs.did_of(key), "job": _statement(job)}
    return proofs.sign(receipt, key, job["ended_at"])


def verify(document: Json, required_did: str | None = None) -> Verification:
    """Check a receipt, alone or in a job, a callback or an MCP task's result. Raises Invalid unless all is well."""
    if document.get("type") == JOB_ENDED and isinstance(document.get("data"), dict):
        document = document["data"]
    if "proof" in document:
        return Verification(*_open(document, required_did), [], [])
    if "signed_receipt" in document:
        did, signed = _open(document["signed_receipt"], required_did)
        _compare(_shown_by_task, document, signed)
        return Verification(did, signed, ["result"], sorted(document.keys() - {*TASK, "result", "signed_receipt"}))
    if "receipt" not in document:
        raise Invalid("it is neither a receipt nor a job; give what `gateway jobs show ID --json` prints")
    did, signed = _open(document["receipt"], required_did)
    if document.get("abridged"):
        raise Invalid("its texts were cut for a list; give what `gateway jobs show ID --json` prints")
    _compare(_statement, document, signed)
    added = document.keys() - {*STATED, *TEXTS, *DETAILS, *UNSIGNED, "attempts", "receipt"}
    added |= {f"attempts.{name}" for attempt in document["attempts"] for name in attempt if name not in ATTEMPT}
    if added:
        raise Invalid(f"its receipt does not cover the field {min(added)[:80]!r}; remove that, or upgrade Andon")
    return Verification(did, signed, [*TEXTS], [name for name in UNSIGNED if document.get(name)])


def _open(receipt: object, required_did: str | None) -> tuple[str, dict[str, Any]]:
    """Who signed it, and what they said of the job."""
    if not isinstance(receipt, dict):
        raise Invalid("the job has no receipt; it gets one when it ends")
    did = proofs.signer(receipt)
    if receipt.get("type") != TYPE or receipt.get("issuer") != did:
        raise Invalid(f"{did} signed it, but not as its receipt for a job")
    if receipt.get("version") != VERSION:
        raise Invalid("its receipt is of a version that this Andon does not know; upgrade Andon")
    if required_did not in (None, did):
        raise Invalid(f"it was signed by {did}, and not by {required_did}")
    try:
        _Statement.model_validate(receipt.get("job"), strict=True)
    except ValidationError as error:
        raise Invalid(f"{did} signed a receipt that is malformed: {describe(error.errors())}") from None
    return did, receipt["job"]


def _compare(read: Callable[[Json], Json], document: Json, signed: Json) -> None:
    try:
        shown = read(document)
    except (KeyError, TypeError, AttributeError, UnicodeError):
        raise Invalid("a field of the job is missing or of the wrong type; give the job whole and unchanged") from None
    # Compared as JSON, where 1 is not true.
    if changed := [name for name in shown if proofs.digest(shown[name]) != proofs.digest(signed.get(name))]:
        names = ", ".join(name.removesuffix("_sha256") for name in changed)
        raise Invalid(f"the job was changed after signing: its receipt has other {names}")


def _statement(job: Json) -> dict[str, Any]:
    texts = {f"{name}_sha256": _sha256(job[name]) for name in TEXTS}
    details = _pick(job, DETAILS) | {"attempts": [_pick(attempt, ATTEMPT) for attempt in job["attempts"]]}
    return _pick(job, STATED) | texts | {"details_sha256": proofs.digest(details)}


def _shown_by_task(task: Json) -> dict[str, Any]:
    # hexswarm's word is the one that a caller acts on, so it must agree with the state.
    state = task["state"] if (task["status"] == "completed") == (task["state"] == "done") else None
    return _pick(task, ("agent", "reason")) | {
        "id": task["task_id"],
        "state": state,
        "result_sha256": _sha256(task["result"]),
    }


def _sha256(text: str | None) -> str | None:
    return None if text is None else hashlib.sha256(text.encode()).hexdigest()


def _pick(record: Json, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: record[name] for name in names}
