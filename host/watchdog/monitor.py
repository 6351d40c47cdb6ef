"""Keeps one check: probes it, writes its incidents, and carries out the remedies that the tables call for."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from host.chat.wording import brief
from host.errors import AndonError
from host.faults import is_passing
from host.housekeeping import SLEEP_GAP_S
from host.watchdog.book import Book
from host.watchdog.check import Check, Repair
from host.watchdog.incident import ATTEMPTS, MAX_ENTRY_CHARS, Consultation, Incident, Kind
from host.watchdog.settings import WatchdogSettings
from host.watchdog.states import TRANSITIONS, Bounds, Change, Level, Reading, Remedy, Streak, next_remedy, retry_pause_s

HOUR_S = 3600
MAX_EVIDENCE_CHARS = 16_000
# A check may swing between two levels for months.
MAX_CHANGES = 50
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Means:
    """What all checks share. It is replaced when gateway.toml changes."""

    settings: WatchdogSettings
    # Takes the secrets out of a text.
    scrub: Callable[[str], str]
    # Runs the agent on an incident. The flag lets it repair.
    consult: Callable[[Incident, bool], Awaitable[Consultation]]


@dataclass
class _Retries:
    """Those of one incident. They may go on for months, so they stay out of its timeline."""

    incident: str
    last_at: float
    count: int = 0


class Keeper:
    def __init__(self, check: Check, means: Means, book: Book, clock: Callable[[], float] = time.time) -> None:
        self.check, self.means = check, means
        self._book, self._clock = book, clock
        self._streak = Streak()
        self._awake_at = clock()
        self._retries: _Retries | None = None
        self._was_hindered = False
        # An analysis takes minutes, in which the probes go on.
        self.analysing: asyncio.Task[None] | None = None

    async def run(self) -> None:
        try:
            while True:
                try:
                    await self.round()
                    await self.check.rest(self.means.settings.interval_s)
                except Exception as error:  # nothing watches the watchdog
                    trace = None if is_passing(error) else error
                    log.error("the check %s failed (%s); trying it again", self.check.name, error, exc_info=trace)
                    await asyncio.sleep(self.means.settings.interval_s)
        finally:
            await self._end_analysis()

    async def round(self) -> None:
        reading = await self.check.probe()
        longest_s = self.means.settings.interval_s + self.check.timeout_s + SLEEP_GAP_S
        if self._clock() - self._awake_at > longest_s and self._streak.failures:
            self._streak = Streak()  # the machine slept, and what failed before says nothing about now
        try:
            await self._take(reading)
        finally:
            self._awake_at = self._clock()

    async def _take(self, reading: Reading) -> None:
        incident = self._book.open_for(self.check.name)
        if reading.retired:
            self._streak = Streak()
            if incident:
                await self._resolve(incident, reading.summary)
            return
        self._streak = self._streak.after(reading)
        if incident and reading.level is Level.HEALTHY and incident.repair_standing in ATTEMPTS:
            self._note(incident, "verified", f"the repair worked: {reading.summary}")
        if not (sign := self._streak.sign(reading, self.check.failures, self.means.settings.passes)):
            return
        level, change = TRANSITIONS[Level(incident.level) if incident else Level.HEALTHY, sign]
        if level is Level.HEALTHY:
            if incident:
                await self._resolve(incident, f"it is healthy again: {reading.summary}")
            return
        if change or not incident:
            incident = await self._record(incident, "DOWN" if level is Level.DOWN else "DEGRADED", change, reading)
        if self.analysing and not self.analysing.done():
            return
        if incident.repair_standing in (*ATTEMPTS, "verified"):
            outcome = "did not last" if incident.repair_standing == "verified" else "did not help"
            self._note(incident, "repair_failed", f"the repair {outcome}: {reading.summary}")
        if self.check.repair and reading.repairable and self.means.settings.repairs:
            is_freed, self._was_hindered = self._was_hindered and not reading.hindered, reading.hindered
            await self._remedy(incident, self.check.repair, is_freed)

    async def _record(
        self, incident: Incident | None, level: Literal["DEGRADED", "DOWN"], change: Change | None, reading: Reading
    ) -> Incident:
        summary = brief(self.means.scrub(reading.summary), MAX_ENTRY_CHARS)
        evidence = {"probe": reading.output, **await self.check.evidence()}
        kind: Kind = "opened"
        if incident:
            kind = "worsened" if change is Change.WORSEN and not incident.entries("worsened") else "changed"
            incident.level, incident.summary = level, summary
        else:
            incident = self._book.begin(self.check.name, level, summary, self._clock())
        self._keep(incident, evidence)
        if len(incident.entries("changed")) < MAX_CHANGES:
            self._note(incident, kind, f"{level}: {summary}")
        else:
            self._book.save(incident)
        return incident

    async def _remedy(self, incident: Incident, repair: Repair, is_freed: bool) -> None:
        settings, now, efforts = self.means.settings, self._clock(), incident.efforts
        has_room = self._book.repairs_since(self.check.name, now - HOUR_S) < settings.repairs_per_hour
        bounds = Bounds(settings.repairs, settings.backoff_s, has_room, settings.analysis, settings.agent_repair)
        remedy = next_remedy(efforts, bounds, now)
        if remedy is not Remedy.REPAIR and (is_freed or (not remedy and self._is_retry_due(incident, bounds, now))):
            await self._retry(incident, repair)
            return
        match remedy:
            case Remedy.REPAIR:
                # Noted first, so that it counts even if the watchdog dies of it.
                self._note(
                    incident, "repair", f"repair {efforts.repairs + 1} of {bounds.repairs}: {repair.description}"
                )
                await self._repair(incident, repair)
            case Remedy.GIVE_UP:
                self._keep(incident, await self.check.evidence(), " after the repairs")
                why = "no repair has helped" if has_room else f"it took {settings.repairs_per_hour} repairs in an hour"
                self._note(incident, "gave_up", f"it needs you, since {why}; the repair is still tried, slowly")
            case Remedy.ANALYSIS:
                self.analysing = asyncio.create_task(self._analyse(incident))
            case Remedy.AGENT_REPAIR:
                await self._let_agent_repair(incident, repair)

    def _retries_of(self, incident: Incident) -> _Retries:
        if not self._retries or self._retries.incident != incident.id:
            self._retries = _Retries(incident.id, self._clock())
        return self._retries

    def _is_retry_due(self, incident: Incident, bounds: Bounds, now: float) -> bool:
        if not (efforts := incident.efforts).gave_up:
            return False
        retries = self._retries_of(incident)
        # A clock that was set back must not hold it up.
        return not 0 <= now - retries.last_at < retry_pause_s(efforts, bounds, retries.count)

    async def _retry(self, incident: Incident, repair: Repair) -> None:
        retries, outcome = self._retries_of(incident), "it ran"
        retries.count, retries.last_at = retries.count + 1, self._clock()
        try:
            await repair.run()
        except AndonError as error:
            outcome = f"it failed: {error}"
        retries.last_at, self._streak = self._clock(), Streak()
        self._keep(incident, {"last retry": f"retry {retries.count}, {repair.description}; {outcome}"})
        self._book.save(incident)

    async def _repair(self, incident: Incident, repair: Repair) -> None:
        try:
            await repair.run()
        except AndonError as error:
            self._note(incident, "repair_failed", f"the repair failed: {error}")
        # What it has started deserves the same patience as before, so only good news counts this soon.
        self._streak = Streak()
        if (reading := await self.check.probe()).level is Level.HEALTHY:
            await self._take(reading)

    async def _analyse(self, incident: Incident) -> None:
        self._note(incident, "note", f"{self.means.settings.agent} is asked for an analysis")
        incident.analysis = run = await self.means.consult(incident, False)
        self._note(incident, "analysis", f"the analysis by {_ending(run)}")

    async def _let_agent_repair(self, incident: Incident, repair: Repair) -> None:
        self._note(incident, "agent_repair", f"{self.means.settings.agent} is asked to repair it")
        incident.agent_repair = run = await self.means.consult(incident, True)
        self._note(incident, "note", f"the repair by {_ending(run)}")
        # The agent can remove a cause, but whatever it starts ends with it.
        if run.tokens and (await self.check.probe()).level in (Level.DEGRADED, Level.DOWN):
            self._note(incident, "note", f"after the agent's work: {repair.description}")
            await self._repair(incident, repair)

    async def _resolve(self, incident: Incident, text: str) -> None:
        await self._end_analysis()
        incident.resolve(self._clock(), self.means.scrub(text))
        self._announce(incident)

    async def _end_analysis(self) -> None:
        if self.analysing:
            self.analysing.cancel()
            await asyncio.wait([self.analysing])
            self.analysing = None

    def _keep(self, incident: Incident, evidence: Mapping[str, str], suffix: str = "") -> None:
        for name, text in evidence.items():
            if text.strip():
                incident.evidence[name + suffix] = self.means.scrub(text)[-MAX_EVIDENCE_CHARS:]

    def _note(self, incident: Incident, kind: Kind, text: str) -> None:
        incident.note(self._clock(), kind, self.means.scrub(text))
        self._announce(incident)

    def _announce(self, incident: Incident) -> None:
        log.info("incident %d, %s: %s", incident.number, incident.check, incident.timeline[-1].text)
        self._book.save(incident)


def _ending(run: Consultation) -> str:
    return f"{run.agent} ended as {run.state}, with {run.tokens} tokens" + (f": {run.detail}" if run.detail else "")
