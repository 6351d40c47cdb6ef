"""The register of paired nodes. How they are reached is the gateway's business."""

import re
from dataclasses import dataclass, replace
from datetime import time
from itertools import count
from typing import Annotated, Any

from pydantic import Field, field_validator

from host.base.errors import Invalid, NotFound
from host.base.inputs import Input, Name
from host.replies import reply_from
from host.replies.desk import NodeKind, RegisteredNode
from host.store.catalogue import NODE_CONFIGURED, NODE_OFFLINE, NODE_ONLINE, NODE_PAIRED, NODE_REMOVED
from host.store.database import Store
from host.store.event_types import Event, NewEvent, Payload
from host.store.payloads import NodeSettingsChange
from host.store.sql import Page, PageRequest, Reader, Tx, from_row

CHANGES = (NODE_PAIRED, NODE_CONFIGURED, NODE_REMOVED, NODE_ONLINE, NODE_OFFLINE)
_CLOCK = r"([01]?[0-9]|2[0-3]):[0-5][0-9]"


def check_id(kind: NodeKind, node_id: str) -> None:
    if not re.fullmatch(kind + r"(-[a-z0-9]{1,16})?", node_id):
        raise Invalid(
            f"{node_id[:40]!r} is no id for a {kind}; write {kind}, or add a dash and up to 16 small letters"
            f" or digits, as in {kind}-desk"
        )


class Pairing(Input):
    kind: NodeKind
    id: Name | None = Field(None, description="Such as node01-desk. Pairing a node anew revokes its old key")
    emulated: bool = False
    has_screen: bool = False
    pixel_count: Annotated[int, Field(ge=1, le=32)] = 1


class NodeSettings(Input):
    brightness: Annotated[int, Field(ge=1, le=100)] | None = None
    quiet_hours: Name | None = None
    blind_allow: bool | None = None

    @field_validator("quiet_hours")
    @classmethod
    def _check_hours(cls, hours: str | None) -> str | None:
        if hours is not None and not re.fullmatch(f"{_CLOCK}-{_CLOCK}|off", hours):
            raise ValueError("write it as 22:00-07:00, or off")
        return hours


@dataclass(frozen=True)
class Node:
    id: str
    kind: NodeKind
    since: float
    emulated: bool
    has_screen: bool
    pixel_count: int
    key: str
    mqtt_hash: str
    state: str = "offline"
    brightness: int = 30
    quiet_hours: str | None = None
    blind_allow: bool = False

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "Node":
        return cls(**from_row(row, (), ("emulated", "has_screen", "blind_allow")))

    def public(self) -> RegisteredNode:
        return reply_from(RegisteredNode, self)

    def is_quiet(self, local: time) -> bool:
        if not self.quiet_hours:
            return False
        start, end = (time.fromisoformat(clock.zfill(5)) for clock in self.quiet_hours.split("-"))
        return start <= local < end if start <= end else not end <= local < start


def by_id(reader: Reader, node_id: str) -> Node:
    if row := reader.one("SELECT * FROM nodes WHERE id = ?", node_id):
        return Node.from_row(row)
    raise NotFound(f"there is no node {node_id[:40]!r}; `gateway node list` shows them")


def _all(reader: Reader) -> list[Node]:
    return [Node.from_row(row) for row in reader.all("SELECT * FROM nodes ORDER BY rowid")]


class Nodes:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._listed: tuple[int, list[Node]] = (-1, [])

    def get(self, node_id: str) -> Node:
        return by_id(self._store, node_id)

    def all(self) -> list[Node]:
        """Read again only after a change, since each frame needs them."""
        if (version := self._store.newest(CHANGES)) != self._listed[0]:
            self._listed = version, _all(self._store)
        return [*self._listed[1]]

    def page(self, window: PageRequest) -> Page[Node]:
        return self._store.page(Node.from_row, "nodes", window)

    def history(self, node_id: str, window: PageRequest) -> Page[Event[Payload]]:
        subject = [self.get(node_id).id]
        return self._store.page(Event.from_row, "events", window, "subject = ?", subject, order="id", newest_first=True)

    async def pair(self, pairing: Pairing, key: str, mqtt_hash: str) -> Node:
        def register(tx: Tx) -> Node:
            taken = {node.id: node for node in _all(tx)}
            names = (pairing.kind if number == 1 else f"{pairing.kind}-{number}" for number in count(1))
            node_id = pairing.id or next(name for name in names if name not in taken)
            check_id(pairing.kind, node_id)
            node = Node(node_id, **pairing.model_dump(exclude={"id"}), since=tx.now, key=key, mqtt_hash=mqtt_hash)
            if old := taken.get(node_id):
                node = replace(node, **{name: getattr(old, name) for name in NodeSettings.model_fields})
                tx.update("nodes", node_id, vars(node))
            else:
                tx.insert("nodes", vars(node))
            tx.emit(NODE_PAIRED.about(node.id, node.public()))
            return node

        return await self._store.write(register)

    async def configure(self, node_id: str, settings: NodeSettings) -> Node:
        changes = settings.model_dump(exclude_none=True)
        if changes.get("quiet_hours") == "off":
            changes["quiet_hours"] = None

        def change(tx: Tx) -> Node:
            node = replace(by_id(tx, node_id), **changes)
            if changes:
                tx.update("nodes", node_id, changes)
                tx.emit(NODE_CONFIGURED.about(node_id, reply_from(NodeSettingsChange, changes)))
            return node

        return await self._store.write(change)

    async def remove(self, node_id: str) -> None:
        def delete(tx: Tx) -> None:
            tx.run("DELETE FROM nodes WHERE id = ?", by_id(tx, node_id).id)
            tx.emit(NODE_REMOVED.about(node_id, {}))

        await self._store.write(delete)

    async def mark(self, event: NewEvent) -> None:
        """`event` says that a node is online, or that it is offline."""
        state = "online" if event.type == NODE_ONLINE else "offline"

        def change(tx: Tx) -> None:
            changed = tx.run(
                "UPDATE nodes SET state = ?1, since = ?2 WHERE id = ?3 AND state != ?1", state, tx.now, event.subject
            )
            # Each new connection is logged, even when it came so fast that the old one was never missed.
            if changed or state == "online":
                tx.emit(event)

        await self._store.write(change)

    async def note(self, event: NewEvent) -> None:
        await self._store.write(lambda tx: tx.emit(event))
