"""Quotas and spending."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from gateway.client.connection import Connection, Items, Paging

if TYPE_CHECKING:
    from host.replies.usage import Allowance, Quota, Usage


class UsageCalls(Connection):
    def quotas(self, **paging: Unpack[Paging]) -> Items[Quota]:
        return self._list("/v1/quotas", **paging)

    def accounts(self, **paging: Unpack[Paging]) -> Items[Allowance]:
        return self._list("/v1/accounts", **paging)

    def usage(self, days: int | None = None) -> Usage:
        return self.request("GET", "/v1/usage", days=days)
