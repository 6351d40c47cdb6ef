"""Monitors one check: probes it, writes its incidents, and carries out the remedies that the tables call for."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from host.base.errors import AndonError
from host.base.escaping import brief
from host.base.faults import is_passing
from host.base.uptime import SLEEP_GAP_S
from host.replies.incidents import Consultation, EntryKind, IncidentLevel
from host.watchdog.check import Check, Repair
from host.watchdog.incident import ATTEMPTS, MAX_ENTRY_CHARS, Incident
from host.watchdog.incident_log import IncidentLog
from host.watchdog.settings import WatchdogSettings
from host.watchdog.states import (
    TRANSITIONS,
    Level,
    LevelChange,
    ProbeResult,
    Remedy,
    Streak,
    next_remedy,
    retry_pause_s,
)

HOUR_S = 3600
MAX_EVIDENCE_CHARS = 16_000
# A check may swing between two levels for months.
MAX_CHANGES = 50
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MonitorContext:
    """What all checks share. It is replaced when gateway.toml changes."""

    settings: WatchdogSettings
    # Takes the secrets out of a text.
    scrub: Callable[[str], str]
    # Runs the agent on an incident. The flag lets it repair.
    run_agent: Callable[[Incident, bool], Awaitable[Consultation]]


class CheckMonitor:
    def __init__(
        self, check: Check, context: MonitorContext, incident_log: IncidentLog, clock: Callable[[], float] = time.time
    ) -> None:
        self.check, self.context = check, context
        self._incident_log, self._clock = incident_log, clock
        self._streak = Streak()
        self._awake_at = clock()
        # Those of the open incident. They may go on for months, so they stay out of its timeline.
        self._retries = 0
        self._retried_at: float | None = None
        self._was_hindered = False
        # An analysis takes minutes, in which the probes go on.
        self.analysing: asyncio.Task[None] | None = None

    async def run(self) -> None:
        try:
            while True:
                try:
                    await self.round()
                    await self.check.rest(self.context.settings.interval_s)
                except Exception as error:  # nothing watches the watchdog
                    trace = None if is_passing(error) else error
                    log.error("the check %s failed (%s); trying it again", self.check.name, error, exc_info=trace)
                    await asyncio.sleep(self.context.settings.interval_s)
        finally:
            await self._end_analysis()

    async def round(self) -> None:
        result = await self.check.probe()
        longest_s = self.context.settings.interval_s + self.check.timeout_s + SLEEP_GAP_S
        if self._clock() - self._awake_at > longest_s and self._streak.failures:
            self._streak = Streak()  # the machine slept, and what failed before says nothing about now
        try:
            await self._take(result)
        finally:
            self._awake_at = self._clock()

    async def _take(self, result: ProbeResult) -> None:
        incident = self._incident_log.open_for(self.check.name)
        if result.retired:
            self._streak = Streak()
            if incident:
                await self._resolve(incident, result.summary)
            return
        self._streak = self._streak.after(result)
        if incident and result.level is Level.HEALTHY and incident.repair_state in ATTEMPTS:
            self._note(incident, "verified", f"the repair worked: {result.summary}")
        if not (level := self._streak.proves(result, self.check.failures, self.context.settings.passes)):
            return
        change = TRANSITIONS[Level(incident.level) if incident else Level.HEALTHY, level]
        if level is Level.HEALTHY:
            if incident:
                await self._resolve(incident, f"it is healthy again: {result.summary}")
            return
        if change or not incident:
            incident = await self._record(incident, change, result)
        if self.analysing and not self.analysing.done():
            return
        if incident.repair_state in (*ATTEMPTS, "verified"):
            outcome = "did not last" if incident.repair_state == "verified" else "did not help"
            self._note(incident, "repair_failed", f"the repair {outcome}: {result.summary}")
        if self.check.repair and result.repairable and self.context.settings.repairs:
            is_freed, self._was_hindered = self._was_hindered and not result.hindered, result.hindered
            await self._remedy(incident, self.check.repair, is_freed)

    async def _record(self, incident: Incident | None, change: LevelChange | None, result: ProbeResult) -> Incident:
        level: IncidentLevel = "DOWN" if result.level is Level.DOWN else "DEGRADED"
        summary = brief(self.context.scrub(result.summary), MAX_ENTRY_CHARS)
        evidence = {"probe": result.output, **await self.check.evidence()}
        kind: EntryKind = "opened"
        if incident:
            kind = "worsened" if change is LevelChange.WORSEN and not incident.entries("worsened") else "changed"
            incident.level, incident.summary = level, summary
        else:
            incident = self._incident_log.begin(self.check.name, level, summary, self._clock())
            self._retries, self._retried_at = 0, None
        self._keep(incident, evidence)
        if len(incident.entries("changed")) < MAX_CHANGES:
            self._note(incident, kind, f"{level}: {summary}")
        else:
            self._incident_log.save(incident)
        return incident

    async def _remedy(self, incident: Incident, repair: Repair, is_freed: bool) -> None:
        settings, now, tried = self.context.settings, self._clock(), incident.tried
        has_room = self._incident_log.repairs_since(self.check.name, now - HOUR_S) < settings.repairs_per_hour
        remedy = next_remedy(tried, settings, has_room, now)
        if remedy is not Remedy.REPAIR and (is_freed or (not remedy and self._is_retry_due(incident, has_room, now))):
            await self._retry(incident, repair)
            return
        match remedy:
            case Remedy.REPAIR:
                # Noted first, so that it counts even if the watchdog dies of it.
                self._note(
                    incident, "repair", f"repair {tried.repairs + 1} of {settings.repairs}: {repair.description}"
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

    def _is_retry_due(self, incident: Incident, hour_has_room: bool, now: float) -> bool:
        if not (tried := incident.tried).gave_up:
            return False
        self._retried_at = self._retried_at or now
        pause_s = retry_pause_s(tried, self.context.settings, hour_has_room, self._retries)
        # A clock that was set back must not hold it up.
        return not 0 <= now - self._retried_at < pause_s

    async def _retry(self, incident: Incident, repair: Repair) -> None:
        self._retries, self._retried_at = self._retries + 1, self._clock()
        outcome = "it ran"
        try:
            await repair.run()
        except AndonError as error:
            outcome = f"it failed: {error}"
        self._retried_at, self._streak = self._clock(), Streak()
        self._keep(incident, {"last retry": f"retry {self._retries}, {repair.description}; {outcome}"})
        self._incident_log.save(incident)

    async def _repair(self, incident: Incident, repair: Repair) -> None:
        try:
            await repair.run()
        except AndonError as error:
            self._note(incident, "repair_failed", f"the repair failed: {error}")
        # What it has started deserves the same patience as before, so only good news counts this soon.
        self._streak = Streak()
        if (result := await self.check.probe()).level is Level.HEALTHY:
            await self._take(result)

    async def _analyse(self, incident: Incident) -> None:
        self._note(incident, "note", f"{self.context.settings.agent} is asked for an analysis")
        incident.analysis = run = await self.context.run_agent(incident, False)
        self._note(incident, "analysis", f"the analysis by {_ending(run)}")

    async def _let_agent_repair(self, incident: Incident, repair: Repair) -> None:
        self._note(incident, "agent_repair", f"{self.context.settings.agent} is asked to repair it")
        incident.agent_repair = run = await self.context.run_agent(incident, True)
        self._note(incident, "note", f"the repair by {_ending(run)}")
        # The agent can remove a cause, but whatever it starts ends with it.
        if run["tokens"] and (await self.check.probe()).level in (Level.DEGRADED, Level.DOWN):
            self._note(incident, "note", f"after the agent's work: {repair.description}")
            await self._repair(incident, repair)

    async def _resolve(self, incident: Incident, text: str) -> None:
        await self._end_analysis()
        incident.resolve(self._clock(), self.context.scrub(text))
        self._announce(incident)

    async def _end_analysis(self) -> None:
        if self.analysing:
            self.analysing.cancel()
            await asyncio.wait([self.analysing])
            self.analysing = None

    def _keep(self, incident: Incident, evidence: Mapping[str, str], suffix: str = "") -> None:
        for name, text in evidence.items():
            if text.strip():
                incident.evidence[name + suffix] = self.context.scrub(text)[-MAX_EVIDENCE_CHARS:]

    def _note(self, incident: Incident, kind: EntryKind, text: str) -> None:
        incident.note(self._clock(), kind, self.context.scrub(text))
        self._announce(incident)

    def _announce(self, incident: Incident) -> None:
        log.info("incident %d, %s: %s", incident.number, incident.check, incident.timeline[-1]["text"])
        self._incident_log.save(incident)


def _ending(run: Consultation) -> str:
    detail = f": {run['detail']}" if run["detail"] else ""
    return f"{run['agent']} ended as {run['state']}, with {run['tokens']} tokens{detail}"
