"""A session's work that goes on elsewhere, or later."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from gateway.client.connection import Connection, Items, Paging, keyed, segment

if TYPE_CHECKING:
    from host.replies.carry_on import CarryOn, CarryOnOptions


class CarryOnCalls(Connection):
    def carry_on(
        self,
        session: int | str,
        agent: str | None = None,
        *,
        wait: bool = False,
        force: bool = False,
        task: str | None = None,
        idempotency_key: str | None = None,
    ) -> CarryOn:
        """By its slot or its id. With `wait`, the same session is prompted to go on when its quota resets."""
        body = {"agent": agent, "wait": wait, "force": force, "task": task}
        target = f"/v1/sessions/{segment(str(session))}/carry-on"
        return self.request("POST", target, body, headers=keyed(idempotency_key))

    def carry_on_options(self, session: int | str) -> CarryOnOptions:
        return self.request("GET", f"/v1/sessions/{segment(str(session))}/carry-on")

    def carry_ons(self, **paging: Unpack[Paging]) -> Items[CarryOn]:
        """Those that are not over."""
        return self._list("/v1/carry-ons", **paging)

    def cancel_carry_on(self, carry_on_id: str) -> CarryOn:
        return self.request("POST", f"/v1/carry-ons/{segment(carry_on_id)}/cancel")
