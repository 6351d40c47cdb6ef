"""The gateway itself, and who may reach it: tokens, browsers, the broker, workers and chat."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, Unpack

from gateway.client.connection import Connection, Items, Paging, segment

if TYPE_CHECKING:
    from gateway.replies import Broker, Diagnostics, Health, Reloaded
    from host.replies.auth import NewToken, Revoked, Scope, SignedOut, SignInCode, Token, Whoami
    from host.replies.chat import Chat, Outgoing, Person, Whereabouts
    from host.replies.desk import Switch, Switches
    from host.replies.incidents import Incident
    from host.replies.workers import InvitedWorker, Worker


class AdminCalls(Connection):
    def health(self) -> Health:
        return self.request("GET", "/health")

    def diagnostics(self) -> Diagnostics:
        return self.request("GET", "/v1/diagnostics")

    def metrics(self) -> Iterator[str]:
        """The lines that Prometheus reads."""
        return self.lines("GET", "/metrics")

    def reload(self) -> Reloaded:
        """Put gateway.toml into force now. `needs_restart` names the changed keys that had to wait."""
        return self.request("POST", "/v1/reload")

    def switches(self) -> Switches:
        return self.request("GET", "/v1/switches")

    def turn_switch(self, switch: Switch, active: bool) -> Switches:
        return self.request("PUT", f"/v1/switches/{switch}", {"active": active})

    def whoami(self) -> Whoami:
        return self.request("GET", "/v1/whoami")

    def create_token(self, name: str, scope: Scope = "agent") -> NewToken:
        return self.request("POST", "/v1/tokens", {"name": name, "scope": scope})

    def tokens(self, **paging: Unpack[Paging]) -> Items[Token]:
        return self._list("/v1/tokens", **paging)

    def revoke_token(self, name: str) -> Revoked:
        return self.request("DELETE", f"/v1/tokens/{segment(name)}")

    def offer_sign_in(self) -> SignInCode:
        return self.request("POST", "/v1/sign-ins")

    def end_sign_ins(self) -> SignedOut:
        return self.request("DELETE", "/v1/sign-ins")

    def broker(self) -> Broker:
        return self.request("GET", "/v1/broker")

    def bind_broker(self, bind: str) -> Broker:
        return self.request("PUT", "/v1/broker/bind", {"bind": bind})

    def open_tls(self, bind: str, port: int) -> Broker:
        return self.request("PUT", "/v1/broker/tls", {"bind": bind, "port": port})

    def workers(self, **paging: Unpack[Paging]) -> Items[Worker]:
        return self._list("/v1/workers", **paging)

    def invite_worker(self, name: str, scope: Literal["agent", "owner"] = "agent") -> InvitedWorker:
        return self.request("POST", "/v1/workers", {"name": name, "scope": scope})

    def revoke_worker(self, name: str) -> Revoked:
        return self.request("DELETE", f"/v1/workers/{segment(name)}")

    def incidents(self, state: Literal["open", "resolved"] | None = None, **paging: Unpack[Paging]) -> Items[Incident]:
        """Newest first, without their evidence."""
        return self._list("/v1/incidents", state=state, **paging)

    def get_incident(self, number: int) -> Incident:
        return self.request("GET", f"/v1/incidents/{number:d}")

    def acknowledge_incident(self, number: int) -> Incident:
        return self.request("POST", f"/v1/incidents/{number:d}/ack")

    def chat(self) -> Chat:
        """The `channels` with their condition, and the owner's `whereabouts`."""
        return self.request("GET", "/v1/chat")

    def chat_people(self, **paging: Unpack[Paging]) -> Items[Person]:
        return self._list("/v1/chat/people", **paging)

    def approve_person(self, code: str, role: Literal["owner", "guest"] | None = None) -> Person:
        return self.request("POST", "/v1/chat/people", {"code": code, "role": role})

    def revoke_person(self, channel: str, sender: str) -> Person:
        return self.request("DELETE", f"/v1/chat/people/{segment(channel)}/{segment(sender)}")

    def chat_outbox(self, state: str | None = None, **paging: Unpack[Paging]) -> Items[Outgoing]:
        return self._list("/v1/chat/outbox", state=state, **paging)

    def set_away(self, away: bool) -> Whereabouts:
        """Return the whereabouts that now count, which are a sensor's while one is online."""
        return self.request("PUT", "/v1/whereabouts", {"away": away})
