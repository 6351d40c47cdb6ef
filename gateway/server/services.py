"""Builds the parts of a running gateway and wires them together. The doors reach everything through here."""

import asyncio
import math
import sys
from collections.abc import Callable, Collection, Coroutine, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from gateway import callbacks
from gateway.agents.command import LAUNCH
from gateway.chat.channels import build_channels
from gateway.config import Config
from gateway.home import Home
from gateway.hooks.claude_files import ClaudeFiles
from gateway.mqtt.broker import Broker
from gateway.mqtt.clients import Clients
from gateway.mqtt.home_assistant import HomeAssistant
from gateway.mqtt.link import Link
from gateway.mqtt.mirror import mirror_forever
from gateway.nodes.buttons import Buttons
from gateway.nodes.painter import paint_forever
from gateway.nodes.roster import Roster
from gateway.nodes.updates import Updates
from gateway.notifications import notify_forever
from gateway.processes import ProcessProbe
from gateway.reloading import Reloader
from gateway.running import Loop
from gateway.spool import HookSpool
from gateway.stores import StoreChecks
from gateway.watchdog.inside import IncidentDesk
from gateway.workers.switchboard import Switchboard
from host.asks.service import Asks
from host.chat.service import Chat
from host.clock import SteadyClock
from host.errors import Invalid
from host.goals.service import Goals
from host.housekeeping import Deadlines, prune_forever
from host.identity.keys import Keys
from host.identity.notary import notarize
from host.jobs import worktrees
from host.jobs.attempts import Surroundings
from host.jobs.callbacks import deliver_forever
from host.jobs.delegation import Delegation
from host.jobs.dialogues import Dialogues
from host.jobs.dispatch import Dispatcher
from host.jobs.executor import Executor, owner_environment
from host.jobs.lifecycle import Lifecycle
from host.jobs.records import Job
from host.jobs.service import Jobs
from host.jobs.staff import Staff
from host.nodes import Nodes
from host.remembering import Remembering
from host.repositories import WORK_FOLDER
from host.risk import Rules
from host.routes.messages import Courier
from host.routes.route import Route
from host.routes.schedules import Schedules
from host.routes.service import Routes
from host.routing.router import Router
from host.routing.rules import Rules as RoutingRules
from host.sessions.service import Sessions
from host.sessions.watch import Watch
from host.skills.kernels import Kernels
from host.skills.library import Library
from host.skills.refinement.decisions import Decisions
from host.skills.refinement.reviews import Reviews, check_reviewer
from host.store.database import Store
from host.team import peer
from host.team.service import Teams
from host.tokens import Caller, Tokens
from host.voice.transcriber import Transcriber
from host.workers.service import Workers


def own_tokens(home: Home, store: Store) -> Tokens:
    callers = {home.agent_token: Caller("hooks", "agent"), home.owner_token: Caller("owner", "owner")}
    return Tokens(store, {home.secret(file): caller for file, caller in callers.items()})


def risk_rules(home: Home, config: Config) -> Rules:
    return Rules(home.root, Path.home(), {str(level): globs for level, globs in config.risk.items()})


class Services:
    def __init__(self, home: Home, config: Config, store: Store, port_flags: Mapping[str, int] | None = None) -> None:
        self.home, self.store = home, store
        SteadyClock(store)
        self.reloader = Reloader(home.config, config, store, self._prepare, port_flags or {})
        home.secret(home.callback_secret)  # a receiver needs it before the first callback
        self.tokens = own_tokens(home, store)
        probe = ProcessProbe()
        self.sessions = Sessions(store, config.host, config.sessions, probe.find, HookSpool(home.spool, store))
        self.asks = Asks(self.sessions, config.asks, risk_rules(home, config), probe.birth_of, ClaudeFiles())
        self.nodes = Nodes(store)
        self.skills = Library(home.skills, config.skills)
        self.memory = Remembering(store, home.memory_db, config.memory, self.skills)
        self.teams = Teams(self.sessions, home.team_db, config.team)
        self.router = Router(config.routing, config.agents)
        lifecycle = Lifecycle(self.sessions, Staff(config.agents), config.jobs)
        self.keys = Keys(home.keys)
        self._check_keys(config)
        lifecycle.watchers.append(partial(notarize, self.keys))
        self.jobs = Jobs(lifecycle, self.router, partial(peer.check, home.team_db))
        self.workers = Workers(self.jobs)
        self.broker = Broker(home, config, self.nodes, self.tokens, self.workers)
        self.link = Link(self.broker.endpoint)
        self.switchboard = Switchboard(self.workers, self.link, self.tokens)
        self.goals = Goals(self.jobs)
        self.dialogues = Dialogues(self.jobs)
        self.delegation = Delegation(self.jobs, self.router, config.delegation)
        self.routes = Routes(config.routes, self.jobs, home.root / WORK_FOLDER)
        self.courier = Courier(store, self.teams.room)
        Clients(self.link, self.tokens, self.routes)
        self.roster = Roster(self.nodes, self.link, Buttons(store, self.nodes, self.asks, self.routes).handle)
        self.updates = Updates(store, self.roster)
        self.schedules = Schedules(store, self.routes)
        self.refinements = Decisions(store, self.memory)
        self.transcriber = Transcriber(config.voice)
        channels, transcribe = build_channels(config.chat, home), self.transcriber.transcribe
        self.chat = Chat(config.chat, channels, self.jobs, self.asks, self.memory, self.teams.room.message, transcribe)
        check_reviewer(config.refinement, config.agents)
        environment = self._job_environment(self.routes.table.values())
        self.kernels = Kernels(store, self.skills, environment)
        self.executor = Executor(home.jobs, environment)
        surroundings = Surroundings(home.root, [sys.executable, *LAUNCH], self.memory.context, self._is_worktree_needed)
        self._dispatcher = dispatcher = Dispatcher(self.jobs, self.executor, surroundings)
        self.store_checks = StoreChecks(home, store)
        self.incidents = IncidentDesk(self)

        def reviews() -> Coroutine[Any, Any, None]:
            return Reviews(self.jobs, self.skills, self.config.refinement, home.root / "reviews").run()

        def notifications() -> Coroutine[Any, Any, None]:
            return notify_forever(store) if self.config.desk.notifications else asyncio.sleep(math.inf)

        def retention() -> Coroutine[Any, Any, None]:
            return prune_forever(store, self.config.retention, dispatcher.sweep)

        # Each runs for the gateway's life, and is started again if it fails.
        self.loops: dict[str, Loop] = {
            "broker link": self.link.run,
            "heartbeats": self.roster.watch,
            "workers": self.switchboard.run,
            "frames": lambda: paint_forever(store, self.nodes, self.roster, broker_is_ours=not config.mqtt.url),
            "deadlines": Deadlines(self.sessions, self.asks).run,
            "process watch": Watch(self.sessions, self.asks, probe).run,
            "jobs": dispatcher.run,
            "callbacks": lambda: deliver_forever(store, partial(callbacks.send, home)),
            "memory": self.memory.run,
            "memory index": self.memory.indexer.run,
            "schedules": partial(self.reloader.follow, "routes", self.schedules.run),
            "route messages": self.courier.run,
            "kernels": self.kernels.run,
            "reviews": partial(self.reloader.follow, "refinement", reviews),
            "refinements": self.refinements.run,
            "teams": self.teams.run,
            "retention": partial(self.reloader.follow, "retention", retention),
            "notifications": partial(self.reloader.follow, "desk", notifications),
            "incidents": self.incidents.run,
            "store checks": self.store_checks.run,
            "gateway.toml": self.reloader.run,
            **self.chat.loops,
            "chat": partial(self.reloader.follow, "chat", self.chat.loops["chat"]),
        }
        if self.broker.child:
            self.loops["broker"] = self.broker.child.supervise
        if config.mqtt.mirrors_events:
            self.loops["event mirror"] = partial(mirror_forever, store, self.link)
        if config.home_assistant.enabled:
            discovery = HomeAssistant(config.home_assistant.prefix, store, self.nodes, self.roster, self.link)
            self.loops["Home Assistant"] = discovery.run

    @property
    def config(self) -> Config:
        return self.reloader.config

    def problems(self) -> list[str]:
        problems = [self.store.failure or self._dispatcher.problem, self.link.problem, self.memory.problem]
        problems += (self.teams.problem, *self.store_checks.problems, self.courier.problem, self.reloader.problem)
        return [problem for problem in dict.fromkeys(problems) if problem] + self.chat.problems()

    def _prepare(self, config: Config) -> Callable[[], None]:
        """Check what the file alone cannot tell, and return the step that hands each part its new settings."""
        routing = RoutingRules(config.routing, config.agents)
        routes = self.routes.check(config.routes, config.agents)
        schedules = self.schedules.check(routes)
        check_reviewer(config.refinement, config.agents)
        self._check_keys(config)
        risk = risk_rules(self.home, config)
        # The secret of a route that was removed is still a secret.
        environment = dict(self.executor.environment.items() & self._job_environment(routes.values()).items())

        def apply() -> None:
            self.executor.configure(environment)
            self.kernels.environment = environment
            self.jobs.lifecycle.configure(config.jobs, config.agents)
            self.router.configure(config.routing, routing)
            self.routes.table, self.schedules.table = routes, schedules
            self.sessions.settings = config.sessions
            self.asks.configure(config.asks, risk)
            self.delegation.settings = config.delegation
            self.memory.settings = config.memory
            self.skills.configure(config.skills)
            self.teams.configure(config.team)
            self.chat.settings, self.transcriber.settings = config.chat, config.voice

        return apply

    async def _is_worktree_needed(self, job: Job) -> bool:
        return worktrees.is_needed_by_others(self.store, job)

    def _check_keys(self, config: Config) -> None:
        for name in config.agents:
            self.keys.of(name)

    def _job_environment(self, routes: Collection[Route]) -> dict[str, str]:
        names = [route.settings.secret_env for route in routes if route.settings.secret_env]
        secrets = [route.secret for route in routes if route.secret]
        secrets += [
            self.broker.endpoint.password,
            *map(self.home.secret, (self.home.owner_token, self.home.agent_token, self.home.callback_secret)),
        ]
        with suppress(Invalid):  # there is no token to hide
            secrets.append(self.config.chat.telegram.read_token())
        return owner_environment(names, secrets) | {"GATEWAY_HOME": str(self.home.root)}
