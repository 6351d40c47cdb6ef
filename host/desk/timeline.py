"""Who worked and who waited: each session's states over time, read back from the event log."""

import asyncio
import json
from collections import defaultdict
from itertools import accumulate, chain, pairwise
from typing import Any

from host.desk.sessions import records as sessions
from host.replies.desk import Lane, Session, SessionState, Span, Timeline
from host.store.catalogue import SESSION_CHANGED
from host.store.clock import STEPPED_SINCE
from host.store.database import Store

MAX_HOURS = 7 * 24
MAX_CHANGES = 10_000
MAX_LANES = 40
BATCH = 500
EVENTS = f"SELECT id, at + {STEPPED_SINCE} AS at, {STEPPED_SINCE} AS stepped_s, subject, data FROM events"
CHANGES = f"{EVENTS} WHERE type = '{SESSION_CHANGED}'"

Change = tuple[float, SessionState]


async def read(store: Store, hours: float) -> Timeline:
    end, newest = store.clock(), store.last_event
    slotted = [session.public() for session in sessions.slotted(store)]
    start, first_id, changes, latest = await _changes_since(store, newest, end - hours * 3600)
    for session in slotted:
        latest.setdefault(session["id"], session)
        if session["id"] in store.unwritten.rows.get("sessions", ()):  # the log is behind
            changes[session["id"]].insert(0, (session["since"], session["state"]))
    groups: dict[tuple[str, str, str | None, str | None], list[list[Span]]] = defaultdict(list)
    for session_id, session in latest.items():
        history = _last_before(store, session_id, first_id) + changes[session_id][::-1]
        # Retention may have dropped the event behind a state that still holds.
        if spans := _spans(history or [(session["since"], session["state"])], start, end):
            name, project = (None, None) if session["job"] else (session["session"], session["project"])
            groups[session["host"], session["agent"], name, project].append(spans)
        await asyncio.sleep(0)
    lanes = [_lane(*key, histories) for key, histories in groups.items()]
    shown = sorted(lanes, key=lambda lane: max(span["end"] for span in lane["spans"]), reverse=True)[:MAX_LANES]
    return Timeline(
        start=start,
        end=end,
        working_s=sum(lane["working_s"] for lane in lanes),
        waiting_s=sum(lane["waiting_s"] for lane in lanes),
        lanes=sorted(shown, key=lambda lane: (lane["spans"][0]["start"], lane["agent"], lane["session"] or "")),
        left_out=len(lanes) - len(shown),
    )


def _lane(host: str, agent: str, session: str | None, project: str | None, histories: list[list[Span]]) -> Lane:
    spans = sorted(chain(*histories), key=lambda span: span["start"])
    return Lane(
        host=host,
        agent=agent,
        session=session,
        project=project,
        jobs=0 if session else len(histories),
        working_s=_total_s(spans, "working"),
        waiting_s=_total_s(spans, "waiting"),
        spans=spans,
    )


async def _changes_since(
    store: Store, newest: int, start: float
) -> tuple[float, int, dict[str, list[Change]], dict[str, Session]]:
    """The start that was reached, the first id after it, and each session's changes (newest first) and record."""
    changes: dict[str, list[Change]] = defaultdict(list)
    latest: dict[str, Session] = {}
    count = 0
    while (last := store.one(f"{EVENTS} WHERE id <= ? ORDER BY id DESC LIMIT 1", newest)) and (last["at"] >= start):
        newest = last["id"] - BATCH
        for row in store.all(f"{CHANGES} AND id > ? AND id <= ? ORDER BY id DESC", newest, last["id"]):
            if row["at"] < start or count == MAX_CHANGES:
                return max(start, row["at"]), row["id"] + 1, changes, latest
            session, count = json.loads(row["data"]), count + 1
            changes[row["subject"]].append(_change(row, session))
            latest.setdefault(row["subject"], session)
        await asyncio.sleep(0)  # a long log must not starve the lights
    return start, newest + 1, changes, latest


def _last_before(store: Store, session_id: str, event_id: int) -> list[Change]:
    rows = store.all(f"{CHANGES} AND subject = ? AND id < ? ORDER BY id DESC LIMIT 1", session_id, event_id)
    return [_change(row, json.loads(row["data"])) for row in rows]


def _change(event: dict[str, Any], session: Session) -> Change:
    return session["since"] + event["stepped_s"], session["state"]


def _spans(history: list[Change], start: float, end: float) -> list[Span]:
    """A report may be dated back, but never overwrites what was drawn before it."""
    spans: list[Span] = []
    edges = [min(edge, end) for edge in accumulate((since for since, _ in history), max, initial=start)][1:]
    for (_, state), (since, until) in zip(history, pairwise([*edges, end]), strict=True):
        if state != "offline" and since < until:
            goes_on = spans and (spans[-1]["state"], spans[-1]["end"]) == (state, since)
            spans.append(Span(state=state, start=spans.pop()["start"] if goes_on else since, end=until))
    return spans


def _total_s(spans: list[Span], state: SessionState) -> float:
    return round(sum(span["end"] - span["start"] for span in spans if span["state"] == state), 3)
