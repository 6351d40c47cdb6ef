"""Agents that get no work for a while: their quota is spent, or their program dies as soon as it starts."""

import time
from dataclasses import dataclass
from typing import Literal

from host.base.backoff import Backoff
from host.base.inputs import MAX_DURATION_S
from host.desk.sessions.reports import Report
from host.desk.sessions.service import Sessions
from host.desk.sessions.states import State
from host.replies import reply_from
from host.store.catalogue import AGENT_HELD, AGENT_RELEASED
from host.store.payloads import HeldAgent
from host.store.sql import Reader, Tx, from_row

BACKOFF = Backoff(first_s=1, longest_s=60)
LIGHT = "quota"


@dataclass(frozen=True)
class Cooldown:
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


def current(reader: Reader) -> dict[str, Cooldown]:
    rows = reader.all("SELECT * FROM holds WHERE until IS NOT NULL")
    return {row["agent"]: Cooldown(**from_row(row, (), ["announced"])) for row in rows}


class Cooldowns:
    def __init__(self, sessions: Sessions, quota_retry_s: float) -> None:
        self._sessions, self._quota_retry_s = sessions, quota_retry_s

    def limit(self, tx: Tx, agent: str, job_id: str, detail: str, resets_at: float | None) -> None:
        announced = resets_at is not None and tx.now < resets_at < tx.now + MAX_DURATION_S + 86400
        known = current(tx).get(agent)
        if known and known.announced and not announced:
            return
        until = resets_at if announced else tx.now + self._quota_retry_s
        cooldown = self._save(tx, Cooldown(agent, "quota", detail, tx.now, until, announced, 0, job_id))
        self._show(tx, cooldown, State.LIMITED)

    def back_off(self, tx: Tx, agent: str, job_id: str, detail: str) -> None:
        if agent not in current(tx):  # attempts that die side by side are one strike
            strikes = tx.value("SELECT strikes FROM holds WHERE agent = ?", agent) or 0
            until = tx.now + BACKOFF.pause_s(strikes)
            self._save(tx, Cooldown(agent, "crash", detail, tx.now, until, False, strikes + 1, job_id))

    def lift(self, tx: Tx, cooldown: Cooldown) -> None:
        tx.run("UPDATE holds SET until = NULL WHERE agent = ?", cooldown.agent)
        tx.emit(AGENT_RELEASED.about(cooldown.agent, {"agent": cooldown.agent, "reason": cooldown.reason}))
        if cooldown.reason == "quota":
            self._show(tx, cooldown, State.OFFLINE)

    def _save(self, tx: Tx, cooldown: Cooldown) -> Cooldown:
        tx.run("DELETE FROM holds WHERE agent = ?", cooldown.agent)
        tx.insert("holds", vars(cooldown))
        tx.emit(AGENT_HELD.about(cooldown.agent, reply_from(HeldAgent, cooldown)))
        return cooldown

    def _show(self, tx: Tx, cooldown: Cooldown, state: State) -> None:
        """One light for the agent, however many of its jobs wait."""
        report = Report(
            agent=cooldown.agent,
            session=LIGHT,
            state=state,
            detail=cooldown.summary,
            resets_at=cooldown.until,
            event=f"by job {cooldown.job}",
        )
        self._sessions.apply(tx, report, job=cooldown.job)
