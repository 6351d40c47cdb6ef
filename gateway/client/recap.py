"""What happened while the owner was out."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gateway.client.connection import Connection

if TYPE_CHECKING:
    from host.replies.recap import Recap


class RecapCalls(Connection):
    def recap(self, since: float | None = None) -> Recap:
        return self.request("GET", "/v1/recap", since=since)
