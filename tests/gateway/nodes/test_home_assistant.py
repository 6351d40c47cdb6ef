"""Discovery on the real broker. The subscriber reads it by Home Assistant's rules; no Home Assistant runs."""

import json
import time
from contextlib import contextmanager
from datetime import datetime

import jinja2
import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from gateway.nodes.boards.hardware import resolve
from gateway.nodes.emulated import emulated_node
from hil.bench.waiting import until

ENABLED = "home_assistant.enabled = true"
SHARED_OPTIONS = {"device", "origin", "components", "state_topic", "availability_topic", "qos", "encoding"}


class Listener:
    def __init__(self, client):
        self.client, self.topics = client, {}
        client.on_message = lambda _, __, message: self.topics.update({message.topic: message.payload})
        client.on_connect = lambda *_: client.subscribe([("homeassistant/#", 0), ("andon/desk/#", 0)])

    def entities(self):
        """What each discovered entity would show."""
        topics, shown = self.topics.copy(), {}
        for topic, payload in topics.items():
            if not (topic.startswith("homeassistant/device/") and topic.endswith("/config") and payload):
                continue
            device = json.loads(payload)
            assert device.keys() <= SHARED_OPTIONS
            assert device["device"]["identifiers"] and device["origin"]["name"]
            state = topics.get(device["state_topic"])
            for entity in device["components"].values():
                assert entity["platform"] in ("sensor", "binary_sensor")
                value = "unavailable"
                if state and topics.get(device["availability_topic"]) == b"online":
                    value = jinja2.Template(entity["value_template"]).render(value_json=json.loads(state))
                    assert value in entity.get("options", [value])
                shown[entity["unique_id"].removeprefix("andon_")] = value
        return shown

    def sees(self, **expected):
        """None stands for no such entity."""
        until(lambda: {name: self.entities().get(name) for name in expected} == expected, seen=self.entities)


@contextmanager
def listening(gateway):
    client = Client(CallbackAPIVersion.VERSION2)
    client.username_pw_set("owner", gateway.home.owner_token.read_text().strip())
    listener = Listener(client)
    client.connect("127.0.0.1", gateway.runtime["mqtt_port"])
    client.loop_start()
    try:
        yield listener
    finally:
        client.disconnect()
        client.loop_stop()


def test_nothing_is_announced_unless_enabled(gateway):
    with listening(gateway) as home:
        until(lambda: home.topics.get("andon/desk/gateway") == b"online")
        gateway.client.report("a", "s", "done")
        gateway.stop()
        until(lambda: home.topics["andon/desk/gateway"] == b"offline")
        assert list(home.topics) == ["andon/desk/gateway"]


@pytest.mark.gateway_process
def test_desk_is_announced_kept_current_and_announced_again_on_a_birth_message(start_gateway):
    gateway = start_gateway(ENABLED)
    with listening(gateway) as home:
        home.sees(desk_state="offline", desk_open_asks="0", desk_do_not_disturb="OFF")
        gateway.client.ask("claude", "s", "Bash", "a private command")
        home.sees(desk_state="waiting", desk_open_asks="1")
        assert "private" not in str(home.topics)
        home.topics = {"andon/desk/gateway": b"online"}
        home.client.publish("homeassistant/status", "online")
        home.sees(desk_state="waiting")
        gateway.process.kill()
        home.sees(desk_state="unavailable")


def test_quotas_and_the_day_s_spending_are_announced_and_what_is_not_known_is_unknown(start_gateway):
    gateway, resets_at = start_gateway(ENABLED), int(time.time()) + 7200
    with listening(gateway) as home:
        home.sees(desk_cost_today="0", desk_fullest_context="None")
        window = {"window": "five_hour", "used_percent": 42, "resets_at": resets_at}
        gateway.client.report("codex", "s", "done", usage={"quotas": [window], "totals": {"output_tokens": 7}})
        home.sees(quota_codex_five_hour_used="42.0", quota_codex_limited="OFF", desk_cost_today="None")
        assert datetime.fromisoformat(home.entities()["quota_codex_five_hour_resets"]).timestamp() == resets_at
        usage = {"quotas": [window | {"window": "a.b-c"}], "totals": {"cost_usd": 2.5}, "context_percent": 61}
        gateway.client.report("a/#+'}}", "s", "done", usage=usage)
        home.sees(desk_cost_today="2.5", desk_tokens_today="7", desk_fullest_context="61.0")
        until(lambda: [*home.entities().values()].count("42.0") == 2)


@pytest.mark.slow
def test_node_shows_its_presence_and_its_removal_is_repeated_on_a_birth_message(start_gateway):
    gateway = start_gateway(ENABLED)
    node = emulated_node(gateway.client, gateway.home, "node02", resolve("node02"), lambda _: None)
    with listening(gateway) as home:
        with node as (_, board):
            board.set_presence(True)
            home.sees(node02_online="ON", node02_presence="ON")
        home.sees(node02_online="OFF", node02_presence="None")
        missed_the_removal = home.topics.copy()
        gateway.client.request("DELETE", "/v1/nodes/node02")
        home.sees(node02_online=None)
        home.topics = missed_the_removal
        home.client.publish("homeassistant/status", "online")
        home.sees(node02_online=None)
    with listening(gateway) as newcomer:
        newcomer.sees(desk_state="offline", node02_online=None)
