"""Agents that get no work for a while: their quota is spent, or their program dies as soon as it starts."""

import time
from dataclasses import dataclass
from typing import Any, Literal

from host.inputs import MAX_DURATION_S
from host.sessions.reports import Report
from host.sessions.service import Sessions
from host.sessions.states import State
from host.store.sql import Reader, Tx, from_row

FIRST_BACKOFF_S = 1.0
MAX_BACKOFF_S = 60.0
LIGHT = "quota"


@dataclass(frozen=True)
class Hold:
    agent: str
    reason: Literal["quota", "crash"]
    detail: str
    since: float
    # None once it has passed. The row stays until an attempt works, so that the next backoff is longer.
    until: float | None
    # Whether `until` is the provider's word, or only when it is worth another try.
    announced: bool
    strikes: int
    job: str

    @property
    def summary(self) -> str:
        until = time.strftime("%Y-%m-%d %H:%M:%S %Z", time.localtime(self.until))
        if self.reason == "crash":
            return f"{self.agent} dies as soon as it starts, and gets its next try at {until}"
        return f"{self.agent} is limited until {until}" + ("" if self.announced else ", when it is tried again")

    def public(self) -> dict[str, Any]:
        return vars(self) | {"summary": self.summary}


def current(reader: Reader) -> dict[str, Hold]:
    rows = reader.all("SELECT * FROM holds WHERE until IS NOT NULL")
    return {row["agent"]: Hold(**from_row(row, (), ["announced"])) for row in rows}


class Holds:
    def __init__(self, sessions: Sessions, quota_retry_s: float) -> None:
        self._sessions, self._quota_retry_s = sessions, quota_retry_s

    def limit(self, tx: Tx, agent: str, job_id: str, detail: str, resets_at: float | None) -> None:
        announced = resets_at is not None and tx.now < resets_at < tx.now + MAX_DURATION_S + 86400
        known = current(tx).get(agent)
        if known and known.announced and not announced:
            return
        until = resets_at if announced else tx.now + self._quota_retry_s
        hold = self._save(tx, Hold(agent, "quota", detail, tx.now, until, announced, 0, job_id))
        self._show(tx, hold, State.LIMITED)

    def back_off(self, tx: Tx, agent: str, job_id: str, detail: str) -> None:
        if agent not in current(tx):  # attempts that die side by side are one strike
            strikes = tx.value("SELECT strikes FROM holds WHERE agent = ?", agent) or 0
            until = tx.now + min(FIRST_BACKOFF_S * 2 ** min(strikes, 16), MAX_BACKOFF_S)
            self._save(tx, Hold(agent, "crash", detail, tx.now, until, False, strikes + 1, job_id))

    def lift(self, tx: Tx, hold: Hold) -> None:
        tx.run("UPDATE holds SET until = NULL WHERE agent = ?", hold.agent)
        tx.emit("agent.released", hold.agent, {"agent": hold.agent, "reason": hold.reason})
        if hold.reason == "quota":
            self._show(tx, hold, State.OFFLINE)

    def _save(self, tx: Tx, hold: Hold) -> Hold:
        tx.run("DELETE FROM holds WHERE agent = ?", hold.agent)
        tx.insert("holds", vars(hold))
        tx.emit("agent.held", hold.agent, {"agent": hold.agent, "reason": hold.reason, "until": hold.until})
        return hold

    def _show(self, tx: Tx, hold: Hold, state: State) -> None:
        """One light for the agent, however many of its jobs wait."""
        report = Report(
            agent=hold.agent,
            session=LIGHT,
            state=state,
            detail=hold.summary,
            resets_at=hold.until,
            event=f"by job {hold.job}",
        )
        self._sessions.apply(tx, report, job=hold.job)
