"""The one operation behind webhooks, MQTT messages, buttons and schedules: a delivery to a route."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from host.errors import Busy, Invalid, NotFound
from host.jobs.agents import AgentSettings
from host.jobs.offers import worker_of
from host.jobs.requests import named_agent
from host.jobs.service import Jobs
from host.paging import page_of
from host.routes import actions, deliveries
from host.routes.deliveries import NO_ROUTE, Receipt
from host.routes.route import Delivery, Filtered, Route
from host.routes.settings import RouteSettings, Source
from host.sessions.reports import Report
from host.store.sql import Page, Tx, Window


class Routes:
    def __init__(self, settings: Mapping[str, RouteSettings], jobs: Jobs, work_folder: Path) -> None:
        self._jobs, self._store, self._targets = jobs, jobs.store, actions.Targets(jobs, work_folder)
        self.table: dict[str, Route] = {}
        self.table = self.check(settings, jobs.staff.own)

    def check(self, settings: Mapping[str, RouteSettings], agents: Mapping[str, AgentSettings]) -> dict[str, Route]:
        """Return a new `table`. A route that has not changed is the same one, and so keeps its count for the rate."""
        table = {}
        for name, wanted in settings.items():
            known = self.table.get(name)
            try:
                table[name] = known if known and known.settings == wanted else Route(name, wanted)
                if wanted.action == "job" and not worker_of(wanted.agent or ""):  # a worker may have yet to join
                    named_agent(agents, wanted.agent)
            except Invalid as error:
                remote = str(error).startswith("agent: ") and ", ".join(self._jobs.staff.remote)
                more = f"; the workers have {remote}" if remote else ""
                raise Invalid(f"gateway.toml: routes.{name}.{error}{more}") from None
        return table

    def of_source(self, source: Source) -> list[Route]:
        return [route for route in self.table.values() if route.settings.source == source]

    def find(self, name: str, source: Source | None = None) -> Route:
        """A door names its source, so that it cannot reach a route that another door guards."""
        route = self.table.get(name)
        if not route or source not in (None, route.settings.source):
            kind = f"{source} route" if source else "route"
            raise NotFound(f"there is no {kind} named {name[:64]!r}; check the name against gateway.toml")
        return route

    def bound_to_button(self, node_id: str, gesture: str) -> list[Route]:
        return [
            route
            for route in self.of_source("button")
            if route.settings.gesture == gesture and route.settings.node in (None, node_id)
        ]

    def list(self, window: Window) -> Page[dict[str, Any]]:
        page = page_of([*self.table.values()], window)
        return Page([self._public(route) for route in page.items], page.next)

    async def deliver(self, route: Route, delivery: Delivery) -> Receipt:
        """Return once the delivery and its action are on disk together. The caller has checked who sent it.

        An id counts once for each route and sender. Nothing is awaited before the write, which keeps the order.
        """
        deliveries.check_id(delivery.id)
        now = time.monotonic()
        if route.limit and (wait_s := route.limit.admit(now)):
            if repeat := await self._repeat(route, delivery):
                return repeat
            rate = route.settings.rate
            raise Busy(f"route {route.name} takes {rate} deliveries a minute; retry in {wait_s} s", wait_s)
        try:
            commit = self.prepare(route, delivery)
            report = actions.report_in(route, route.render(delivery)) if route.settings.action == "report" else None
            receipt = await self._write(commit, report, route.name, delivery)
        except (Filtered, Invalid) as why:
            receipt = await self._turn_away(route, delivery, why)
        if route.limit and receipt.status == "repeat":
            route.limit.refund(now)
        return receipt

    def prepare(self, route: Route, delivery: Delivery) -> Callable[[Tx], Receipt]:
        """Return the step that makes the delivery in the caller's transaction. Raises Filtered."""
        act = actions.plan(self._targets, route, route.render(delivery), delivery.sender)
        row = deliveries.to_row(route.name, delivery, "accepted")
        facts = {"route": route.name, "source": route.settings.source, "action": route.settings.action}
        facts |= {"sender": delivery.sender}

        def commit(tx: Tx) -> Receipt:
            if repeat := deliveries.earlier(tx, route.name, delivery):
                return deliveries.use_signature(tx, route, delivery, repeat)
            job_id = act(tx)
            ids = {"id": deliveries.insert(tx, row, job_id), "delivery_id": delivery.id, "job": job_id}
            tx.emit("route.delivered", route.name, facts | ids)
            return deliveries.use_signature(tx, route, delivery, Receipt("accepted", route.name, job_id))

        return commit

    def rehearse(self, route: Route, delivery: Delivery) -> dict[str, Any]:
        """Say what a delivery would do, and do nothing."""
        texts, status, detail = {}, "accepted", ""
        try:
            texts = route.render(delivery)
            actions.plan(self._targets, route, texts, delivery.sender)
        except (Filtered, Invalid) as why:
            status, detail = "filtered" if isinstance(why, Filtered) else "refused", str(why)
        outcome = {"route": route.name, "status": status, "detail": detail, "action": route.settings.action}
        return outcome | {"text": texts.get("template"), "session": texts.get("session"), "state": texts.get("state")}

    async def replay(self, number: int) -> Receipt:
        """Give a kept payload to its route as that is now. It acts again, even if it acted before."""
        name, delivery = deliveries.again(self._store, number)
        return await self.deliver(self.find(name), delivery)

    async def report(self, report: Report, sender: str, report_id: str | None) -> Receipt:
        """Take a report that needs no route. Its id keeps a late resend from bringing back an old state."""
        deliveries.check_id(report_id)
        delivery = Delivery(None, report_id, sender)

        def commit(tx: Tx) -> Receipt:
            if repeat := deliveries.earlier(tx, NO_ROUTE, delivery):
                return repeat
            self._jobs.lifecycle.sessions.apply(tx, report)
            if report_id is not None:
                deliveries.insert(tx, deliveries.to_row(NO_ROUTE, delivery, "accepted"))
            return Receipt("accepted", NO_ROUTE)

        return await self._write(commit, report, NO_ROUTE, delivery)

    async def _write(
        self, commit: Callable[[Tx], Receipt], report: Report | None, name: str, delivery: Delivery
    ) -> Receipt:
        """A new report that cannot be written turns its light stale, and is recorded once there is room."""
        if not report or deliveries.earlier(self._store, name, delivery):
            return await self._store.write(commit)
        async with self._jobs.lifecycle.sessions.recording(report):
            return await self._store.write(commit)

    async def _repeat(self, route: Route, delivery: Delivery) -> Receipt | None:
        if (repeat := deliveries.earlier(self._store, route.name, delivery)) and delivery.signature:
            await self._store.write(lambda tx: deliveries.use_signature(tx, route, delivery, repeat))
        return repeat

    async def _turn_away(self, route: Route, delivery: Delivery, why: Filtered | Invalid) -> Receipt:
        """Few senders send twice, so it is kept for a replay, in case the route was wrong."""
        if repeat := await self._repeat(route, delivery):
            return repeat
        row = deliveries.to_row(route.name, delivery, "refused" if isinstance(why, Invalid) else "filtered", str(why))
        await self._store.write(lambda tx: deliveries.insert(tx, row))
        if isinstance(why, Invalid):
            raise why
        return Receipt("filtered", route.name)

    def _public(self, route: Route) -> dict[str, Any]:
        latest = deliveries.page(self._store, Window(limit=1), route.name).items
        return {"name": route.name, **route.settings.public(), "last": latest[0] if latest else None}
