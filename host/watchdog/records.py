"""Incidents in state.db, where the gateway keeps a copy of the watchdog's files."""

import json
from collections.abc import Collection
from typing import Any

from host.base.errors import NotFound
from host.desk import notices
from host.replies import incidents as replies
from host.replies import reply_from
from host.store.catalogue import INCIDENT_OPENED, INCIDENT_RESOLVED, INCIDENT_SEEN, INCIDENT_UPDATED
from host.store.payloads import IncidentChange
from host.store.sql import Page, PageRequest, Reader, Tx
from host.watchdog.incident import NEWS, Incident


def take(tx: Tx, incident: Incident, channels: Collection[str] = ()) -> None:
    """Bring the copy up to date, and tell what is new. Taking the same file again changes nothing."""
    row = tx.one("SELECT * FROM incidents WHERE number = ? AND id = ?", incident.number, incident.id)
    known, record = row["entries"] if row else 0, incident.model_dump_json()
    if row and row["record"] == record:
        return
    seen_at = row["seen_at"] if row and not incident.entries("worsened", start=known) else None
    tx.run(
        "INSERT OR REPLACE INTO incidents VALUES (?, ?, ?, ?, ?, ?)",
        *(incident.number, incident.id, incident.state, len(incident.timeline), seen_at, record),
    )
    facts = reply_from(IncidentChange, incident)
    if not row:
        tx.emit(INCIDENT_OPENED.about(incident.number, facts))
    if incident.state == "resolved" and not (row and row["state"] == "resolved"):
        tx.emit(INCIDENT_RESOLVED.about(incident.number, facts))
    elif row and len(incident.timeline) > known:
        tx.emit(INCIDENT_UPDATED.about(incident.number, {**facts, "text": incident.timeline[-1]["text"]}))
    heard = max(known, min((incident.told.get(channel, 0) for channel in channels), default=0))
    if incident.entries(*NEWS, start=heard):
        notices.post(tx, incident.message(heard))


def keep_only(tx: Tx, numbers: Collection[int]) -> None:
    """A copy goes when its file does, and no sooner, or the file would be news again."""
    tx.run("DELETE FROM incidents WHERE number NOT IN (SELECT value FROM json_each(?))", json.dumps([*numbers]))


def mark_seen(tx: Tx, number: int, who: str) -> replies.Incident:
    if tx.run("UPDATE incidents SET seen_at = ? WHERE number = ? AND seen_at IS NULL", tx.now, number):
        tx.emit(INCIDENT_SEEN.about(number, {"number": number, "who": who}))
    return by_number(tx, number)


def by_number(reader: Reader, number: int) -> replies.Incident:
    if row := reader.one("SELECT * FROM incidents WHERE number = ?", number):
        return _public(row)
    raise NotFound(f"there is no incident {number}; `gateway incidents` lists them")


def page(reader: Reader, window: PageRequest, state: replies.IncidentState | None = None) -> Page[replies.Incident]:
    """Newest first, and without the evidence."""
    return reader.page(
        lambda row: _public(row, with_evidence=False),
        *("incidents", window, "state = coalesce(?, state)", [state]),
        order="number",
        newest_first=True,
    )


def unseen(reader: Reader) -> frozenset[int]:
    """The numbers of the open incidents that nobody has marked as seen."""
    rows = reader.all("SELECT number FROM incidents WHERE state = 'open' AND seen_at IS NULL")
    return frozenset(row["number"] for row in rows)


def entries_taken(reader: Reader, incident: Incident) -> int:
    """How much of its timeline the gateway has, and so passes on to chat."""
    taken = reader.value("SELECT entries FROM incidents WHERE number = ? AND id = ?", incident.number, incident.id)
    return int(taken or 0)


def _public(row: dict[str, Any], *, with_evidence: bool = True) -> replies.Incident:
    incident = Incident.model_validate_json(row["record"])
    return {**incident.public(with_evidence=with_evidence), "seen_at": row["seen_at"]}
