"""The rows of deliveries: what tells a repeat, and what a replay starts from."""

import json
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from host.base.errors import Conflict, Invalid, NotFound
from host.replies import reply_from
from host.replies import routes as replies
from host.routes.route import Delivery, Route
from host.store import clock
from host.store.sql import Page, PageRequest, Reader, Tx

MAX_ID_CHARS = 200
MAX_KEPT_CHARS = 256 * 1024
UNUSED_KEPT_S = 3 * 86400
# Far longer than a timestamp is accepted, in case the clock is set back.
TIMED_SIGNATURE_KEPT_S = 86400
# Reports over MQTT have ids too. No route can have this name.
NO_ROUTE = ""
# Payloads may be large, and are not read for a list.
LISTED = f"(SELECT {', '.join(replies.Delivery.__annotations__)} FROM deliveries)"


@dataclass(frozen=True)
class DeliveryResult:
    status: Literal["accepted", "repeat", "filtered"]
    route: str
    job: str | None = None


def check_id(delivery_id: str | None) -> None:
    if delivery_id is not None and not (0 < len(delivery_id) <= MAX_ID_CHARS and delivery_id.isprintable()):
        raise Invalid(f"id: a delivery's id is 1 to {MAX_ID_CHARS} printable characters")


def earlier(reader: Reader, route: str, delivery: Delivery) -> DeliveryResult | None:
    """One that did nothing has used up neither its id nor its signature."""
    row = None
    if delivery.id is not None:
        row = reader.one(
            "SELECT job FROM deliveries WHERE route = ? AND sender = ? AND delivery_id = ? AND status = 'accepted'",
            *(route, delivery.sender, delivery.id),
        )
    if not row and delivery.signature and delivery.replay_of is None:
        row = reader.one("SELECT job FROM used_signatures WHERE route = ? AND signature = ?", route, delivery.signature)
    return DeliveryResult("repeat", route, row["job"]) if row else None


def use_signature(tx: Tx, route: Route, delivery: Delivery, result: DeliveryResult) -> DeliveryResult:
    """Also for a repeat: a sender signs a resend anew, and whoever captured that could give it another id."""
    if delivery.signature:
        row = (route.name, delivery.signature, result.job, tx.now if route.settings.signature == "hmac" else None)
        tx.run("INSERT OR IGNORE INTO used_signatures VALUES (?, ?, ?, ?)", *row)
    return result


def to_row(route: str, delivery: Delivery, status: replies.DeliveryStatus, detail: str = "") -> dict[str, Any]:
    try:
        payload = json.dumps(delivery.payload, separators=(",", ":"))
    except RecursionError:
        payload = ""
    return {
        "route": route,
        "status": status,
        "detail": detail,
        "sender": delivery.sender,
        "delivery_id": delivery.id,
        "event": delivery.event,
        "replay_of": delivery.replay_of,
        "signature": delivery.signature,
        "payload": payload if 0 < len(payload) <= MAX_KEPT_CHARS else None,
    }


def insert(tx: Tx, row: dict[str, Any], job: str | None = None) -> int:
    return tx.insert("deliveries", row | {"job": job, "received_at": tx.now})


def page(reader: Reader, window: PageRequest, route: str | None = None) -> Page[replies.Delivery]:
    """Newest first."""
    where = ("route = ?", [route]) if route else ("+route != ?", [NO_ROUTE])
    return reader.page(partial(reply_from, replies.Delivery), LISTED, window, *where, order="id", newest_first=True)


def again(reader: Reader, number: int) -> tuple[str, Delivery]:
    """A kept delivery's route, and a copy of it that is no repeat."""
    row = reader.one("SELECT * FROM deliveries WHERE id = ? AND route != ?", number, NO_ROUTE)
    if not row:
        raise NotFound(f"there is no delivery {number}; `gateway routes deliveries` lists those that are kept")
    if row["payload"] is None:
        raise Conflict(
            f"the payload of delivery {number} was over {MAX_KEPT_CHARS // 1024} KiB and is not kept;"
            " pass a copy to `gateway routes test --run`"
        )
    payload = json.loads(row["payload"])
    return row["route"], Delivery(payload, None, row["sender"], row["event"], number, row["signature"])


def prune(tx: Tx, before: float) -> int:
    old = "received_at < ? OR (status != 'accepted' AND received_at < ?)"
    tx.run("DELETE FROM used_signatures WHERE used_at < ?", clock.older_than(tx, TIMED_SIGNATURE_KEPT_S))
    return tx.run(f"DELETE FROM deliveries WHERE {old}", before, clock.older_than(tx, UNUSED_KEPT_S))
