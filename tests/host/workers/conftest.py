"""A worker's store and the gateway's, each with a clock that the test moves, and no network between them."""

from contextlib import AsyncExitStack
from pathlib import Path

import pytest

from gateway.agents.for_desk import SessionFiles, agent_paths
from host.desk.ask_request import AskRequest
from host.desk.ask_service import Asks, AskSettings
from host.desk.risk import RiskRules
from host.desk.sessions.reports import Report
from host.desk.sessions.service import Sessions
from host.desk.sessions.states import SessionSettings
from host.desk.sessions.text_keeper import kept_s
from host.jobs.agent_pool import AgentPool
from host.jobs.lifecycle import Lifecycle
from host.jobs.offers import WorkerOffer
from host.jobs.queries import is_running
from host.jobs.routing.router import Router
from host.jobs.routing.settings import RoutingSettings
from host.jobs.service import Jobs
from host.jobs.settings import JobSettings
from host.store.database import Store
from host.store.sql import PageRequest
from host.workers import remote_attempts, snapshots
from host.workers.service import Invitation, Workers
from tests.support.databases import with_schema

SLOW_S = 3 * 3600


class Machine:
    def __init__(self, store, host):
        self.store, self.sessions = store, Sessions(store, host, SessionSettings(), lambda _: None, is_running)
        self.asks = Asks(
            self.sessions,
            AskSettings(),
            RiskRules(Path("/a"), Path("/b"), agent_paths(Path("/b")), {}),
            lambda _: None,
            SessionFiles(),
        )

    def lights(self):
        return [(session.session, session.light) for session in self.sessions.list(PageRequest()).items]


class Pair:
    now, builder, offer = 1_800_000_000.0, None, WorkerOffer()

    async def sync(self):
        self.builder = self.builder or snapshots.SnapshotBuilder(self.laptop.store, "laptop")
        sent = []
        while snapshot := self.builder.news(self.offer, kept_s(self.laptop.sessions.settings), self.counted()):
            await self.workers.apply_snapshot("laptop", snapshot)
            sent.append(snapshot)
        return sent

    def counted(self):
        return self.workers.counted_spending("laptop")

    async def cut(self):
        self.builder = None
        await self.workers.lose("laptop", "no word")

    async def follow_orders(self):
        for ask_id, closure in remote_attempts.current(self.desk.store, "laptop").closures.items():
            await snapshots.close(self.laptop.asks, ask_id, closure)

    async def report(self, state):
        await self.laptop.sessions.report(Report(agent="claude", session="s", state=state))

    async def ask(self):
        return await self.laptop.asks.open(
            AskRequest(agent="claude", session="s", tool="Bash", text="ls", timeout_s=60)
        )

    async def wait(self, seconds):
        self.now += seconds
        for machine in (self.desk, self.laptop):
            await machine.store.write(machine.asks.expire)
            await machine.store.write(machine.sessions.expire)


@pytest.fixture
async def pair(tmp_path):
    """The laptop's clock is three hours slow."""
    pair = Pair()
    async with AsyncExitStack() as stack:
        pair.desk = Machine(
            await stack.enter_async_context(Store(with_schema(tmp_path / "a.db"), lambda: pair.now)), "desk"
        )
        slow = Store(with_schema(tmp_path / "b.db"), lambda: pair.now - SLOW_S)
        pair.laptop = Machine(await stack.enter_async_context(slow), "laptop")
        lifecycle = Lifecycle(pair.desk.sessions, AgentPool({}), JobSettings())
        pair.workers = Workers(Jobs(lifecycle, Router(RoutingSettings(), {}), None))
        await pair.workers.invite(Invitation(name="laptop"), "invitation", "hash")
        await pair.workers.join("laptop", "key")
        yield pair
