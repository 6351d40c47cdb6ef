"""Who worked and who waited: each session's states over time, read back from the event log."""

import asyncio
import json
from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from typing import Any

from host.clock import STEPPED_SINCE
from host.sessions import records as sessions
from host.sessions.states import State
from host.store.database import Store

MAX_HOURS = 7 * 24
MAX_CHANGES = 10_000
MAX_LANES = 40
BATCH = 500
NAMES = ("host", "agent", "session", "project", "job")
EVENTS = f"SELECT id, at + {STEPPED_SINCE} AS at, {STEPPED_SINCE} AS stepped_s, subject, data FROM events"
CHANGES = f"{EVENTS} WHERE type = 'session.changed'"

Change = tuple[float, State]


@dataclass(frozen=True)
class Span:
    state: State
    start: float
    end: float


@dataclass(frozen=True)
class Lane:
    """One session, or all the `jobs` of one agent, whose spans may then overlap."""

    host: str
    agent: str
    session: str | None
    project: str | None
    jobs: int
    working_s: float
    waiting_s: float
    spans: list[Span]


@dataclass(frozen=True)
class Timeline:
    """`start` is later than was asked if that much holds too many changes. The totals count `left_out` lanes too."""

    start: float
    end: float
    working_s: float
    waiting_s: float
    lanes: list[Lane]
    left_out: int


async def read(store: Store, hours: float) -> Timeline:
    end, newest = store.clock(), store.last_event
    seated = sessions.seated(store)
    start, first_id, changes, names = await _changes_since(store, newest, end - hours * 3600)
    for session in seated:
        changes.setdefault(session.id, [])
        if session.id in store.unwritten.rows.get("sessions", ()):  # the log is behind
            changes[session.id].insert(0, (session.since, session.state))
        names.setdefault(session.id, {name: getattr(session, name) for name in NAMES})
    unchanged = {session.id: [(session.since, session.state)] for session in seated}
    groups: dict[tuple[str, str, str | None, str | None], list[list[Span]]] = defaultdict(list)
    for session_id, later in changes.items():
        # Retention may have dropped the event behind a state that still holds.
        history = _last_before(store, session_id, first_id) + later[::-1] or unchanged[session_id]
        if spans := _spans(history, start, end):
            host, agent, name, project, job = (names[session_id][name] for name in NAMES)
            groups[(host, agent, None, None) if job else (host, agent, name, project)].append(spans)
        await asyncio.sleep(0)
    lanes = [_lane(*key, histories) for key, histories in groups.items()]
    shown = sorted(lanes, key=lambda lane: max(span.end for span in lane.spans), reverse=True)[:MAX_LANES]
    return Timeline(
        start,
        end,
        working_s=sum(lane.working_s for lane in lanes),
        waiting_s=sum(lane.waiting_s for lane in lanes),
        lanes=sorted(shown, key=lambda lane: (lane.spans[0].start, lane.agent, lane.session or "")),
        left_out=len(lanes) - len(shown),
    )


def _lane(host: str, agent: str, session: str | None, project: str | None, histories: list[list[Span]]) -> Lane:
    spans = sorted(chain(*histories), key=lambda span: span.start)
    working_s, waiting_s = (_total_s(spans, state) for state in (State.WORKING, State.WAITING))
    return Lane(host, agent, session, project, 0 if session else len(histories), working_s, waiting_s, spans)


async def _changes_since(
    store: Store, newest: int, start: float
) -> tuple[float, int, dict[str, list[Change]], dict[str, dict[str, Any]]]:
    """The start that was reached, the first id after it, and each session's changes (newest first) and names."""
    changes: dict[str, list[Change]] = defaultdict(list)
    names: dict[str, dict[str, Any]] = {}
    count = 0
    while (last := store.one(f"{EVENTS} WHERE id <= ? ORDER BY id DESC LIMIT 1", newest)) and (last["at"] >= start):
        newest = last["id"] - BATCH
        for row in store.all(f"{CHANGES} AND id > ? AND id <= ? ORDER BY id DESC", newest, last["id"]):
            if row["at"] < start or count == MAX_CHANGES:
                return max(start, row["at"]), row["id"] + 1, changes, names
            session, count = json.loads(row["data"]), count + 1
            changes[row["subject"]].append(_change(row, session))
            names.setdefault(row["subject"], {name: session[name] for name in NAMES})
        await asyncio.sleep(0)  # a long log must not starve the lights
    return start, newest + 1, changes, names


def _last_before(store: Store, session_id: str, event_id: int) -> list[Change]:
    rows = store.all(f"{CHANGES} AND subject = ? AND id < ? ORDER BY id DESC LIMIT 1", session_id, event_id)
    return [_change(row, json.loads(row["data"])) for row in rows]


def _change(event: dict[str, Any], session: dict[str, Any]) -> Change:
    return session["since"] + event["stepped_s"], State(session["state"])


def _spans(history: list[Change], start: float, end: float) -> list[Span]:
    """A report may be dated back, but never overwrites what was drawn before it."""
    spans: list[Span] = []
    edges = [min(edge, end) for edge in accumulate((since for since, _ in history), max, initial=start)][1:]
    for (_, state), (since, until) in zip(history, pairwise([*edges, end]), strict=True):
        if state is not State.OFFLINE and since < until:
            goes_on = spans and (spans[-1].state, spans[-1].end) == (state, since)
            spans.append(Span(state, spans.pop().start if goes_on else since, until))
    return spans


def _total_s(spans: list[Span], state: State) -> float:
    return round(sum(span.end - span.start for span in spans if span.state is state), 3)
