"""Turns the running totals that CLIs report into what was spent when, so that nothing is counted twice."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from host.desk.usage import quotas
from host.desk.usage.accounts import Account
from host.desk.usage.readings import FIGURES, Reading
from host.store.sql import Reader, Tx

Figures = Mapping[str, float]
IS_SESSION = "host = ? AND agent = ? AND session = ?"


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


def of(reader: Reader, host: str, agent: str, session: str) -> SessionUsage:
    row = reader.one(f"SELECT * FROM session_usage WHERE {IS_SESSION}", host, agent, session)
    return SessionUsage(row["context_percent"], json.loads(row["spent"])) if row else SessionUsage(None, {})


def add(tx: Tx, spender: Spender, figures: Figures, at: float) -> None:
    """Enter what was spent at one time."""
    if any(figures.get(name) for name in FIGURES):
        tx.insert("spending", vars(spender) | {"at": at} | {name: figures.get(name) for name in FIGURES})


def record(tx: Tx, spender: Spender, account: Account, reading: Reading, at: float) -> bool:
    """Take in a reading that was made at this time. Return whether the session's own figures have changed."""
    counters = tx.all(f"SELECT * FROM counters WHERE {IS_SESSION} ORDER BY read_at", *spender.names)
    last = next((row for row in counters if row["counter"] == reading.counter), None)
    if last and at < last["read_at"]:
        return False  # it was overtaken, and its lower totals would look like a new start
    totals = reading.totals.known() if reading.totals else {}
    before: Figures = json.loads(last["totals"]) if last else {}
    if not before and reading.began_with:
        start: Figures = reading.began_with.known()
    else:
        start = before or (json.loads(counters[-1]["totals"]) if counters else {})
    growth = _growth(totals, start)
    windows = [[each.window, each.used_percent, each.resets_at] for each in reading.quotas]

    # Only an answer changes what a session says of its quotas or its spending, so these are as of now.
    has_new_answer = last and (any(growth.values()) or windows != json.loads(last["quotas"]))
    quotas.record(tx, account, reading.quotas, reading.at or (at if has_new_answer else None))
    if not (totals or windows or reading.context_percent is not None):
        return False
    kept = json.dumps({**before, **totals}), json.dumps(windows) if windows or not last else last["quotas"]
    tx.run("INSERT OR REPLACE INTO counters VALUES (?, ?, ?, ?, ?, ?, ?)", *spender.names, reading.counter, *kept, at)
    if spender.job:
        growth = {}  # its attempt reports that, as it ends
    add(tx, spender, growth, at)

    known = of(tx, *spender.names)
    # What a conversation had spent before Andon saw it belongs to its own figures, though to no day.
    spent = {
        name: round(known.spent[name] + growth[name], 9) if name in known.spent else totals[name] for name in growth
    }
    context = known.context_percent if reading.context_percent is None else reading.context_percent
    if (after := SessionUsage(context, {**known.spent, **spent})) == known:
        return False
    figures = after.context_percent, json.dumps(after.spent), at
    tx.run("INSERT OR REPLACE INTO session_usage VALUES (?, ?, ?, ?, ?, ?)", *spender.names, *figures)
    return True


def _growth(totals: Figures, start: Figures) -> Figures:
    """A total that fell shows that the CLI began counting anew."""
    if any(value < start.get(name, 0) for name, value in totals.items()):
        return totals
    return {name: round(value - start.get(name, 0), 9) for name, value in totals.items()}
