"""Sessions, asks and jobs on a real database, under a clock that moves only when a test says so."""

import json
from contextlib import asynccontextmanager

from gateway.agents.for_desk import SessionFiles, agent_paths
from host.base import projects
from host.desk.ask_request import AskRequest
from host.desk.ask_service import Answerer, Asks, AskSettings
from host.desk.asks.answers import Answer
from host.desk.risk import RiskRules
from host.desk.sessions.reports import Report
from host.desk.sessions.service import Sessions
from host.desk.sessions.states import SessionSettings
from host.jobs import records as jobs
from host.jobs.agent_pool import AgentPool
from host.jobs.drivers import Verdict
from host.jobs.lifecycle import Lifecycle
from host.jobs.queries import is_running
from host.jobs.settings import JobSettings
from host.jobs.spool import Ending
from host.jobs.states import JobState
from host.jobs.verdicts import AttemptOutcome
from host.recap.service import Recaps
from host.store.database import Store
from host.store.sql import new_id
from tests.support.databases import with_schema

START = 1_800_000_000.0
LISTS = ("waiting", "failed", "finished", "decided", "working")


class Office:
    def __init__(self, store, folder):
        self.store, self.folder, self.now = store, folder, START
        store.clock = lambda: self.now
        self.sessions = Sessions(store, "desk", SessionSettings(discover=False), lambda _: None, is_running)
        rules = RiskRules(folder / "home", folder, agent_paths(folder), {})
        self.asks = Asks(self.sessions, AskSettings(), rules, lambda _: None, SessionFiles())
        self.lifecycle = Lifecycle(self.sessions, AgentPool({}), JobSettings())
        self.recaps = Recaps(self.sessions, lambda: 30)

    def project(self, name):
        (self.folder / name).mkdir(parents=True, exist_ok=True)
        return str(self.folder / name)

    async def advance(self, seconds):
        self.now += seconds
        await self.store.write(lambda tx: (self.asks.expire(tx), self.sessions.expire(tx)))

    async def report(self, session, state, project="shop", **fields):
        """A second later."""
        self.now += 1
        given = {"agent": "claude", "cwd": self.project(project)} | fields
        return await self.sessions.report(Report(session=session, state=state, **given))

    async def turn(self, session, state="done", project="shop", prompt="Go on", **fields):
        await self.report(session, "working", project, prompt=prompt, terminal="kitty")
        return await self.report(session, state, project, **fields)

    async def ask(self, session, text, project="shop", **fields):
        self.now += 1
        given = {"agent": "claude", "tool": "Bash", "cwd": self.project(project)} | fields
        return await self.asks.open(AskRequest(session=session, text=text, **given))

    async def answer(self, ask, decision, who="owner", door="cli"):
        self.now += 1
        return await self.asks.answer(ask.id, Answer(decision=decision), Answerer(who, door))

    async def submit(self, prompt, project="shop", **fields):
        self.now += 1
        cwd = self.project(project)
        job = jobs.Job(
            *(new_id(), "desk", "codex", "code", cwd, 600, "cli", "owner", self.now, self.now, prompt),
            project=projects.noted(cwd),
            **fields,
        )
        await self.store.write(lambda tx: jobs.insert(tx, job))
        return job.id

    async def begin(self, job_id):
        await self.store.write(lambda tx: self.lifecycle.begin(tx, jobs.by_id(tx, job_id), "command"))

    async def end(self, job_id, state, **verdict):
        self.now += 1
        reason = None if state == "done" else "agent_error"
        outcome = AttemptOutcome(Ending("exit", self.now, 0), Verdict(JobState(state), reason, **verdict))
        await self.store.write(lambda tx: self.lifecycle.conclude(tx, jobs.attempts(tx, job_id)[-1], outcome))

    async def retry(self, job_id):
        await self.store.write(lambda tx: self.lifecycle.reopen(tx, jobs.by_id(tx, job_id), {"cause": "retry"}))

    def log(self):
        return [row | {"data": json.loads(row["data"])} for row in self.store.all("SELECT * FROM events ORDER BY id")]

    async def listed(self, name, since=START):
        """One list of every project."""
        return [entry for project in (await self.recaps.read(since))["projects"] for entry in project[name]]


@asynccontextmanager
async def office_in(folder):
    async with Store(with_schema(folder / "state.db")) as store:
        yield Office(store, folder)
