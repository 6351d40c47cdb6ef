"""Sessions, asks and nodes."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, Unpack

from gateway.client.connection import Connection, Items, Json, Paging, keyed, segment

if TYPE_CHECKING:
    from gateway.replies import Control, FaceList, Touched, UpdateStep
    from host.replies.desk import (
        Acknowledged,
        Ask,
        Commanded,
        Event,
        ListedSession,
        Node,
        PairedNode,
        Prompt,
        Remember,
        Removed,
        Session,
        SessionPage,
        Timeline,
    )


class DeskCalls(Connection):
    def report(self, agent: str, session: str, state: str, **fields: Any) -> Session:
        return self.request("POST", "/v1/reports", {"agent": agent, "session": session, "state": state, **fields})

    def sessions(self, **paging: Unpack[Paging]) -> Items[ListedSession]:
        return self._list("/v1/sessions", **paging)

    def get_session(self, session: int | str) -> SessionPage:
        """By its slot or its id."""
        return self.request("GET", f"/v1/sessions/{segment(str(session))}")

    def say(self, session: int | str, text: str, wait_s: float = 10, idempotency_key: str | None = None) -> Prompt:
        """Give a live session its next prompt. Returns once it is delivered, has failed, or is known to wait."""
        target = f"/v1/sessions/{segment(str(session))}/prompts"
        return self.request("POST", target, {"text": text}, headers=keyed(idempotency_key), wait=wait_s)

    def interrupt(self, session: int | str, wait_s: float = 10) -> Prompt:
        return self.request("POST", f"/v1/sessions/{segment(str(session))}/interrupt", wait=wait_s)

    def get_prompt(self, prompt_id: str, wait_s: float = 0) -> Prompt:
        """With `wait_s`, returns as soon as it is no longer on its way."""
        return self.request("GET", f"/v1/prompts/{segment(prompt_id)}", wait=wait_s)

    def cancel_prompt(self, prompt_id: str) -> Prompt:
        return self.request("POST", f"/v1/prompts/{segment(prompt_id)}/cancel")

    def acknowledge_sessions(self, slot: int | None = None) -> Acknowledged:
        """Mark done and error lights as seen: that of one slot, or all."""
        return self.request("POST", "/v1/sessions/ack", {"slot": slot})

    def timeline(self, hours: float | None = None) -> Timeline:
        return self.request("GET", "/v1/timeline", hours=hours)

    def ask(
        self, agent: str, session: str, tool: str, text: str, *, idempotency_key: str | None = None, **fields: Any
    ) -> Ask:
        body = {"agent": agent, "session": session, "tool": tool, "text": text, **fields}
        return self.request("POST", "/v1/asks", body, headers=keyed(idempotency_key))

    def asks(self, state: str | None = "open", **paging: Unpack[Paging]) -> Items[Ask]:
        return self._list("/v1/asks", state=state, **paging)

    def get_ask(self, ask_id: str, wait_s: float = 0) -> Ask:
        """With `wait_s`, returns as soon as the ask is no longer open."""
        return self.request("GET", f"/v1/asks/{segment(ask_id)}", wait=wait_s)

    def answer(
        self,
        ask_id: str,
        decision: Literal["allow", "deny"] | None = None,
        text: str | None = None,
        *,
        answers: Mapping[str, str | list[str]] | None = None,
        remember: Remember | None = None,
    ) -> Ask:
        """`answers` are by question. `remember` names the one of the ask's `rules` that an allow has the agent keep."""
        body = {"decision": decision, "text": text, "answers": answers, "remember": remember}
        return self.request("POST", f"/v1/asks/{segment(ask_id)}/answer", body)

    def release_ask(self, ask_id: str) -> Ask:
        """Hand it back undecided, so that the agent shows its own prompt."""
        return self.request("POST", f"/v1/asks/{segment(ask_id)}/release")

    def nodes(self, **paging: Unpack[Paging]) -> Items[Node]:
        return self._list("/v1/nodes", **paging)

    def pair_node(self, kind: str, **fields: Any) -> PairedNode:
        """The reply holds the node's secrets, this once."""
        return self.request("POST", "/v1/nodes", {"kind": kind, **fields})

    def get_node(self, node_id: str) -> Node:
        return self.request("GET", f"/v1/nodes/{segment(node_id)}")

    def configure_node(self, node_id: str, **settings: Any) -> Node:
        """The settings are `brightness`, `quiet_hours` and `blind_allow`."""
        return self.request("PATCH", f"/v1/nodes/{segment(node_id)}", settings)

    def remove_node(self, node_id: str) -> Removed:
        return self.request("DELETE", f"/v1/nodes/{segment(node_id)}")

    def node_logs(self, node_id: str, **paging: Unpack[Paging]) -> Items[Event]:
        """Newest first."""
        return self._list(f"/v1/nodes/{segment(node_id)}/logs", **paging)

    def command_node(self, node_id: str, command: Literal["identify", "reboot"]) -> Commanded:
        return self.request("POST", f"/v1/nodes/{segment(node_id)}/{command}")

    def update_node(
        self, node_id: str, sources: dict[str, str] | None = None, *, force: bool = False
    ) -> Iterator[UpdateStep]:
        body = {"sources": sources, "force": force}
        return map(json.loads, self.lines("POST", f"/v1/nodes/{segment(node_id)}/update", body))

    def faces(self, seen: str = "", wait_s: float = 0) -> FaceList:
        """What each node shows. With `wait_s`, returns as soon as the `version` is not the one `seen`."""
        return self.request("GET", "/v1/faces", seen=seen, wait=wait_s)

    def touch_node(self, node_id: str, control: Control, shown: str, **fields: Any) -> Touched:
        """Work a button or the sensor of an emulated node. `shown` is its face's."""
        body = {"control": control, "shown": shown, **fields}
        return self.request("POST", f"/v1/faces/{segment(node_id)}/touch", body)

    # These two are an emulator's own end.
    def touches(self, node_id: str) -> Iterator[str]:
        """The lines of the event stream."""
        return self.lines("GET", f"/v1/faces/{segment(node_id)}/touches")

    def show_picture(self, node_id: str, picture: Json) -> None:
        self.request("PUT", f"/v1/faces/{segment(node_id)}", picture)
