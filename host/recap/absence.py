"""When the owner left: by their word or a sensor, or else by a pause in what they did at the desk."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from host.base.marker import MARKER
from host.desk.sessions.turns import TAG_CHARS, is_a_persons
from host.recap.history import first_event_at
from host.store.catalogue import NODE_OFFLINE, NODE_ONLINE, NODE_PRESENCE, OWNER_DECLARED, SESSION_CHANGED
from host.store.clock import STEPPED_SINCE
from host.store.database import Store
from host.store.sql import Reader

# A sensor loses a person who sits still, and sees one who walks past. So less than this is no absence, nor a stay.
LEAST_S = 5 * 60
# An absence that ended longer ago than this is not the one that is meant.
REMEMBERED_S = 12 * 3600
LEAST_PAUSE_S = 30 * 60
DEFAULT_S = 24 * 3600
MAX_READ = 2000
DESK_DOORS = "('cli', 'web', 'api', 'node')"
# A session's turns also hold prompts from a phone, from a script, from its CLI and from Andon.
ACTIONS = f"""
    SELECT at, substr(text, 1, {TAG_CHARS}) FROM session_turns AS turn JOIN sessions ON sessions.id = session_id
    WHERE role = 'user' AND terminal != '' AND instr(text, '{MARKER}') != 1
    AND NOT EXISTS (
        SELECT 1 FROM prompts WHERE session_id = turn.session_id AND door NOT IN {DESK_DOORS}
        AND turn.at BETWEEN sent_at - 1 AND sent_at + 60
    )
    UNION ALL SELECT closed_at, '' FROM (SELECT closed_at, door FROM main.asks ORDER BY rowid DESC LIMIT ?1)
    WHERE door IN {DESK_DOORS}
    ORDER BY 1 DESC LIMIT ?1
"""
# Prompts are erased after a while, and then the log still has the start of the last turn before that.
LAST_TURN_BEFORE = f"""
    SELECT json_extract(data, '$.since') + {STEPPED_SINCE} FROM events
    WHERE id < ?1 AND id >= ?1 - ?2 AND type = '{SESSION_CHANGED}' AND json_extract(data, '$.state') = 'working'
        AND json_extract(data, '$.terminal') != '' AND json_extract(data, '$.job') ISNULL
    ORDER BY id DESC LIMIT 1
"""


class Absence(NamedTuple):
    start: float
    end: float
    why: str


def left_at(reader: Store, now: float, away_after_s: float, texts_kept_s: float) -> tuple[float, str]:
    """The time, and what it is in words that can follow it."""
    sensed = _sensed(reader, now, max(away_after_s, LEAST_S))
    known = [each for each in (*sensed[-1:], *_declared(reader, sensed)) if each.end > now - REMEMBERED_S]
    if known:
        latest = max(known)
        start, _, why = min(each for each in known if each.end >= latest.start)
        return start, why
    actions = [(at,) for at, start in reader.tuples(ACTIONS, MAX_READ) if is_a_persons(start)]
    if texts_kept_s:
        actions += reader.tuples(LAST_TURN_BEFORE, first_event_at(reader, now - texts_kept_s), MAX_READ)
    for later, earlier in pairwise([now, *sorted((at for (at,) in actions), reverse=True)]):
        if later - earlier >= LEAST_PAUSE_S:
            return earlier, "your last prompt or answer at the desk" + ("" if later == now else " before a break")
    return now - DEFAULT_S, "as nothing tells when you left"


def _declared(reader: Reader, sensed: list[Absence]) -> Iterator[Absence]:
    """The last one. It also ends when a sensor sees the owner come."""
    words = _newest(reader, "owner", "json_extract(data, '$.away')", OWNER_DECLARED)[-2:]
    for (start, is_away), (end, _) in pairwise([*words, (math.inf, None)]):
        if is_away:
            returns = [each.end for each in sensed if each.end > start]
            yield Absence(start, min([end, *returns]), "when you said that you were away")


def _sensed(reader: Reader, now: float, least_s: float) -> list[Absence]:
    """Oldest first."""
    found: list[Absence] = []
    for start, end in _unseen(reader):
        if min(end, now) - start >= least_s:
            goes_on = found and start - found[-1].end < LEAST_S
            found.append(Absence(found.pop().start if goes_on else start, end, "when the sensor lost sight of you"))
    return found


def _unseen(reader: Reader) -> Iterator[tuple[float, float]]:
    """The times in which no sensor saw anybody. One that goes offline, as at each restart, brings nobody back."""
    value = "coalesce(json_extract(data, '$.present'), json_extract(data, '$.presence'))"
    reports = [
        (at, node, is_present)
        for (node,) in reader.tuples("SELECT id FROM nodes WHERE kind = 'node02'")
        for at, is_present in _newest(reader, node, value, NODE_PRESENCE, NODE_ONLINE, NODE_OFFLINE)
    ]
    sensors: dict[str, int | None] = {}
    start, at = None, math.inf
    for at, node, is_present in sorted(reports, key=lambda report: report[0]):
        sensors[node] = is_present
        if any(sensors.values()):
            if start is not None:
                yield start, at
            start = None
        elif start is None and 0 in sensors.values():
            start = at
    if start is not None:
        yield start, math.inf if 0 in sensors.values() else at


def _newest(reader: Reader, subject: str, value: str, *types: str) -> list[tuple[float, int | None]]:
    """Oldest first, each with its time."""
    where = f"subject = ? AND type IN ({', '.join('?' * len(types))})"
    query = f"SELECT at + {STEPPED_SINCE}, {value} FROM events WHERE {where} ORDER BY id DESC LIMIT {MAX_READ}"
    return reader.tuples(query, subject, *types)[::-1]
