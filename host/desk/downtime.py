"""The times in which the gateway watched nothing, since it was not running or its machine slept."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from host.base.errors import Unavailable
from host.base.uptime import SLEEP_GAP_S
from host.replies.desk import Downtime
from host.store import clock
from host.store.database import Store
from host.store.sql import Reader, Tx

# What a kill can cost of the time before it. With no session working or waiting, little rests on that.
BEAT_S, IDLE_BEAT_S = 2, 30
MAX_KEPT = 1000
LAST_LOGGED = "SELECT at FROM events ORDER BY id DESC LIMIT 1"
IS_ANY_BUSY = "SELECT 1 FROM sessions WHERE slot >= 0 AND state IN ('working', 'waiting') LIMIT 1"


def between(reader: Reader, start: float, end: float) -> list[Downtime]:
    """Oldest first, each cut to the range."""
    query = "SELECT max(since, ?1), min(until, ?2), cause FROM downtime WHERE until > ?1 AND since < ?2 ORDER BY since"
    return [Downtime(start=since, end=until, cause=cause) for since, until, cause in reader.tuples(query, start, end)]


def prune(tx: Tx, before: float) -> int:
    return tx.run("DELETE FROM downtime WHERE until < ?", before)


class Heartbeat:
    """Dates an empty file while the gateway runs, which costs no commit and outlasts a kill.

    Make it before anything is written. A power cut may leave the file with an older date, and so only adds downtime.
    """

    def __init__(self, store: Store, file: Path) -> None:
        self._store, self._file = store, file
        # All three go by the stopwatch, which no step of the clock moves.
        self._beat_at = self._dated_at = clock.stopwatch_s(store)
        self._unrecorded: list[Downtime] = []
        if last_known := store.value(LAST_LOGGED):
            with suppress(OSError):
                last_known = max(last_known, file.stat().st_mtime)
            down_s = max(0, store.clock() - last_known)
            self._unrecorded.append(Downtime(start=self._beat_at - down_s, end=self._beat_at, cause="stopped"))

    async def run(self) -> None:
        try:
            while True:
                with suppress(Unavailable):  # the store tells of that itself
                    await self.beat()
                await asyncio.sleep(BEAT_S)
        except asyncio.CancelledError:
            if clock.stopwatch_s(self._store) - self._beat_at <= SLEEP_GAP_S:
                self._date_file()
            raise

    async def beat(self) -> None:
        last, self._beat_at = self._beat_at, clock.stopwatch_s(self._store)
        if self._beat_at - last > SLEEP_GAP_S:
            self._unrecorded.append(Downtime(start=last, end=self._beat_at, cause="asleep"))
        is_due = bool(self._unrecorded) or self._beat_at - self._dated_at >= IDLE_BEAT_S
        if self._unrecorded:
            await self._store.write(self._record)
            self._unrecorded = []
        if is_due or self._store.value(IS_ANY_BUSY):
            self._date_file()

    def _record(self, tx: Tx) -> None:
        offset_s = tx.now - clock.stopwatch_s(self._store)
        for each in self._unrecorded:
            since, until = each["start"] + offset_s, each["end"] + offset_s
            tx.insert("downtime", {"since": since, "until": until, "cause": each["cause"]})
        tx.run("DELETE FROM downtime WHERE rowid <= (SELECT max(rowid) FROM downtime) - ?", MAX_KEPT)

    def _date_file(self) -> None:
        if self._unrecorded or self._store.failure:
            return  # what is not in the store would be lost with this process
        self._dated_at, now = self._beat_at, self._store.clock()
        with suppress(OSError):  # the last event then stands in
            self._file.touch(0o600)
            os.utime(self._file, (now, now))
