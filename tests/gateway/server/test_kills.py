"""kill -9 at random moments, under load from every channel. `KILL_SEED` picks other moments.

Nothing is judged by the gateway's own records: senders note what was acknowledged, and the agent notes each start.
"""

import asyncio
import hmac
import json
import os
import random
import signal
import socket
from collections import Counter
from contextlib import suppress

import aiomqtt
import httpx
import pytest
import tomlkit

from gateway.mqtt.link import STATUS_TOPIC
from hil.bench.waiting import PATIENCE_S, until
from hil.chat.telegram import TelegramStandIn
from host.team.local_mail import LocalMail

pytestmark = pytest.mark.slow

KILLS = 20
SEED = int(os.environ.get("KILL_SEED", "8"))
SECRET = "hush"
MAX_GAP_S = 0.02
ROUTES = {"job": {"agent": "recorder"}, "message": {"team": "web", "to": "bob"}, "remember": {}}


class Sender:
    """Each input is a text that names its action, and is its own id."""

    # A job costs a process, so most of the load is of the cheaper actions.
    mix = ("job",) * 3 + ("message", "remember") * 5

    def __init__(self, gateway):
        self.gateway, self.name = gateway, type(self).__name__.lower()
        self.random = random.Random(f"{SEED} {self.name}")
        self.sent, self.acknowledged = [], []
        self.lost = set()

    @property
    def unacknowledged(self):
        return [text for text in self.sent if text not in self.acknowledged]

    def resends(self):
        """What has no acknowledgement, and one that has: that must come back as a repeat."""
        return self.unacknowledged + self.acknowledged[-1:]

    async def texts(self, with_new):
        for text in self.resends():
            yield text
        for action in self.random.sample(self.mix, len(self.mix)) if with_new else ():
            await asyncio.sleep(self.random.uniform(0, MAX_GAP_S))
            if self.gateway.process.poll() is None:
                self.sent.append(f"{action}_{self.name}_{len(self.sent)}")
                yield self.sent[-1]

    def note(self, text, status):
        assert status in ("accepted", "repeat")
        if text not in self.acknowledged:
            self.acknowledged.append(text)
        elif status == "accepted":
            self.lost.add(text)


def action_of(text):
    return text.partition("_")[0]


class Webhook(Sender):
    async def send(self, with_new):
        url = f"http://127.0.0.1:{self.gateway.runtime['webhook_port']}/webhooks/"
        async with httpx.AsyncClient(base_url=url, trust_env=False, verify=False, timeout=60) as http:
            await asyncio.gather(*[asyncio.create_task(self.post(http, text)) async for text in self.texts(with_new)])

    async def post(self, http, text):
        body = json.dumps({"id": text}).encode()
        signature = hmac.digest(SECRET.encode(), body, "sha256").hex()
        headers = {"X-Hub-Signature-256": f"sha256={signature}", "X-GitHub-Delivery": text}
        with suppress(httpx.TransportError):
            response = await http.post(f"webhook-{action_of(text)}", content=body, headers=headers)
            self.note(text, response.json()["status"])


class Mqtt(Sender):
    async def send(self, with_new):
        port, token = self.gateway.runtime["mqtt_port"], self.gateway.home.owner_token.read_text().strip()
        options = {"timeout": 60, "socket_options": [(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)]}
        async with aiomqtt.Client("127.0.0.1", port, username="owner", password=token, **options) as client:
            await client.subscribe([("andon/clients/owner/receipts", 1), (STATUS_TOPIC, 1)])
            await asyncio.gather(self.publish(client, with_new), self.listen(client, with_new))

    async def publish(self, client, with_new):
        async for text in self.texts(with_new):
            await client.publish(f"andon/clients/owner/routes/mqtt-{action_of(text)}", json.dumps({"id": text}))

    async def listen(self, client, until_killed):
        """The broker outlives the gateway, and passes on its will after its last receipt."""
        while until_killed or self.unacknowledged:
            message = await anext(client.messages)
            if message.payload == b"offline":
                return
            if not message.topic.matches(STATUS_TOPIC):
                receipt = json.loads(message.payload)
                self.note(receipt["id"], receipt["status"])


class Telegram(Sender):
    """The service sends again by itself, until a poll's offset acknowledges a message and makes it forget."""

    mix = ("job",) * 2 + ("remember",) * 4

    def __init__(self, gateway, service):
        super().__init__(gateway)
        self.service = service

    def resends(self):
        return []

    async def send(self, with_new):
        watching = asyncio.create_task(self.watch(with_new))
        async for text in self.texts(with_new):
            self.service.owner.say(text if action_of(text) == "job" else f"/remember {text}")
        await watching

    async def watch(self, until_killed):
        while self.gateway.process.poll() is None and (until_killed or self.unacknowledged):
            await asyncio.sleep(0.002)
            self.acknowledged = self.sent[: len(self.sent) - self.service.unconfirmed]


def configure(service, starts):
    recorder = {"driver": "command", "command": ["sh", "-c", 'echo "$(cat)" | tee -a "$0"', str(starts)]}
    sources = {"webhook": {"signature": "github", "secret": SECRET, "rate_per_minute": 100_000}, "mqtt": {}}
    routes = {
        f"{source}-{action}": {"source": source, "action": action, "template": "{{ payload.id }}"} | keys | own
        for source, keys in sources.items()
        for action, own in ROUTES.items()
    }
    tables = tomlkit.dumps({"agents": {"recorder": recorder | {"context": False}}, "routes": routes})
    return tables + service.config(cwd=str(starts.parent), agent="recorder")


def until_every_channel_is_open(gateway, service, earlier_calls):
    until(lambda: gateway.client.request("GET", "/v1/diagnostics")["broker"]["problem"] is None, "the broker")
    until(lambda: any(call.method == "getUpdates" for call in service.calls[earlier_calls:]), "a poll")


async def kill_under_load(gateway, senders, moments):
    """The moment is a little after some sender's so-manyth acknowledgement, however fast the machine is."""
    trigger = moments.choice(senders)
    goal = len(trigger.sent) + moments.randint(1, len(trigger.mix))
    delay_s = moments.choice([0, moments.uniform(0, 0.005), moments.uniform(0, 0.1)])
    async with asyncio.timeout(3 * PATIENCE_S), asyncio.TaskGroup() as load:
        for sender in senders:
            load.create_task(sender.send(with_new=True))
        while len(trigger.acknowledged) < goal:
            await asyncio.sleep(0.001)
        await asyncio.sleep(delay_s)
        gateway.process.kill()
    assert gateway.stop() == -signal.SIGKILL


@pytest.mark.gateway_process
@pytest.mark.timeout(1200)
async def test_twenty_kills_lose_no_acknowledged_input_and_start_no_job_twice(start_gateway, tmp_path):
    starts, moments, cut_off = tmp_path / "starts", random.Random(SEED), Counter()
    starts.touch()
    with TelegramStandIn() as service:
        gateway = start_gateway(configure(service, starts))
        senders = [Webhook(gateway), Mqtt(gateway), Telegram(gateway, service)]
        until_every_channel_is_open(gateway, service, 0)
        for _ in range(KILLS):
            await kill_under_load(gateway, senders, moments)
            cut_off.update({sender.name: len(sender.unacknowledged) for sender in senders})
            earlier_calls = len(service.calls)
            gateway.start()
            until_every_channel_is_open(gateway, service, earlier_calls)
        await asyncio.wait_for(asyncio.gather(*(sender.send(with_new=False) for sender in senders)), 3 * PATIENCE_S)

        def effects():
            with LocalMail(gateway.home.team_db) as mail:
                messages = [message.text for message in mail.history("web", limit=1000)]
            entries = [entry["text"] for entry in gateway.client.items("/v1/memory")]
            return Counter(starts.read_text().split() + messages + [text for text in entries if " " not in text])

        sent = Counter(text for sender in senders for text in sender.acknowledged)
        until(lambda: not sent - effects(), "each input to take effect", 300, seen=lambda: sent - effects())
        until(lambda: not (gateway.client.jobs("pending") or gateway.client.jobs("running")), "the jobs to end", 120)

        assert [sender.lost | {*sender.unacknowledged} for sender in senders] == [set()] * len(senders)
        assert effects() == sent
        ended = Counter((job["state"], job["result"].strip()) for job in gateway.client.jobs())
        assert ended == Counter(("done", text) for text in sent if action_of(text) == "job")
        assert cut_off.total(), "no kill came while an input was on its way"
        print(f"{sent.total()} inputs, {ended.total()} of them jobs; on their way at a kill: {dict(cut_off)}")
