"""Announces the desk and its nodes to Home Assistant. Nothing here takes a command, so it can answer no ask."""

import asyncio
import json
import math
from collections.abc import Callable
from functools import lru_cache
from importlib.metadata import version
from typing import Any

from gateway.mqtt.link import STATUS_TOPIC, BrokerConnection
from gateway.nodes import home_assistant_usage as usage
from gateway.nodes.home_assistant_usage import flag
from gateway.nodes.online import OnlineNodes
from host.desk.nodes import Node, Nodes
from host.desk.sessions import figures
from host.desk.sessions.records import most_urgent, slotted
from host.desk.sessions.states import State
from host.desk.usage import report
from host.replies.usage import Allowance
from host.store import switches
from host.store.database import Store

DESK_TOPIC = "andon/desk/state"
MAX_ACCOUNTS = 32
# A window resets, and a day ends, without an event.
LOOK_S = 30


DESK_ENTITIES: dict[str, dict[str, Any]] = {
    "state": {
        "platform": "sensor",
        "name": "State",
        "device_class": "enum",
        "options": list(State),
        "value_template": "{{ value_json.state }}",
    },
    "open_asks": {"platform": "sensor", "name": "Open asks", "value_template": "{{ value_json.open_asks }}"},
    "do_not_disturb": {
        "platform": "binary_sensor",
        "name": "Do not disturb",
        "value_template": flag("do_not_disturb"),
    },
}
ONLINE = {"platform": "binary_sensor", "device_class": "connectivity", "value_template": flag("online")}
PRESENCE = {"platform": "binary_sensor", "device_class": "occupancy", "value_template": flag("presence")}


class HomeAssistant:
    def __init__(
        self,
        prefix: str,
        store: Store,
        nodes: Nodes,
        online_nodes: OnlineNodes,
        link: BrokerConnection,
        allowances: Callable[[], list[Allowance]],
    ) -> None:
        self._allowances = allowances
        self._prefix, self._store, self._link = prefix, store, link
        self._nodes, self._online_nodes = nodes, online_nodes
        self._origin = {"name": "Andon", "sw_version": version("andon")}
        self._published: dict[str, str] = {}
        self._publishing = asyncio.Lock()
        # A busy day has thousands of rows, and most events add none.
        self._spent_since = lru_cache(1)(lambda start, _last_row: report.total(report.between(store, start, math.inf)))
        link.subscribe(f"{prefix}/status", self._on_status)
        link.on_connect.append(lambda: self._publish(unchanged_too=True))

    async def run(self) -> None:
        while not self._store.closing:
            last_event = self._store.last_event
            await self._publish()
            await self._store.wait_past(last_event, LOOK_S)

    async def _on_status(self, _: str, payload: bytes) -> None:
        if payload == b"online":
            await self._publish(unchanged_too=True)

    async def _publish(self, *, unchanged_too: bool = False) -> None:
        async with self._publishing:  # or an older state could be retained after a newer one
            before = self._published
            present = {topic: json.dumps(payload) for topic, payload in self._messages().items()}
            # An empty retained message removes a device. It is kept for repeating, since the broker may be away now.
            self._published = dict.fromkeys(before, "") | present
            for topic, payload in self._published.items():
                if unchanged_too or payload != before.get(topic):
                    await self._link.publish(topic, payload, retain=True)

    def _messages(self) -> dict[str, dict[str, Any]]:
        sessions, midnight = slotted(self._store), report.midnight(self._store.clock()).timestamp()
        contexts = [figures.of(self._store, each)["context_percent"] for each in sessions]
        today = self._spent_since(midnight, self._store.value("SELECT max(number) FROM spending"))
        entities, desk = usage.of_desk(today, midnight, [each for each in contexts if each is not None])
        desk |= {
            "state": most_urgent(sessions) or State.OFFLINE,
            "open_asks": self._store.value("SELECT count(*) FROM asks WHERE state = 'open'"),
            "do_not_disturb": switches.is_on(self._store, "do_not_disturb"),
        }
        messages = self._device("desk", DESK_TOPIC, DESK_ENTITIES | entities, desk)
        for account in self._allowances()[:MAX_ACCOUNTS]:
            key = usage.plain_id(account["label"])
            topic = f"andon/desk/accounts/{key}"
            messages |= self._device(f"quota_{key}", topic, *usage.of_account(account), f"{account['label']} quota")
        for node in self._nodes.all():
            messages |= self._node(node)
        return messages

    def _node(self, node: Node) -> dict[str, dict[str, Any]]:
        connection = self._online_nodes.online.get(node.id)
        state = {
            "online": connection is not None,
            "presence": connection.beat.presence if connection and connection.beat else None,
        }
        entities = {"online": ONLINE} | ({"presence": PRESENCE} if node.kind == "node02" else {})
        return self._device(node.id, f"andon/desk/nodes/{node.id}", entities, state)

    def _device(
        self, name: str, state_topic: str, entities: dict[str, dict[str, Any]], state: dict[str, Any], title: str = ""
    ) -> dict[str, dict[str, Any]]:
        discovery = {
            "device": {"identifiers": [f"andon_{name}"], "name": f"Andon {title or name}"},
            "origin": self._origin,
            "state_topic": state_topic,
            "availability_topic": STATUS_TOPIC,
            "components": {key: entity | {"unique_id": f"andon_{name}_{key}"} for key, entity in entities.items()},
        }
        return {f"{self._prefix}/device/andon_{name}/config": discovery, state_topic: state}
