from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from gateway.client.connection import Connection, Items, Paging, segment

if TYPE_CHECKING:
    from host.replies.routes import Delivery, Rehearsal, Replayed, Route, Schedule


class RouteCalls(Connection):
    def routes(self, **paging: Unpack[Paging]) -> Items[Route]:
        return self._list("/v1/routes", **paging)

    def test_route(
        self, name: str, payload: object = None, *, event: str | None = None, run: bool = False
    ) -> Rehearsal:
        """What the route makes of the payload. It acts only with `run`."""
        body = {"payload": payload, "event": event, "run": run}
        return self.request("POST", f"/v1/routes/{segment(name)}/test", body)

    def deliveries(self, route: str | None = None, **paging: Unpack[Paging]) -> Items[Delivery]:
        """Newest first."""
        return self._list("/v1/deliveries", route=route, **paging)

    def replay(self, number: int) -> Replayed:
        """`number` is a delivery's `id`. Its `delivery_id` is the sender's own."""
        return self.request("POST", f"/v1/deliveries/{number:d}/replay")

    def schedules(self, **paging: Unpack[Paging]) -> Items[Schedule]:
        return self._list("/v1/schedules", **paging)
