"""The one operation behind webhooks, MQTT messages, buttons and schedules: a delivery to a route."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path

from host.base.errors import Busy, Invalid, NotFound
from host.desk.sessions.reports import Report
from host.jobs.agents import AgentSettings
from host.jobs.offers import worker_of
from host.jobs.records import Job
from host.jobs.requests import named_agent
from host.jobs.service import Jobs
from host.replies import reply_from
from host.replies import routes as replies
from host.routes import actions, deliveries
from host.routes.deliveries import NO_ROUTE, DeliveryResult
from host.routes.route import Delivery, Filtered, Route
from host.routes.settings import RouteSettings, Source
from host.store.catalogue import ROUTE_DELIVERED
from host.store.payloads import RouteDelivery
from host.store.sql import Page, PageRequest, Tx, page_of


class Routes:
    def __init__(self, settings: Mapping[str, RouteSettings], jobs: Jobs, work_folder: Path) -> None:
        self._jobs, self._store, self._work_folder = jobs, jobs.store, work_folder
        self.table: dict[str, Route] = {}
        self.table = self.check(settings, jobs.agent_pool.own)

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
                remote = str(error).startswith("agent: ") and ", ".join(self._jobs.agent_pool.remote)
                more = f"; the workers have {remote}" if remote else ""
                raise Invalid(f"gateway.toml: routes.{name}.{error}{more}") from None
        return table

    def find(self, name: str, source: Source | None = None) -> Route:
        """A door names its source, so that it cannot reach a route that another door guards."""
        route = self.table.get(name)
        if not route or source not in (None, route.settings.source):
            kind = f"{source} route" if source else "route"
            raise NotFound(f"there is no {kind} named {name[:64]!r}; check the name against gateway.toml")
        return route

    def bound_to_button(self, node_id: str, gesture: str) -> list[Route]:
        buttons = (route for route in self.table.values() if route.settings.source == "button")
        return [each for each in buttons if each.settings.gesture == gesture and each.settings.node in (None, node_id)]

    def list(self, window: PageRequest) -> Page[replies.Route]:
        page = page_of([*self.table.values()], window)
        return Page([self._public(route) for route in page.items], page.next)

    async def deliver(self, route: Route, delivery: Delivery) -> DeliveryResult:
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
            texts = route.render(delivery)
            commit = self.prepare(route, delivery, texts)
            report = actions.report_in(route, texts) if route.settings.action == "report" else None
            result = await self._write(commit, report, route.name, delivery)
        except (Filtered, Invalid) as why:
            result = await self._keep_unused(route, delivery, why)
        if route.limit and result.status == "repeat":
            route.limit.refund(now)
        return result

    def prepare(self, route: Route, delivery: Delivery, texts: actions.Texts) -> Callable[[Tx], DeliveryResult]:
        """Return the step that makes the delivery in the caller's transaction, from the route's rendered texts."""
        act = actions.plan(self._jobs, self._work_folder, route, texts, delivery.sender)
        row = deliveries.to_row(route.name, delivery, "accepted")

        def commit(tx: Tx) -> DeliveryResult:
            if repeat := deliveries.earlier(tx, route.name, delivery):
                return deliveries.use_signature(tx, route, delivery, repeat)
            job_id = made.id if isinstance(made := act(tx), Job) else None
            facts: RouteDelivery = {
                "route": route.name,
                "source": route.settings.source,
                "action": route.settings.action,
                "sender": delivery.sender,
                "id": deliveries.insert(tx, row, job_id),
                "delivery_id": delivery.id,
                "job": job_id,
            }
            tx.emit(ROUTE_DELIVERED.about(route.name, facts))
            return deliveries.use_signature(tx, route, delivery, DeliveryResult("accepted", route.name, job_id))

        return commit

    def dry_run(self, route: Route, delivery: Delivery) -> replies.Rehearsal:
        """Say what a delivery would do, and do nothing."""
        status: replies.DeliveryStatus = "accepted"
        texts, detail = {}, ""
        try:
            texts = route.render(delivery)
            actions.plan(self._jobs, self._work_folder, route, texts, delivery.sender)
        except (Filtered, Invalid) as why:
            status, detail = "filtered" if isinstance(why, Filtered) else "refused", str(why)
        return replies.Rehearsal(
            route=route.name,
            status=status,
            detail=detail,
            action=route.settings.action,
            text=texts.get("template"),
            session=texts.get("session"),
            state=texts.get("state"),
            ran=False,
            job=None,
        )

    async def replay(self, number: int) -> DeliveryResult:
        """Give a kept payload to its route as that is now. It acts again, even if it acted before."""
        name, delivery = deliveries.again(self._store, number)
        return await self.deliver(self.find(name), delivery)

    async def report(self, report: Report, sender: str, report_id: str | None) -> DeliveryResult:
        """Take a report that needs no route. Its id keeps a late resend from bringing back an old state."""
        deliveries.check_id(report_id)
        delivery = Delivery(None, report_id, sender)

        def commit(tx: Tx) -> DeliveryResult:
            if repeat := deliveries.earlier(tx, NO_ROUTE, delivery):
                return repeat
            self._jobs.lifecycle.sessions.apply(tx, report)
            if report_id is not None:
                deliveries.insert(tx, deliveries.to_row(NO_ROUTE, delivery, "accepted"))
            return DeliveryResult("accepted", NO_ROUTE)

        return await self._write(commit, report, NO_ROUTE, delivery)

    async def _write(
        self, commit: Callable[[Tx], DeliveryResult], report: Report | None, name: str, delivery: Delivery
    ) -> DeliveryResult:
        """A new report that cannot be written turns its light stale, and is recorded once there is room."""
        if not report or deliveries.earlier(self._store, name, delivery):
            return await self._store.write(commit)
        async with self._jobs.lifecycle.sessions.recording(report):
            return await self._store.write(commit)

    async def _repeat(self, route: Route, delivery: Delivery) -> DeliveryResult | None:
        if (repeat := deliveries.earlier(self._store, route.name, delivery)) and delivery.signature:
            await self._store.write(lambda tx: deliveries.use_signature(tx, route, delivery, repeat))
        return repeat

    async def _keep_unused(self, route: Route, delivery: Delivery, why: Filtered | Invalid) -> DeliveryResult:
        """Few senders send twice, so it is kept for a replay, in case the route was wrong."""
        if repeat := await self._repeat(route, delivery):
            return repeat
        row = deliveries.to_row(route.name, delivery, "refused" if isinstance(why, Invalid) else "filtered", str(why))
        await self._store.write(lambda tx: deliveries.insert(tx, row))
        if isinstance(why, Invalid):
            raise why
        return DeliveryResult("filtered", route.name)

    def _public(self, route: Route) -> replies.Route:
        latest = deliveries.page(self._store, PageRequest(limit=1), route.name).items
        return reply_from(replies.Route, route.settings.in_force(), name=route.name, last=latest[0] if latest else None)
