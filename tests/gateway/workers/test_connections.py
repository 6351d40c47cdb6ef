"""The gateway's end of the line, with messages in the orders that a network only seldom gives."""

import asyncio
import time
from types import SimpleNamespace

import pytest

from gateway.api import worker_calls
from gateway.api.problems import create_app
from gateway.mqtt.workers import wire
from gateway.mqtt.workers.connections import WorkerConnections
from host.auth.tokens import Tokens
from host.desk.sessions.service import Sessions
from host.desk.sessions.states import SessionSettings
from host.jobs.agent_pool import AgentPool
from host.jobs.lifecycle import Lifecycle
from host.jobs.offers import WorkerOffer
from host.jobs.queries import is_running
from host.jobs.routing.router import Router
from host.jobs.routing.settings import RoutingSettings
from host.jobs.service import Jobs
from host.jobs.settings import JobSettings
from host.store.database import Store
from host.workers.messages import Snapshot
from host.workers.service import Invitation, Workers
from tests.support.databases import with_schema

KEY, INVITATION = "a" * 64, "b" * 64
UP, DOWN, STATUS = (wire.topic("laptop", leaf) for leaf in ("up", "down", "status"))


class RecordingLink:
    def __init__(self):
        self.handlers, self.said = {}, asyncio.Queue()

    def subscribe(self, pattern, handler):
        self.handlers[pattern.replace("+", "laptop")] = handler

    async def publish(self, topic, payload):
        self.said.put_nowait(wire.unseal([KEY], topic, payload)[1])

    async def send(self, head, body=b"", key=KEY):
        await self.handlers[UP](UP, wire.seal(key, UP, head, body))

    async def greet(self):
        await self.send({"kind": "hello", "id": "1"})
        return (await self.said.get())["talk"]

    async def snapshot(self, talk, number):
        body = Snapshot(sent_at=time.time(), offer=WorkerOffer(), sessions=[], asks={}, reasons={}).model_dump_json()
        call = {"method": "PUT", "target": "/worker/snapshot", "headers": [("content-type", "application/json")]}
        head = {"kind": "request", "talk": talk, "n": number, "id": str(number), "role": "worker", "more": False}
        await self.send(head | call, body.encode())


@pytest.fixture
async def line(tmp_path):
    async with Store(with_schema(tmp_path / "state.db")) as store:
        lifecycle = Lifecycle(
            Sessions(store, "desk", SessionSettings(), lambda _: None, is_running), AgentPool({}), JobSettings()
        )
        line, tokens = RecordingLink(), Tokens(store, {})
        line.workers = Workers(Jobs(lifecycle, Router(RoutingSettings(), {}), None))
        await line.workers.invite(Invitation(name="laptop"), INVITATION, "hash")
        await line.workers.join("laptop", KEY)
        worker_connections = WorkerConnections(line.workers, line, tokens)
        worker_connections.api = create_app(1000)
        worker_connections.api.state.services = SimpleNamespace(
            tokens=tokens, workers=line.workers, sessions=lifecycle.sessions
        )
        worker_connections.api.include_router(worker_calls.router)
        yield line


async def test_a_snapshot_that_the_will_has_overtaken_does_not_put_a_dead_worker_online(line):
    talk = await line.greet()
    await line.snapshot(talk, 1)
    assert ((await line.said.get())["status"], line.workers.all()[0].state) == (200, "online")
    await line.snapshot(talk, 2)
    playing = asyncio.all_tasks() - {asyncio.current_task()}
    await line.handlers[STATUS](STATUS, b"offline")
    await asyncio.gather(*playing)
    assert line.workers.all()[0].state == "offline"


async def test_a_lost_message_ends_the_talk_and_a_replayed_hello_does_not(line):
    talk = await line.greet()
    await line.greet()
    await line.snapshot(talk, 1)
    assert (await line.said.get())["status"] == 200
    for number in (3, 2):
        await line.snapshot(talk, number)
        assert await line.said.get() == {"kind": "lost", "talk": talk}


async def test_an_invitation_opens_no_talk(line):
    with pytest.raises(wire.Dropped, match="bad seal"):
        await line.send({"kind": "hello", "id": "1"}, key=INVITATION)
