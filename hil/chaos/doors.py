"""The ways in which work reaches the gateway. Each offers an input once, and files whatever receipt comes back."""

import hmac
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import httpx
from paho.mqtt.client import Client as MqttClient
from paho.mqtt.client import MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from gateway.client import Client, Json
from gateway.demo.scratch import ScratchGateway
from hil.bench.waiting import PATIENCE_S, until
from hil.chaos.records import AckRecord, Records
from hil.chat.telegram import TelegramStandIn
from host.base.errors import Unavailable

AGENT = "recorder"
TEAM = "web"
SECRET = "only for this run"
RESEND_S = 0.5
ACTIONS: dict[str, Json] = {"job": {"agent": AGENT}, "message": {"team": TEAM, "to": "bob"}, "remember": {}}
SOURCES: dict[str, Json] = {"webhook": {"signature": "github", "secret": SECRET}, "mqtt": {}}
ROUTES = {
    f"{source}-{action}": {"source": source, "action": action, "template": "{{ payload.id }}", "rate_per_minute": 6000}
    | of_source
    | of_action
    for source, of_source in SOURCES.items()
    for action, of_action in ACTIONS.items()
}


class Door(NamedTuple):
    name: str
    actions: tuple[str, ...]
    # Raises Unavailable if no receipt came.
    offer: Callable[[str], None]


@dataclass
class Sender:
    records: Records
    api: Client
    http: httpx.Client
    mqtt: MqttClient
    telegram: TelegramStandIn
    _said: set[str] = field(default_factory=set)

    def by_api(self, text: str) -> None:
        job = self.api.submit(text, agent=AGENT, idempotency_key=text)
        self.records.inputs[text].receipts.append(AckRecord(job=job["id"]))

    def by_webhook(self, text: str) -> None:
        sent, body = self.records.inputs[text], json.dumps({"id": text}).encode()
        signature = hmac.digest(SECRET.encode(), body, "sha256").hex()
        headers = {"X-Hub-Signature-256": f"sha256={signature}", "X-GitHub-Delivery": text}
        try:
            response = self.http.post(f"/webhooks/webhook-{sent.action}", content=body, headers=headers)
        except httpx.TransportError as error:
            raise Unavailable(repr(error)) from error
        if response.status_code == httpx.codes.SERVICE_UNAVAILABLE:
            raise Unavailable(response.json()["detail"])
        _file(self.records, text, response.raise_for_status().json())

    def by_mqtt(self, text: str) -> None:
        sent = self.records.inputs[text]
        earlier = len(sent.receipts)
        self.mqtt.publish(f"andon/clients/owner/routes/mqtt-{sent.action}", json.dumps({"id": text}))
        _await_receipt(lambda: sent.receipts[earlier:])

    def by_telegram(self, text: str) -> None:
        """The service sends again by itself, until a poll's offset acknowledges a message and makes it forget."""
        sent = self.records.inputs[text]
        if text not in self._said:
            self._said.add(text)
            self.telegram.owner.say(text if sent.action == "job" else f"/remember {text}")
        _await_receipt(lambda: not self.telegram.unconfirmed)
        sent.receipts[:] = [AckRecord()]


def _await_receipt(has_come: Callable[[], object]) -> None:
    try:
        until(has_come, "a receipt", RESEND_S)
    except TimeoutError as error:
        raise Unavailable(str(error)) from None


def _file(records: Records, text: str, receipt: Json) -> None:
    if receipt["status"] in ("accepted", "repeat"):
        records.inputs[text].receipts.append(AckRecord(receipt["status"] == "accepted", receipt.get("job")))
    else:
        records.mishaps.append(f"{text} got the receipt {receipt}")


@contextmanager
def open_doors(
    records: Records, gateway: ScratchGateway, api: Client, telegram: TelegramStandIn
) -> Iterator[list[Door]]:
    def on_receipt(_client: MqttClient, _data: Any, message: MQTTMessage) -> None:
        receipt = json.loads(message.payload)
        _file(records, receipt["id"], receipt)

    mqtt = MqttClient(CallbackAPIVersion.VERSION2)
    mqtt.username_pw_set("owner", gateway.home.owner_token.read_text().strip())
    mqtt.on_connect = lambda client, *_: client.subscribe("andon/clients/owner/receipts", 1)
    mqtt.on_message = on_receipt
    mqtt.reconnect_delay_set(1, 1)
    mqtt.connect_async("127.0.0.1", gateway.runtime["mqtt_port"])
    mqtt.loop_start()
    url = f"http://127.0.0.1:{gateway.runtime['webhook_port']}"
    try:
        with httpx.Client(base_url=url, trust_env=False, verify=False, timeout=PATIENCE_S) as http:
            sender = Sender(records, api, http, mqtt, telegram)
            yield [
                Door("api", ("job",), sender.by_api),
                Door("webhook", tuple(ACTIONS), sender.by_webhook),
                Door("mqtt", tuple(ACTIONS), sender.by_mqtt),
                Door("telegram", ("job", "remember"), sender.by_telegram),
            ]
    finally:
        mqtt.disconnect()
        mqtt.loop_stop()
