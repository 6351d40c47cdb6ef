"""Whether the owner is at the desk: by node02's sensor while one is online, and else by the owner's own word."""

import json
from dataclasses import dataclass
from typing import Literal

from host.clock import STEPPED_SINCE
from host.store.sql import Reader, Tx

DECLARED = "owner.declared"
EVIDENCE = (DECLARED, "node.presence", "node.online", "node.offline", "node.removed")


@dataclass(frozen=True)
class Whereabouts:
    """`leaving` is the time in which a sensor may merely have lost a person who sits still."""

    state: Literal["here", "leaving", "away", "unknown"]
    evidence: str
    since: float | None = None
    sensed: bool = False


@dataclass(frozen=True)
class Sighting:
    node: str
    present: bool
    since: float


def declare(tx: Tx, away: bool, who: str) -> None:
    if tx.value("SELECT away FROM whereabouts") != away:
        tx.run("INSERT OR REPLACE INTO whereabouts VALUES (1, ?, ?)", away, tx.now)
        tx.emit(DECLARED, "owner", {"away": away, "who": who})


def locate(reader: Reader, now: float, away_after_s: float) -> Whereabouts:
    if sightings := _sightings(reader):
        last = max(sightings, key=lambda sighting: (sighting.present, sighting.since))
        if last.present:
            return Whereabouts("here", f"{last.node} saw you come", last.since, sensed=True)
        is_gone = now >= last.since + away_after_s
        return Whereabouts("away" if is_gone else "leaving", f"{last.node} lost sight of you", last.since, sensed=True)
    if word := reader.one("SELECT away, since FROM whereabouts"):
        return Whereabouts("away" if word["away"] else "here", "you said so", word["since"])
    return Whereabouts("unknown", "no sensor is online")


def _sightings(reader: Reader) -> list[Sighting]:
    sightings = []
    for node in reader.all("SELECT id FROM nodes WHERE kind = 'node02' AND state = 'online'"):
        last = reader.one(
            f"SELECT at + {STEPPED_SINCE} AS at, data FROM events WHERE subject = ?"
            " AND type IN ('node.presence', 'node.online') ORDER BY id DESC LIMIT 1",
            node["id"],
        )
        facts = json.loads(last["data"]) if last else {}
        if last and (present := facts.get("present", facts.get("presence"))) is not None:
            sightings.append(Sighting(node["id"], present, last["at"]))
    return sightings
