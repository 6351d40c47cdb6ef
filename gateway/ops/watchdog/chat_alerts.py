"""Writes to the owner's chat itself, when the gateway has not taken an incident's news and so cannot pass it on."""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from gateway.home import Home
from host.chat import people
from host.chat.channel import Address, Channel, ChannelError, Outbound, RetryAfter
from host.chat.splitting import split
from host.inputs import DAY_S
from host.store.sql import Reader
from host.watchdog import records
from host.watchdog.book import Book
from host.watchdog.incident import NEWS, Incident
from memory.presence import has_content

LOOK_S = 0.5
# How long the gateway has to take the news, unless it is plain that it cannot.
RELAY_S = 60
FIRST_RETRY_S = 2
MAX_RETRY_S = 300
HEADING = "From the watchdog:"
log = logging.getLogger(__name__)


class Herald:
    """It never polls, which would take the owner's messages from the gateway. Do-not-disturb does not hold it."""

    def __init__(self, home: Home, book: Book, name: str, channel: Channel) -> None:
        self._home, self._book, self._name, self._channel = home, book, name, channel
        self._taken: dict[str, int] = {}
        self._owner: str | None = None
        self._context: str | None = None

    async def run(self) -> None:
        self._look_up([])  # by the time of an incident, state.db may be what is broken
        retry_s: float = FIRST_RETRY_S
        while True:
            try:
                await self.round(time.time())
            except ChannelError as error:
                pause_s = error.seconds if isinstance(error, RetryAfter) else retry_s
                log.warning("cannot write to %s (%s); next try in %g s", self._name, error, pause_s)
                retry_s = min(retry_s * 2, MAX_RETRY_S)
            else:
                pause_s, retry_s = LOOK_S, FIRST_RETRY_S
            await asyncio.sleep(pause_s)

    async def round(self, now: float) -> None:
        if not (due := [incident for incident in self._book.incidents if self._is_due(incident, now)]):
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
        is_gone &= incident.repair_standing == "repair_failed" or incident.efforts.gave_up
        return is_gone or incident.number in self._book.unsaved or now - news[0].at > RELAY_S

    def _look_up(self, incidents: list[Incident]) -> None:
        with suppress(sqlite3.Error, OSError), _reading(self._home) as state:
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
                await channel.send(Outbound(key, Address(owner), part, context=self._context))
            incident.told[self._name] = entries
            self._book.save(incident)


@contextmanager
def _reading(home: Home) -> Iterator[Reader]:
    if not has_content(home.state_db):  # SQLite would delete the write-ahead log beside it
        raise FileNotFoundError(home.state_db)
    with closing(sqlite3.connect(f"{home.state_db.as_uri()}?mode=ro", uri=True, timeout=1)) as connection:
        yield Reader(connection)
