"""Who worked and who waited: each session's states over time, read back from the event log."""

import asyncio
import json
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import accumulate, chain, islice, pairwise
from typing import Any, NamedTuple

from host.desk import downtime
from host.desk.sessions import records as sessions
from host.replies.desk import Downtime, Lane, Session, SessionState, Span, Timeline
from host.store.catalogue import SESSION_CHANGED
from host.store.clock import STEPPED_SINCE
from host.store.database import Store
from host.store.sql import Reader

MAX_HOURS = 7 * 24
MAX_CHANGES = 10_000
MAX_LANES = 40
BATCH = 500
# While the gateway was down, a session is known only between two of its reports that are no further apart than this.
MAX_SILENCE_S = 180
EVENTS = f"SELECT id, at + {STEPPED_SINCE} AS at, {STEPPED_SINCE} AS stepped_s, subject, data FROM events"
CHANGES = f"{EVENTS} WHERE type = '{SESSION_CHANGED}'"

Interval = tuple[float, float]
# Up to when, before a time, a job's runner ran. The jobs' package stands above this one, and supplies the answer.
RanUntil = Callable[[Reader, str, float], float]


class Change(NamedTuple):
    since: float
    state: SessionState
    seen_at: float
    logged_at: float


async def read(store: Store, hours: float, ran_until: RanUntil) -> Timeline:
    end, newest = store.clock(), store.last_event
    slotted = [session.public() for session in sessions.slotted(store)]
    start, first_id, changes, latest = await _changes_since(store, newest, end - hours * 3600)
    for session in slotted:
        latest.setdefault(session["id"], session)
        if session["id"] in store.unwritten.rows.get("sessions", ()):  # the log is behind
            changes[session["id"]].insert(0, _as_it_stands(session, end))
    down = downtime.between(store, start, end)
    groups: dict[tuple[str, str, str | None, str | None], list[list[Span]]] = defaultdict(list)
    for session_id, session in latest.items():
        history = _last_before(store, session_id, first_id) + changes[session_id][::-1]
        # Retention may have dropped the event behind a state that still holds.
        if spans := _spans(history or [_as_it_stands(session, end)], start, end, down):
            runner = partial(ran_until, store, session["job"]) if session["job"] else None
            spans = _blanked(spans, _unknown(history, spans, down, runner))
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
        downtime=down,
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
    stepped_s = event["stepped_s"]
    return Change(session["since"] + stepped_s, session["state"], session["seen_at"] + stepped_s, event["at"])


def _as_it_stands(session: Session, now: float) -> Change:
    return Change(session["since"], session["state"], session["seen_at"], now)


def _spans(history: list[Change], start: float, end: float, down: list[Downtime]) -> list[Span]:
    """A report may be dated back, but never overwrites what was drawn before it."""
    spans: list[Span] = []
    beginnings = [history[0].since, *(_beginning(*pair, down) for pair in pairwise(history))]
    edges = [min(edge, end) for edge in accumulate(beginnings, max, initial=start)][1:]
    for change, (since, until) in zip(history, pairwise([*edges, end]), strict=True):
        if change.state != "offline":
            _extend(spans, change.state, since, until)
    return spans


def _beginning(before: Change, change: Change, down: list[Downtime]) -> float:
    """A worker that is back says since when a session has worked, but not whether its machine slept meanwhile."""
    is_spooled = change.since > before.since and any(each["start"] < change.since < each["end"] for each in down)
    return change.logged_at if before.state == "stale" != change.state and not is_spooled else change.since


def _unknown(
    history: list[Change], spans: list[Span], down: list[Downtime], ran_until: Callable[[float], float] | None
) -> list[Interval]:
    """The parts of the downtime for which neither its hooks' spooled reports nor a job's runner vouch."""
    unknown: list[Interval] = []
    seen = sorted(change.seen_at for change in history)
    for each in down:
        start, end = each["start"], each["end"]
        if end <= spans[0]["start"] or start >= spans[-1]["end"]:
            continue
        is_working = any(span["state"] == "working" and span["start"] <= start < span["end"] for span in spans)
        if ran_until and is_working and each["cause"] == "stopped":
            start = max(start, ran_until(end))
        signs = [start, *seen[bisect_right(seen, start) : bisect_left(seen, end)]]
        unknown += [pair for pair in pairwise(signs) if pair[1] - pair[0] > MAX_SILENCE_S] + [(signs[-1], end)]
    return unknown


def _blanked(spans: list[Span], unknown: list[Interval]) -> list[Span]:
    """What is not known is drawn as stale."""
    parts: list[Span] = []
    ends = [end for _, end in unknown]
    for span in spans:
        at = span["start"]
        for start, end in islice(unknown, bisect_right(ends, at), None):
            if start >= span["end"]:
                break
            _extend(parts, span["state"], at, start)
            _extend(parts, "stale", max(at, start), at := min(end, span["end"]))
        _extend(parts, span["state"], at, span["end"])
    return parts


def _extend(spans: list[Span], state: SessionState, start: float, end: float) -> None:
    if start < end:
        goes_on = spans and (spans[-1]["state"], spans[-1]["end"]) == (state, start)
        spans.append(Span(state=state, start=spans.pop()["start"] if goes_on else start, end=end))


def _total_s(spans: list[Span], state: SessionState) -> float:
    return round(sum(span["end"] - span["start"] for span in spans if span["state"] == state), 3)
