from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Unpack

from gateway.client.connection import Connection, Items, Paging, keyed, segment

if TYPE_CHECKING:
    from host.replies.team import Inbox, Member, Message, Receipt


class TeamCalls(Connection):
    def members(self, team: str | None = None, **paging: Unpack[Paging]) -> Items[Member]:
        return self._list("/v1/members", team=team, **paging)

    def join(self, team: str, name: str, delivery: str | None = None) -> Member:
        return self.request("POST", f"/v1/teams/{segment(team)}/members", {"name": name, "delivery": delivery})

    def leave(self, team: str, name: str) -> None:
        self.request("DELETE", _member(team, name))

    def send_message(
        self, team: str, sender: str, to: str, text: str, *, idempotency_key: str | None = None, **fields: Any
    ) -> Message:
        """`fields` are `force` and `reply_to`."""
        body = {"from": sender, "to": to, "text": text, **fields}
        return self.request("POST", f"/v1/teams/{segment(team)}/messages", body, headers=keyed(idempotency_key))

    @contextmanager
    def inbox(
        self, team: str, name: str, limit: int = 100, wait_s: float = 0, lease_s: float = 30
    ) -> Iterator[list[Message]]:
        """The unread messages. They are marked read if the block ends well within `lease_s`, and else come back."""
        page = self.take_inbox(team, name, limit, wait_s, lease_s)
        yield page["items"]
        if page["receipt"]:
            self.acknowledge_inbox(page["receipt"])

    def take_inbox(self, team: str, name: str, limit: int = 100, wait_s: float = 0, lease_s: float = 30) -> Inbox:
        return self.request("POST", f"{_member(team, name)}/inbox", limit=limit, wait=wait_s, lease_s=lease_s)

    def acknowledge_inbox(self, receipt: str) -> Receipt:
        return self.request("POST", f"/v1/handovers/{segment(receipt)}/ack")

    def message_history(self, team: str, name: str | None = None, limit: int = 100) -> list[Message]:
        """The latest, in the order they were sent."""
        return self.request("GET", f"/v1/teams/{segment(team)}/messages", name=name, limit=limit)["items"]

    def release_chain(self, chain: int) -> list[Message]:
        return self.request("POST", f"/v1/chains/{chain}/release")["items"]


def _member(team: str, name: str) -> str:
    return f"/v1/teams/{segment(team)}/members/{segment(name)}"
