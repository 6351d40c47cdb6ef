"""Builds the parts of a running worker: a store, sessions, asks and runners of its own, and its connection."""

import asyncio
import json
import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from urllib.parse import urlencode

from gateway.config import Config
from gateway.home import Home
from gateway.mqtt.workers.login import WorkerLogin
from gateway.server.machine import MachineServices
from gateway.team.remote import reap_forever
from gateway.workers.sync import WorkerSync
from gateway.workers.uplink import Uplink
from host.base import projects
from host.base.errors import AndonError
from host.base.repositories import WORK_FOLDER
from host.jobs.executor import Executor, owner_environment
from host.jobs.offers import qualified
from host.jobs.prompts import Context
from host.jobs.records import Job
from host.store.database import Store
from host.workers.worker_attempts import WorkerAttempts

ASKING_S = 10
log = logging.getLogger(__name__)


class WorkerServices(MachineServices):
    def __init__(
        self, home: Home, config: Config, store: Store, login: WorkerLogin, port_flags: Mapping[str, int]
    ) -> None:
        super().__init__(home, config, store, login.name, port_flags)
        self.uplink = Uplink(login)
        secrets = [login.password, login.key, *map(home.secret, (home.owner_token, home.agent_token))]
        self.executor = Executor(home.jobs, owner_environment((), secrets) | {"GATEWAY_HOME": str(home.root)})
        self.attempts = WorkerAttempts(self.sessions, self.executor, home.root / WORK_FOLDER)
        self.attempts.allow(config.worker, config.jobs, config.agents)
        self._run_jobs(self.attempts.lifecycle, self.attempts.conclude, self.executor)
        self.loops |= {"broker link": self.uplink.link.run, "gateway": self._run_talk}
        self.loops["roles"] = partial(reap_forever, home)

    def problems(self) -> list[str]:
        problems = (self.store.failure or self._dispatcher.problem, self.uplink.problem, self.reloader.problem)
        return [problem for problem in dict.fromkeys((*problems, *self.store_checks.problems)) if problem]

    def _name_accounts(self) -> None:
        """Its jobs and their sessions have the names by which the gateway knows its agents."""
        super()._name_accounts()
        accounts = self.sessions.accounts
        accounts.remote = {qualified(name, accounts.host): account for name, account in accounts.own.items()}

    async def _run_talk(self) -> None:
        sync = WorkerSync(self.uplink, self.attempts, self.asks, self.executor)
        await self.uplink.run_talk(sync.report, sync.follow_orders, sync.deliver)

    async def _context(self, prompt: str, cwd: str) -> Context:
        """A job is better run without context than not at all."""
        # Only this machine can see which repository the folder is in.
        project = await asyncio.to_thread(projects.of, cwd, self.sessions.host)
        target = f"/v1/memory/context?{urlencode({'project': project.name, 'project_id': project.id})}"
        with suppress(AndonError):
            task = json.dumps({"prompt": prompt, "cwd": cwd}).encode()
            return Context(**json.loads(await self.uplink.call("POST", target, task)))
        return Context()

    async def _is_worktree_needed(self, job: Job) -> bool:
        """Only the gateway knows the jobs that are pending. Without its word, the checkout stays."""
        with suppress(AndonError, TimeoutError):
            async with asyncio.timeout(ASKING_S):
                return bool(json.loads(await self.uplink.call("GET", f"/worker/worktrees/{job.id}"))["is_needed"])
        return True

    def _prepare(self, config: Config) -> Callable[[], None]:
        risk = self._risk_rules(config)

        def apply() -> None:
            self.attempts.allow(config.worker, config.jobs, config.agents)
            self.sessions.settings = config.sessions
            self.asks.settings, self.asks.rules = config.asks, risk

        return apply
