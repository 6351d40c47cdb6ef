"""Runs a worker: a store, sessions, asks and runners of its own, and a line to the gateway for all the rest."""

import asyncio
import json
import logging
import sys
from collections.abc import Callable, Coroutine, Mapping
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import Any
from urllib.parse import urlencode

from gateway import ports
from gateway.agents.command import LAUNCH
from gateway.config import Config
from gateway.home import Home
from gateway.hooks.claude_files import ClaudeFiles
from gateway.processes import ProcessProbe
from gateway.reloading import Reloader
from gateway.running import Loop, Server, kept_running, serve_until, sole_use_of, write_runtime
from gateway.services import own_tokens, risk_rules
from gateway.spool import HookSpool
from gateway.stopping import stop_signal
from gateway.stores import StoreChecks
from gateway.team.remote import reap_forever
from gateway.watchdog.traces import watchable
from gateway.workers.door import create_door
from gateway.workers.duties import Duties
from gateway.workers.login import Login
from gateway.workers.uplink import Uplink
from host import projects
from host.asks.service import Asks
from host.clock import SteadyClock
from host.context import Context
from host.errors import AndonError, Invalid
from host.housekeeping import Deadlines, prune_forever
from host.jobs.attempts import Surroundings
from host.jobs.dispatch import Dispatcher
from host.jobs.executor import Executor, owner_environment
from host.jobs.records import Job
from host.jobs.service import Jobs
from host.repositories import WORK_FOLDER
from host.routing.router import Router
from host.routing.settings import RoutingSettings
from host.sessions.service import Sessions
from host.sessions.watch import Watch
from host.store.database import Store
from host.workers.errands import Errands

ASKING_S = 10
log = logging.getLogger(__name__)


class WorkerServices:
    def __init__(self, home: Home, config: Config, store: Store, login: Login, port_flags: Mapping[str, int]) -> None:
        self.home, self.store, self.uplink = home, store, Uplink(login)
        SteadyClock(store)
        self.reloader = Reloader(home.config, config, store, self._prepare, port_flags)
        self.tokens = own_tokens(home, store)
        probe = ProcessProbe()
        self.sessions = Sessions(store, login.name, config.sessions, probe.find, HookSpool(home.spool, store))
        self.asks = Asks(self.sessions, config.asks, risk_rules(home, config), probe.birth_of, ClaudeFiles())
        secrets = [login.password, login.key, *map(home.secret, (home.owner_token, home.agent_token))]
        self.executor = Executor(home.jobs, owner_environment((), secrets) | {"GATEWAY_HOME": str(home.root)})
        self.errands = Errands(self.sessions, self.executor, home.root / WORK_FOLDER)
        self.errands.allow(config.worker, config.jobs, config.agents)
        # Nothing is submitted here, so its router and its peers are never asked.
        jobs = Jobs(self.errands, Router(RoutingSettings(), {}), str)
        surroundings = Surroundings(home.root, [sys.executable, *LAUNCH], self._context, self._is_worktree_needed)
        self._dispatcher = dispatcher = Dispatcher(jobs, self.executor, surroundings)

        self._checks = StoreChecks(home, store)

        def retention() -> Coroutine[Any, Any, None]:
            return prune_forever(store, self.reloader.config.retention, dispatcher.sweep)

        self.loops: dict[str, Loop] = {
            "broker link": self.uplink.link.run,
            "gateway": self._converse,
            "deadlines": Deadlines(self.sessions, self.asks).run,
            "process watch": Watch(self.sessions, self.asks, probe).run,
            "jobs": dispatcher.run,
            "store checks": self._checks.run,
            "roles": partial(reap_forever, home),
            "retention": partial(self.reloader.follow, "retention", retention),
            "gateway.toml": self.reloader.run,
        }

    def problems(self) -> list[str]:
        problems = (self.store.failure or self._dispatcher.problem, self.uplink.problem, self.reloader.problem)
        return [problem for problem in dict.fromkeys((*problems, *self._checks.problems)) if problem]

    async def _converse(self) -> None:
        duties = Duties(self.uplink, self.errands, self.asks, self.executor)
        await self.uplink.converse(duties.report, duties.obey, duties.deliver)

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
        risk = risk_rules(self.home, config)

        def apply() -> None:
            self.errands.allow(config.worker, config.jobs, config.agents)
            self.sessions.settings = config.sessions
            self.asks.configure(config.asks, risk)

        return apply


async def serve(home: Home, config: Config, port_flags: Mapping[str, int]) -> None:
    stop, login = stop_signal(), Login.read(home.worker_login)
    if not config.api.bind.is_loopback:
        raise Invalid("[api] bind: a worker listens for its own machine alone; remove that key")
    # A reply that the line has cut is broken off on purpose.
    logging.getLogger("uvicorn.error").addFilter(lambda record: "without completing response" not in str(record.msg))
    async with AsyncExitStack() as stack:
        stack.enter_context(sole_use_of(home))
        listener = stack.enter_context(ports.listen(str(config.api.bind), config.api.port, "the API", "--api-port"))
        store = await stack.enter_async_context(Store(home.state_db))
        services, address = WorkerServices(home, config, store, login, port_flags), listener.getsockname()

        def publish() -> None:
            named = services.reloader.config.model_copy(update={"host": login.name})
            write_runtime(home, named, {"api_port": address[1]})

        await stack.enter_async_context(kept_running(services.loops))
        publish()
        stack.enter_context(watchable(home))
        services.reloader.watchers.append(publish)
        log.info("Andon is up as the worker %s: API on %s:%d, home in %s", login.name, *address, home.root)
        await serve_until(stop, {Server(create_door(services)): listener}, store)
    log.info("stopped")
