"""Agents that get no work for a while: their quota is spent, or their program dies as soon as it starts.

A spent quota is its account's limit. Its row in `holds` only records that the agent was announced as held.
"""

import time
from dataclasses import dataclass, replace
from typing import Literal

from host.base.backoff import Backoff
from host.desk.sessions import records as session_records
from host.desk.sessions.reports import Report
from host.desk.sessions.service import Sessions
from host.desk.sessions.states import State
from host.desk.usage import limits
from host.desk.usage.limits import Limit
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
    # A rate limit, which any job waits out.
    is_passing: bool = False

    @classmethod
    def of(cls, agent: str, limit: Limit) -> "Cooldown":
        return cls(agent, "quota", limit.detail, limit.since, limit.until, limit.announced, 0, "", limit.is_passing)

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

    def limit(self, tx: Tx, agent: str, job_id: str, detail: str, resets_at: float | None, model: str = "") -> None:
        """A job has met it. It gets a light of its own, unless one shows it already."""
        resets_at = resets_at if resets_at and resets_at > tx.now else None
        account = self._sessions.accounts.of_agent(agent)
        met = limits.refusal(tx, account, tx.now, detail, resets_at, self._quota_retry_s, model)
        # Its driver has read more than the prose.
        until = resets_at if met.announced and resets_at else tx.now + self._quota_retry_s
        limit = limits.record(tx, replace(met, is_passing=False, until=until))
        is_lit = account in map(self._sessions.accounts.of_agent, lit(tx))
        if limit.holds_at(tx.now) and not (is_lit or session_records.showing(tx, limit)):
            self._show(tx, Cooldown.of(agent, limit), State.LIMITED, job_id)

    def mistimed(self, reader: Reader) -> list[Limit]:
        """A session's limit is recorded by the desk, which does not know `quota_retry_s`."""
        guessed = "ending ISNULL AND NOT announced AND NOT is_passing"
        return limits.select(reader, f"{guessed} AND abs(until - since - ?) > 0.01", self._quota_retry_s)

    def time_retries(self, tx: Tx) -> None:
        for limit in self.mistimed(tx):
            limits.save(tx, replace(limit, until=limit.since + self._quota_retry_s))

    def back_off(self, tx: Tx, agent: str, job_id: str, detail: str) -> None:
        if agent not in current(tx):  # attempts that die side by side are one strike
            strikes = tx.value("SELECT strikes FROM holds WHERE agent = ?", agent) or 0
            until = tx.now + BACKOFF.pause_s(strikes)
            self.save(tx, Cooldown(agent, "crash", detail, tx.now, until, False, strikes + 1, job_id))

    def lift(self, tx: Tx, cooldown: Cooldown) -> None:
        tx.run("UPDATE holds SET until = NULL WHERE agent = ?", cooldown.agent)
        tx.emit(AGENT_RELEASED.about(cooldown.agent, {"agent": cooldown.agent, "reason": cooldown.reason}))
        self._update_light(tx, cooldown, State.OFFLINE)

    def save(self, tx: Tx, cooldown: Cooldown) -> None:
        tx.run("DELETE FROM holds WHERE agent = ?", cooldown.agent)
        tx.insert("holds", {name: value for name, value in vars(cooldown).items() if name != "is_passing"})
        tx.emit(AGENT_HELD.about(cooldown.agent, reply_from(HeldAgent, cooldown)))
        self._update_light(tx, cooldown, State.LIMITED)

    def _update_light(self, tx: Tx, cooldown: Cooldown, state: State) -> None:
        for light in _lights(tx):
            if light.agent == cooldown.agent and cooldown.reason == "quota":
                self._show(tx, cooldown, state, light.job)

    def _show(self, tx: Tx, cooldown: Cooldown, state: State, job_id: str | None) -> None:
        """One light for the account, however many jobs wait."""
        report = Report(
            agent=cooldown.agent,
            session=LIGHT,
            state=state,
            detail=cooldown.summary,
            resets_at=cooldown.until,
            event=f"by job {job_id}",
        )
        self._sessions.apply(tx, report, job=job_id)


def lit(reader: Reader) -> list[str]:
    """The agents that have a light for their limit."""
    return [light.agent for light in _lights(reader)]


def _lights(reader: Reader) -> list[session_records.Session]:
    return session_records.select(reader, "slot NOTNULL AND job NOTNULL AND session = ? AND state != 'offline'", LIGHT)
