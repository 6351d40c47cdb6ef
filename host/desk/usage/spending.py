"""Turns the running totals that CLIs report into what was spent when, so that nothing is counted twice."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from host.desk.usage import quotas
from host.desk.usage.accounts import Account
from host.desk.usage.readings import FIGURES, Reading
from host.store.sql import Reader, Tx

Figures = Mapping[str, float]
IS_SESSION = "host = ? AND agent = ? AND session = ?"
# No session spends more between two readings. Such a total is a fault, and would spoil every sum from then on.
MAX_GROWTH = dict.fromkeys(FIGURES, 10**10) | {"cost_usd": 5000, "premium_requests": 10**5}


@dataclass(frozen=True)
class Spender:
    """A conversation, or a job's attempt."""

    host: str
    agent: str
    session: str
    project: str | None = None
    project_id: str | None = None
    job: str | None = None

    @property
    def names(self) -> tuple[str, str, str]:
        return self.host, self.agent, self.session


@dataclass(frozen=True)
class SessionUsage:
    context_percent: float | None
    spent: Figures


@dataclass(frozen=True)
class Counter:
    """What one source last said of a session."""

    totals: Figures = field(default_factory=dict)
    windows: Mapping[str, list[float | None]] = field(default_factory=dict)
    read_at: float = field(default=0, compare=False)


def of(reader: Reader, host: str, agent: str, session: str) -> SessionUsage:
    row = reader.one(f"SELECT * FROM session_usage WHERE {IS_SESSION}", host, agent, session)
    return SessionUsage(row["context_percent"], json.loads(row["spent"])) if row else SessionUsage(None, {})


def save(tx: Tx, names: tuple[str, str, str], usage: SessionUsage, at: float) -> None:
    row = *names, usage.context_percent, json.dumps(usage.spent), at
    tx.run("INSERT OR REPLACE INTO session_usage VALUES (?, ?, ?, ?, ?, ?)", *row)


def add(tx: Tx, spender: Spender, figures: Figures, at: float) -> None:
    """Enter what was spent at one time."""
    if any(figures.get(name) for name in FIGURES):
        tx.insert("spending", vars(spender) | {"at": at} | {name: figures.get(name) for name in FIGURES})


def record(tx: Tx, spender: Spender, account: Account, reading: Reading, at: float) -> bool:
    """Take in a reading that was made at this time. Return whether the session's own figures have changed."""
    counters = _counters(tx, spender)
    last = counters.get(reading.counter, Counter())
    if at < last.read_at:
        return False  # it was overtaken, and its lower totals would look like a new start
    totals, growth = _count(reading, last.totals, [each.totals for each in counters.values()])
    windows = {each.window: [each.used_percent, each.resets_at] for each in reading.quotas}
    counter = Counter({**last.totals, **totals}, {**last.windows, **windows}, at)

    # A terminal goes on showing what its last answer said, so only a change shows that another has come.
    if reading.at:
        quotas.record(tx, account, reading.quotas, reading.at)
    elif counter != last:
        quotas.record(tx, account, reading.quotas, at, may_be_old=not _has_new_answer(last, counter))

    known = of(tx, *spender.names)
    after = _with_context(known, reading)
    if not spender.job:  # its attempt reports what it spent, as it ends
        add(tx, spender, growth, min(reading.spent_at or at, at))
        # What a conversation had spent before Andon saw it belongs to its own figures, though to no day.
        spent = {name: known.spent.get(name, totals[name] - more) + more for name, more in growth.items()}
        after = replace(after, spent={name: round(value, 9) for name, value in {**known.spent, **spent}.items()})
    if counter != last or after != known:
        row = *spender.names, reading.counter, json.dumps(counter.totals), json.dumps(counter.windows), at
        tx.run("INSERT OR REPLACE INTO counters VALUES (?, ?, ?, ?, ?, ?, ?)", *row)
    if after != known:
        save(tx, spender.names, after, at)
    return after != known


def _counters(reader: Reader, spender: Spender) -> dict[str, Counter]:
    """The latest last."""
    rows = reader.all(f"SELECT * FROM counters WHERE {IS_SESSION} ORDER BY read_at", *spender.names)
    return {
        row["counter"]: Counter(json.loads(row["totals"]), json.loads(row["quotas"]), row["read_at"]) for row in rows
    }


def _count(reading: Reading, own: Figures, every: list[Figures]) -> tuple[Figures, Figures]:
    """Where its counter stands now, and by how much it has grown."""
    totals = reading.totals.known() if reading.totals else {}
    if reading.began_with:
        start = {**reading.began_with.known(), **own}
    else:
        # A CLI that resumes a conversation goes on from its old totals, or else begins at zero.
        start = {name: value for each in (*every, own) for name, value in each.items()}
        if any(value < start.get(name, 0) for name, value in totals.items()):
            start = {}
    totals = {name: max(value, start.get(name, 0)) for name, value in totals.items()}
    growth = {name: round(value - start.get(name, 0), 9) for name, value in totals.items()}
    return ({}, {}) if any(more > MAX_GROWTH[name] for name, more in growth.items()) else (totals, growth)


def _has_new_answer(last: Counter, now: Counter) -> bool:
    """What a counter says first may be from long ago."""
    before, after = {**last.totals, **last.windows}, {**now.totals, **now.windows}
    return any(after[name] != value for name, value in before.items())


def _with_context(known: SessionUsage, reading: Reading) -> SessionUsage:
    has_news = reading.context_percent is not None or reading.context_cleared
    return replace(known, context_percent=reading.context_percent) if has_news else known
