"""Writes to the owner's chat itself, when the gateway has not taken an incident's news and so cannot pass it on."""

import asyncio
import logging
import sqlite3
import time
from contextlib import suppress

from gateway.home import Home
from host.base.backoff import Backoff
from host.base.inputs import DAY_S
from host.chat import people
from host.chat.channel import Channel, ChannelError, ChatAddress, Outbound, RetryAfter
from host.chat.splitting import split
from host.knowledge.project_memory import read_state
from host.store.sql import Reader
from host.watchdog import records
from host.watchdog.incident import NEWS, Incident
from host.watchdog.incident_log import IncidentLog

LOOK_S = 0.5
# How long the gateway has to take the news, unless it is plain that it cannot.
RELAY_S = 60
BACKOFF = Backoff(first_s=2, longest_s=300)
PAUSE_AFTER_A_FAULT_S = 60
HEADING = "From the watchdog:"
log = logging.getLogger(__name__)


class ChatAlerter:
    """It never polls, which would take the owner's messages from the gateway. Do-not-disturb does not hold it."""

    def __init__(self, home: Home, incident_log: IncidentLog, name: str, channel: Channel) -> None:
        self._home, self._incident_log, self._name, self._channel = home, incident_log, name, channel
        self._taken: dict[str, int] = {}
        self._owner: str | None = None
        self._context: str | None = None

    async def run(self) -> None:
        self._look_up([])  # by the time of an incident, state.db may be what is broken
        failures = 0
        while True:
            try:
                await self.round(time.time())
            except ChannelError as error:
                pause_s = error.seconds if isinstance(error, RetryAfter) else BACKOFF.pause_s(failures)
                log.warning("cannot write to %s (%s); next try in %g s", self._name, error, pause_s)
                failures += 1
            except Exception:
                log.exception("writing to chat failed; trying again")
                pause_s = PAUSE_AFTER_A_FAULT_S
            else:
                pause_s, failures = LOOK_S, 0
            await asyncio.sleep(pause_s)

    async def round(self, now: float) -> None:
        if not (due := [incident for incident in self._incident_log.incidents if self._is_due(incident, now)]):
            return
        self._look_up(due)
        for incident in due:
            if self._is_due(incident, now):
                await self._tell(incident)

    def _heard(self, incident: Incident) -> int:
        return max(self._taken.get(incident.id, 0), incident.told.get(self._name, 0))

    def _is_due(self, incident: Incident, now: float) -> bool:
        is_old = now - (incident.closed_at or now) > DAY_S
        if is_old or not (news := incident.entries(*NEWS, start=self._heard(incident))):
            return False
        is_gone = incident.check == "gateway" and incident.state == "open"
        is_gone &= incident.repair_state == "repair_failed" or incident.tried.gave_up
        return is_gone or incident.number in self._incident_log.unsaved or now - news[0]["at"] > RELAY_S

    def _look_up(self, incidents: list[Incident]) -> None:
        with suppress(sqlite3.Error, OSError), read_state(self._home.state_db, timeout_s=1) as connection:
            if not connection:
                return
            state = Reader(connection)
            self._owner = people.owner(state, self._name)
            context = "SELECT context FROM chats WHERE channel = ? AND chat = ?"
            self._context = state.value(context, self._name, self._owner)
            self._taken |= {incident.id: records.entries_taken(state, incident) for incident in incidents}

    async def _tell(self, incident: Incident) -> None:
        entries, text = len(incident.timeline), f"{HEADING}\n{incident.message(self._heard(incident))}"
        async with self._channel as channel:
            if not (owner := channel.owner or self._owner):
                raise ChannelError("it has no owner yet; see `gateway chat list`")
            for number, part in enumerate(split(text, channel.abilities.max_chars)):
                await asyncio.sleep(channel.abilities.gap_s if number else 0)
                key = f"{incident.id}-{entries}-{number}"
                await channel.send(Outbound(key, ChatAddress(owner), part, context=self._context))
            incident.told[self._name] = entries
            self._incident_log.save(incident)
