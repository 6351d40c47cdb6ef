"""Tells a job's submitter how it ended, at least once, whatever is killed."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import Any

from host.base.backoff import Backoff
from host.base.errors import Unavailable
from host.jobs import views
from host.jobs.records import Job
from host.replies.jobs import Callback
from host.store.catalogue import JOB_CALLED_BACK, JOB_ENDED, SESSION_CHANGED
from host.store.database import Store
from host.store.sql import Tx, new_id

# Together, the tries span a day and a half.
MAX_TRIES = 48
BACKOFF = Backoff(first_s=1, longest_s=3600)
MAX_AT_ONCE = 16
# Timers stand still while a laptop sleeps, so a long wait is taken in pieces.
MAX_NAP_S = 30

# Takes an address, the message's id and its body. Raises Unavailable unless the receiver accepted it.
Send = Callable[[str, str, str], Awaitable[None]]


def queue(tx: Tx, job: Job) -> None:
    """The body is fixed now, because a reply may open the job again before it is sent."""
    body = json.dumps({"type": JOB_ENDED, "data": views.public(tx, job) | {"callback": None}})
    row = {"id": f"msg_{new_id()}", "job": job.id, "url": job.callback_url, "body": body}
    tx.insert("callbacks", row | {"state": "pending", "tries": 0, "due_at": tx.now})


async def deliver_forever(store: Store, send: Send) -> None:
    """A slow receiver holds up nobody else's callback."""
    sending: set[str] = set()

    async def deliver(callback_id: str) -> None:
        [callback] = store.all("SELECT * FROM callbacks WHERE id = ?", callback_id)
        error = None
        try:
            await send(callback["url"], callback_id, callback["body"])
        except Unavailable as failure:
            error = str(failure)
        await store.write(lambda tx: _record(tx, callback, error))
        sending.discard(callback_id)

    async with asyncio.TaskGroup() as tasks:
        while not store.closing:
            last_event, nap_s = store.last_event, None
            queued = "SELECT id, due_at FROM callbacks WHERE due_at IS NOT NULL ORDER BY due_at LIMIT ?"
            for row in store.all(queued, MAX_AT_ONCE):
                left_s = row["due_at"] - store.clock()
                if left_s <= 0 and row["id"] not in sending:
                    sending.add(row["id"])
                    tasks.create_task(deliver(row["id"]))
                nap_s = min(nap_s or MAX_NAP_S, left_s if left_s > 0 else 1)
            await store.wait_past(last_event, nap_s, ignoring=(SESSION_CHANGED,))


def _record(tx: Tx, callback: dict[str, Any], error: str | None) -> None:
    tries = callback["tries"] + 1
    if error and tries < MAX_TRIES:
        due_at = tx.now + BACKOFF.pause_s(tries - 1)
        tx.update("callbacks", callback["id"], {"tries": tries, "error": error, "due_at": due_at})
        return
    outcome = Callback(state="failed" if error else "delivered", tries=tries, error=error)
    tx.update("callbacks", callback["id"], {**outcome, "due_at": None, "body": None})
    tx.emit(JOB_CALLED_BACK.about(callback["job"], {**outcome, "id": callback["job"]}))
