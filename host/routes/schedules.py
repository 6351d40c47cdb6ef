"""The routes whose source is the clock."""

import asyncio
import hashlib
import json
import logging
from collections.abc import Mapping
from datetime import datetime
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import tzlocal

from host.base.errors import AndonError, Invalid
from host.jobs import queries
from host.replies import reply_from
from host.replies import routes as replies
from host.routes.cron import Cron
from host.routes.route import Delivery, Filtered, Route
from host.routes.service import Routes
from host.store.catalogue import SCHEDULE_TICKED
from host.store.database import Store
from host.store.payloads import RouteTick
from host.store.sql import Page, PageRequest, Tx, page_of

# Timers stand still while a machine sleeps, so the wall clock is looked at this often.
LOOK_S = 5.0
# A clock that is set back by less repeats no tick. One set back by more was wrong, and is believed from then on.
CLOCK_CORRECTION_S = 3 * 3600
log = logging.getLogger(__name__)


class Schedule:
    def __init__(self, route: Route, now: float) -> None:
        settings = route.settings
        assert settings.cron
        self.route, self.cron = route, Cron(settings.cron)
        self.digest = hashlib.sha256(settings.model_dump_json(exclude_defaults=True).encode()).hexdigest()
        try:
            self.zone = ZoneInfo(settings.timezone) if settings.timezone else tzlocal.get_localzone()
        except (ZoneInfoNotFoundError, ValueError):
            raise Invalid(
                f"gateway.toml: routes.{route.name}.timezone: this machine's time zone cannot be told;"
                ' name one, such as "Europe/Berlin"'
            ) from None
        try:
            self.cron.next_after(now, self.zone)
        except ValueError as error:
            raise Invalid(f"gateway.toml: routes.{route.name}.cron: {error}") from None

    def is_settled_by(self, row: dict[str, Any] | None, now: float) -> bool:
        """If not, the schedule starts afresh, and owes nothing for the past."""
        return row is not None and row["digest"] == self.digest and row["settled_at"] <= now + CLOCK_CORRECTION_S

    def next_tick(self, row: dict[str, Any] | None, now: float) -> float:
        return self.cron.next_after(row["settled_at"] if row and self.is_settled_by(row, now) else now, self.zone)

    def local(self, moment: float) -> datetime:
        return datetime.fromtimestamp(int(moment), self.zone)

    def payload(self, due_at: float, now: float) -> dict[str, str]:
        local = self.local(now)
        return {"now": local.isoformat(), "date": local.date().isoformat(), "due": self.local(due_at).isoformat()}


class Schedules:
    def __init__(self, store: Store, routes: Routes) -> None:
        self._store, self._routes = store, routes
        self.table = self.check(routes.table)

    def check(self, routes: Mapping[str, Route]) -> dict[str, Schedule]:
        """Return a new `table`."""
        now = self._store.clock()
        return {name: Schedule(route, now) for name, route in routes.items() if route.settings.source == "cron"}

    def payload_now(self, route: Route) -> dict[str, str]:
        now = self._store.clock()
        return Schedule(route, now).payload(now, now)

    async def run(self) -> None:
        while True:
            pause_s = await self.look()
            await asyncio.sleep(pause_s)

    async def look(self) -> float:
        """Act on what is due, and return how long to wait for the next look."""
        now, rows = self._store.clock(), self._rows()
        for removed in rows.keys() - self.table.keys():
            await self._store.write(partial(_forget, name=removed))
        pause_s = LOOK_S
        for name, schedule in self.table.items():
            wait_s = schedule.next_tick(rows.get(name), now) - now
            if wait_s <= 0 or not schedule.is_settled_by(rows.get(name), now):
                await self._store.write(partial(self._settle, schedule=schedule))
            pause_s = min(pause_s, max(wait_s, 0))
        return pause_s

    def list(self, window: PageRequest) -> Page[replies.Schedule]:
        now, rows, page = self._store.clock(), self._rows(), page_of([*self.table.items()], window)
        return Page([self._public(schedule, rows.get(name), now) for name, schedule in page.items], page.next)

    def _rows(self) -> dict[str, dict[str, Any]]:
        return {row["route"]: row for row in self._store.all("SELECT * FROM schedules")}

    def _settle(self, tx: Tx, schedule: Schedule) -> None:
        """The action and the record of its tick commit together. All that were missed make one tick."""
        name = schedule.route.name
        if self.table.get(name) is not schedule:  # a reload came between
            return
        row = tx.one("SELECT * FROM schedules WHERE route = ?", name)
        last_tick = row and row["last_tick"]
        if (due_at := schedule.next_tick(row, tx.now)) <= tx.now:
            tick = {"due_at": due_at, "at": tx.now, "job": None, "detail": ""} | self._fire(tx, schedule, due_at)
            tx.emit(SCHEDULE_TICKED.about(name, reply_from(RouteTick, tick, route=name)))
            last_tick = json.dumps(tick)
        elif schedule.is_settled_by(row, tx.now):
            return
        tx.run("INSERT OR REPLACE INTO schedules VALUES (?, ?, ?, ?)", name, schedule.digest, tx.now, last_tick)

    def _fire(self, tx: Tx, schedule: Schedule, due_at: float) -> dict[str, Any]:
        route = schedule.route
        if earlier := queries.under_way_on_route(tx, route.name):
            detail = f"its last job was still {queries.state(tx, earlier)}"
            return {"status": "skipped", "job": earlier, "detail": detail}
        # A tick that cannot act is recorded as failed; trying it again each second would starve the others.
        tx.run("SAVEPOINT tick")
        try:
            delivery = Delivery(schedule.payload(due_at, tx.now))
            commit = self._routes.prepare(route, delivery, route.render(delivery))
            return {"status": "ran", "job": commit(tx).job}
        except Filtered as why:
            return {"status": "filtered", "detail": str(why)}
        except AndonError as error:
            tx.run("ROLLBACK TO tick")
            log.warning("schedule %s: %s", route.name, error)
            return {"status": "failed", "detail": str(error)}

    def _public(self, schedule: Schedule, row: dict[str, Any] | None, now: float) -> replies.Schedule:
        next_at, settings = schedule.next_tick(row, now), schedule.route.settings
        last = json.loads(row["last_tick"]) if row and row["last_tick"] else None
        if last:
            last["job_state"] = queries.state(self._store, last["job"])
            last["time"] = schedule.local(last["at"]).isoformat()
        return {
            "route": schedule.route.name,
            "cron": str(settings.cron),
            "timezone": str(schedule.zone),
            "action": settings.action,
            "next_at": next_at,
            "next_time": schedule.local(next_at).isoformat(),
            "last": reply_from(replies.Tick, last) if last else None,
        }


def _forget(tx: Tx, name: str) -> None:
    tx.run("DELETE FROM schedules WHERE route = ?", name)
