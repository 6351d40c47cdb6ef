"""Whether the owner is at the desk: by node02's sensor while one is online, and else by the owner's own word."""

from collections.abc import Iterator

from host.replies.chat import Whereabouts
from host.store.catalogue import NODE_OFFLINE, NODE_ONLINE, NODE_PRESENCE, NODE_REMOVED, OWNER_DECLARED
from host.store.clock import STEPPED_SINCE
from host.store.event_types import Event, Payload
from host.store.sql import Reader, Tx

EVIDENCE = (OWNER_DECLARED, NODE_PRESENCE, NODE_ONLINE, NODE_OFFLINE, NODE_REMOVED)


def declare(tx: Tx, away: bool, who: str) -> None:
    if tx.value("SELECT away FROM whereabouts") != away:
        tx.run("INSERT OR REPLACE INTO whereabouts VALUES (1, ?, ?)", away, tx.now)
        tx.emit(OWNER_DECLARED.about("owner", {"away": away, "who": who}))


def said_here_since(reader: Reader, at: float) -> bool:
    return bool(reader.value("SELECT 1 FROM whereabouts WHERE NOT away AND since > ?", at))


def locate(reader: Reader, now: float, away_after_s: float) -> Whereabouts:
    """`leaving` is the time in which a sensor may merely have lost a person who sits still."""
    if reports := list(_sensor_reports(reader)):
        is_present, since, node = max(reports)
        if is_present:
            return Whereabouts(state="here", evidence=f"{node} saw you come", since=since, sensed=True)
        is_gone, evidence = now >= since + away_after_s, f"{node} lost sight of you"
        return Whereabouts(state="away" if is_gone else "leaving", evidence=evidence, since=since, sensed=True)
    if word := reader.one("SELECT away, since FROM whereabouts"):
        is_away, since = word["away"], word["since"]
        return Whereabouts(state="away" if is_away else "here", evidence="you said so", since=since, sensed=False)
    return Whereabouts(state="unknown", evidence="no sensor is online", since=None, sensed=False)


def _sensor_reports(reader: Reader) -> Iterator[tuple[bool, float, str]]:
    """Whether each sensor that is online senses a person, since when, and its node."""
    for node in reader.all("SELECT id FROM nodes WHERE kind = 'node02' AND state = 'online'"):
        last = reader.one(
            f"SELECT id, at + {STEPPED_SINCE} AS at, type, subject, data FROM events WHERE subject = ?"
            " AND type IN (?, ?) ORDER BY id DESC LIMIT 1",
            *(node["id"], NODE_PRESENCE, NODE_ONLINE),
        )
        if last and (present := _senses_a_person(Event.from_row(last))) is not None:
            yield present, last["at"], node["id"]


def _senses_a_person(event: Event[Payload]) -> bool | None:
    if NODE_ONLINE.matches(event):
        return event.data.get("presence")
    return event.data["present"] if NODE_PRESENCE.matches(event) else None
