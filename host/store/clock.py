"""Keeps stored deadlines and ages true when the wall clock is set.

A step shows as a change in the difference between the wall clock and the uptime. The store's clock takes a step only
in the commit that moves every running deadline with it, so the two agree at all times, on a full disk too.
"""

import threading
import time

from host.base.uptime import boot_id, uptime_s
from host.store.catalogue import CLOCK_STEPPED
from host.store.database import Store
from host.store.sql import Reader, Tx, new_id

MIN_STEP_S = 0.1
# A smaller step moves the deadlines too, but is not worth a place in the history.
MIN_LOGGED_STEP_S = 60
MAX_LOGGED_STEPS = 1000

# The times that still count for something: table, columns, rows. All others are history, and keep what the clock read.
# A reset time that a provider announced is a date, not a duration, and stays too.
RUNNING_TIMES = (
    ("sessions", ("since", "seen_at", "reported_at"), "1"),
    ("sessions", ("expires_at",), "expires_at IS NOT resets_at"),
    ("sessions", ("expires_at", "resets_at"), "resets_at IN (SELECT until FROM holds WHERE NOT announced)"),
    ("session_texts", ("noted_at", "began_at"), "1"),
    ("session_turns", ("at",), "1"),
    ("asks", ("created_at", "expires_at"), "state = 'open'"),
    ("prompts", ("created_at",), "closed_at IS NULL"),
    ("prompts", ("sent_at",), "sent_at IS NOT NULL"),
    ("quotas", ("read_at",), "1"),
    ("session_usage", ("read_at",), "1"),
    ("counters", ("read_at",), "1"),
    ("limits", ("since",), "1"),
    ("limits", ("until",), "NOT announced OR ending IN ('lifted', 'answered')"),
    ("quota_history", ("read_at",), "1"),
    ("quota_warnings", ("told_at",), "1"),
    ("chat_warnings", ("stale_at",), "1"),
    ("downtime", ("since", "until"), "1"),
    ("nodes", ("since",), "1"),
    ("workers", ("since",), "1"),
    ("sign_ins", ("created_at", "expires_at"), "1"),
    ("jobs", ("queued_at",), "state IN ('pending', 'running', 'needs_input')"),
    ("attempts", ("started_at",), "job IN (SELECT id FROM jobs WHERE state = 'running') AND ended_at IS NULL"),
    ("holds", ("since",), "1"),
    ("holds", ("until",), "NOT announced"),
    ("callbacks", ("due_at",), "due_at IS NOT NULL"),
    ("turns", ("collected_at",), "collected_at IS NOT NULL"),
    ("scores", ("updated_at",), "1"),
    ("setbacks", ("at",), "1"),
    ("chats", ("paused_until",), "paused_until > 0"),
    ("chat_people", ("since", "told_at"), "role = 'stranger'"),
    ("chat_outbox", ("created_at",), "state = 'queued'"),
    ("whereabouts", ("since",), "1"),
)
# In a query of the event log: what turns an event's times into those of the present clock.
STEPPED_SINCE = "(SELECT total(seconds) FROM clock_steps WHERE event > events.id)"
LAST_KNOWN = (
    "SELECT max(coalesce((SELECT at FROM events ORDER BY id DESC LIMIT 1), 0),"
    " coalesce((SELECT max(seen_at) FROM sessions), 0)) FROM clock"
)


class SteadyClock:
    """Takes the place of a store's clock."""

    def __init__(self, store: Store) -> None:
        self._store, self._boot = store, boot_id() or new_id()
        # Across a start of the machine there is only this to go by: time has not run backwards.
        self._first_offset_s = max(_wall_offset_s(), (store.value(LAST_KNOWN) or 0) - uptime_s())
        # The writer goes by its own transaction, which readers do not see until it has committed.
        self._writer = threading.local()
        store.clock = self
        store.before_each_commit.insert(0, self._follow_wall_clock)

    def __call__(self) -> float:
        return uptime_s() + self.offset_s()

    def offset_s(self) -> float:
        return getattr(self._writer, "offset_s", None) or self._stored(self._store) or self._first_offset_s

    def is_behind(self) -> bool:
        """Whether the next commit, even an empty one, has something to record."""
        stored = self._stored(self._store)
        return stored is None or abs(_wall_offset_s() - stored) >= MIN_STEP_S

    def _stored(self, reader: Reader) -> float | None:
        offset_s: float | None = reader.value("SELECT offset_s FROM clock WHERE boot = ?", self._boot)
        return offset_s

    def _follow_wall_clock(self, tx: Tx) -> None:
        stored = self._stored(tx)
        offset_s = self._writer.offset_s = stored or self._first_offset_s
        if abs(step_s := _wall_offset_s() - offset_s) >= MIN_STEP_S:
            offset_s += step_s
            tx.now = uptime_s() + offset_s
            _shift(tx, step_s)
        if offset_s != stored:
            tx.run("INSERT OR REPLACE INTO clock VALUES (1, ?, ?)", self._boot, offset_s)
        self._writer.offset_s = offset_s


def _wall_offset_s() -> float:
    while True:
        before, wall, after = uptime_s(), time.time(), uptime_s()
        if after - before < MIN_STEP_S / 10:  # else this thread was held up between the readings
            return wall - after


def _shift(tx: Tx, step_s: float) -> None:
    for table, columns, rows in RUNNING_TIMES:
        tx.run(f"UPDATE {table} SET {', '.join(f'{name} = {name} + ?1' for name in columns)} WHERE {rows}", step_s)
    if abs(step_s) >= MIN_LOGGED_STEP_S:
        tx.emit(CLOCK_STEPPED.about("clock", {"seconds": round(step_s, 3)}))
        tx.run("INSERT INTO clock_steps VALUES ((SELECT max(id) FROM events), ?, ?)", tx.now, step_s)
        newest = "SELECT event FROM clock_steps ORDER BY event DESC LIMIT ?"
        tx.run(f"DELETE FROM clock_steps WHERE event NOT IN ({newest})", MAX_LOGGED_STEPS)


async def record_step(store: Store) -> None:
    """Have a quiet store take a step too."""
    if isinstance(store.clock, SteadyClock) and store.clock.is_behind():
        await store.write(lambda _: None)


def stopwatch_s(store: Store) -> float:
    """For a duration that is kept in memory, where no step would move it."""
    return uptime_s() if isinstance(store.clock, SteadyClock) else store.clock()


def boot_time(store: Store) -> float:
    """What turns a reading of `uptime_s` into a time by the store's clock, as that stands now."""
    return store.clock.offset_s() if isinstance(store.clock, SteadyClock) else store.clock() - uptime_s()


def older_than(tx: Tx, age_s: float) -> float:
    """A row of history with a time before this is really that old: it is the least that the clock has read since."""
    reading, least = tx.now, tx.now - age_s
    for at, seconds in tx.tuples("SELECT at, seconds FROM clock_steps ORDER BY event DESC"):
        if reading - at >= age_s:
            break
        age_s -= reading - at
        reading = at - seconds
        least = min(least, at, reading - age_s)
    return least
