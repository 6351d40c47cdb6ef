"""The gateway's end of the line, with messages in the orders that a network only seldom gives."""

import asyncio
import time
from types import SimpleNamespace

import pytest

from gateway.api.problems import create_app
from gateway.workers import routes, wire
from gateway.workers.switchboard import Switchboard
from host.jobs.lifecycle import Lifecycle
from host.jobs.offers import Offer
from host.jobs.service import Jobs
from host.jobs.settings import JobSettings
from host.jobs.staff import Staff
from host.routing.router import Router
from host.routing.settings import RoutingSettings
from host.sessions.service import Sessions
from host.sessions.states import SessionSettings
from host.store.database import Store
from host.tokens import Tokens
from host.workers.messages import Snapshot
from host.workers.service import Invitation, Workers

KEY, INVITATION = "a" * 64, "b" * 64
UP, DOWN, STATUS = (wire.topic("laptop", leaf) for leaf in ("up", "down", "status"))


class Line:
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
        body = Snapshot(sent_at=time.time(), offer=Offer(), sessions=[], asks={}, reasons={}).model_dump_json()
        call = {"method": "PUT", "target": "/worker/snapshot", "headers": [("content-type", "application/json")]}
        head = {"kind": "request", "talk": talk, "n": number, "id": str(number), "role": "worker", "more": False}
        await self.send(head | call, body.encode())


@pytest.fixture
async def line(tmp_path):
    async with Store(tmp_path / "state.db") as store:
        lifecycle = Lifecycle(Sessions(store, "desk", SessionSettings(), lambda _: None), Staff({}), JobSettings())
        line, tokens = Line(), Tokens(store, {})
        line.workers = Workers(Jobs(lifecycle, Router(RoutingSettings(), {}), None))
        await line.workers.invite(Invitation(name="laptop"), INVITATION, "hash")
        await line.workers.join("laptop", KEY)
        switchboard = Switchboard(line.workers, line, tokens)
        switchboard.api = create_app("Andon", 1000)
        switchboard.api.state.services = SimpleNamespace(tokens=tokens, workers=line.workers)
        switchboard.api.include_router(routes.router)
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
