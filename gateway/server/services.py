"""Builds the parts of a running gateway and wires them together. The API reaches everything through here."""

import asyncio
import math
from collections.abc import Callable, Collection, Coroutine, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from gateway.agents.registry import CLIS
from gateway.chat.channels import build_channels
from gateway.config import Config
from gateway.home import Home
from gateway.mqtt.broker import Broker
from gateway.mqtt.clients import DeviceMessages
from gateway.mqtt.link import BrokerConnection
from gateway.mqtt.mirror import mirror_forever
from gateway.mqtt.workers.connections import WorkerConnections
from gateway.nodes.buttons import Buttons
from gateway.nodes.frame_sender import send_frames_forever
from gateway.nodes.home_assistant import HomeAssistant
from gateway.nodes.online import OnlineNodes
from gateway.nodes.quota_lines import QuotaScreen
from gateway.nodes.updates import FirmwareUpdater
from gateway.server import callbacks
from gateway.server.carry_on_holds import HoldFiles
from gateway.server.desktop_alerts import alert_forever
from gateway.server.incidents import IncidentImporter
from gateway.server.machine import MachineServices
from host.auth.identity.keys import Keys
from host.auth.sign_ins import SignIns
from host.base.errors import Invalid
from host.base.repositories import WORK_FOLDER
from host.carry_on.follower import Follower
from host.carry_on.neighbours import jobs_kept_waiting
from host.carry_on.service import CarryOns
from host.chat.reports import Reports
from host.chat.service import ChatService
from host.chat.voice.transcriber import Transcriber
from host.desk.nodes import Nodes
from host.desk.usage import allowances
from host.desk.usage.warnings import warn_forever
from host.jobs import worktrees
from host.jobs.agent_pool import AgentPool
from host.jobs.callbacks import deliver_forever
from host.jobs.conversations import ConversationJobs
from host.jobs.delegation import Delegation
from host.jobs.executor import Executor, owner_environment
from host.jobs.goals.service import Goals
from host.jobs.lifecycle import Lifecycle
from host.jobs.prompts import Context
from host.jobs.records import Job
from host.jobs.routing.router import Router
from host.jobs.routing.rules import RoutingRules
from host.jobs.service import Jobs
from host.jobs.signing import sign_receipt
from host.knowledge.refinement.decisions import Decisions
from host.knowledge.refinement.reviews import Reviews, check_reviewer
from host.knowledge.service import MemoryService
from host.knowledge.skills.kernels import Kernels
from host.knowledge.skills.library import SkillLibrary
from host.recap.service import Recaps
from host.replies.usage import Allowance
from host.routes.route import Route
from host.routes.schedules import Schedules
from host.routes.service import Routes
from host.routes.team_outbox import TeamOutboxSender
from host.store.database import Store
from host.store.sql import Reader
from host.team import peer
from host.team.service import Teams
from host.workers import remote_prompts
from host.workers.service import Workers


class Services(MachineServices):
    def __init__(self, home: Home, config: Config, store: Store, port_flags: Mapping[str, int] | None = None) -> None:
        super().__init__(home, config, store, config.host, port_flags or {})
        home.secret(home.callback_secret)  # a receiver needs it before the first callback
        self.sign_ins = SignIns(store, self.tokens, home.secret(home.owner_token))
        self.nodes = Nodes(store)
        self.skills = SkillLibrary(home.skills, config.skills)
        self.memory = MemoryService(store, home.memory_db, config.memory, self.skills)
        self.teams = Teams(self.sessions, home.team_db, config.team)
        self.router = Router(config.routing, config.agents)
        lifecycle = Lifecycle(self.sessions, AgentPool(config.agents), config.jobs)
        lifecycle.quota = config.quota
        self.keys = Keys(home.keys)
        self._check_keys(config)
        lifecycle.watchers.append(partial(sign_receipt, self.keys))
        self.jobs = Jobs(lifecycle, self.router, partial(peer.check, home.team_db))
        self.workers = Workers(self.jobs)
        self.broker = Broker(home, config, self.nodes, self.tokens, self.workers)
        self.link = BrokerConnection(self.broker.endpoint)
        self.worker_connections = WorkerConnections(self.workers, self.link, self.tokens)
        self.goals = Goals(self.jobs)
        self.conversations = ConversationJobs(self.jobs)
        self.delegation = Delegation(self.jobs, config.delegation)
        self.routes = Routes(config.routes, self.jobs, home.root / WORK_FOLDER)
        self.team_outbox = TeamOutboxSender(store, self.teams.mail)
        DeviceMessages(self.link, self.tokens, self.routes)
        buttons = Buttons(store, self.nodes, self.asks, self.routes)
        self.online_nodes = OnlineNodes(self.nodes, self.link, buttons.handle)
        self.updates = FirmwareUpdater(store, self.online_nodes)
        self.schedules = Schedules(store, self.routes)
        self.refinements = Decisions(store, self.memory)
        self.recaps = Recaps(self.sessions, lambda: self.config.chat.away_after_s)
        follower = Follower(self.prompts, HoldFiles(home.root))
        self.carry_ons = CarryOns(self.jobs, follower, self.memory.context_about)
        self.transcriber = Transcriber(config.voice)
        channels, transcribe = build_channels(config.chat, home), self.transcriber.transcribe
        self.chat = ChatService(
            *(config.chat, channels, self.jobs, self.asks, self.prompts, self.memory, self.teams.mail.message),
            transcribe,
            Reports(self.recaps, self._allowances),
            self.carry_ons,
        )
        check_reviewer(config.refinement, config.agents)
        environment = self._job_environment(self.routes.table.values())
        self.kernels = Kernels(store, self.skills, environment)
        self.executor = Executor(home.jobs, environment)
        self._run_jobs(lifecycle, lifecycle.conclude, self.executor, self.carry_ons.brief)
        self._dispatcher.kept_waiting = partial(jobs_kept_waiting, self.sessions.host)

        def reviews() -> Coroutine[Any, Any, None]:
            return Reviews(self.jobs, self.skills, self.config.refinement, home.root / "reviews").run()

        def desktop_alerts() -> Coroutine[Any, Any, None]:
            is_on = self.config.desk.notifications
            return alert_forever(store, self.sessions.text_keeper) if is_on else asyncio.sleep(math.inf)

        def quota_warnings() -> Coroutine[Any, Any, None]:
            return warn_forever(store, self.sessions.accounts, self.config.quota)

        quota_screen = QuotaScreen(store, self.sessions.accounts, lambda: self.config.quota)
        self.loops |= {
            "quota warnings": partial(self.reloader.follow, "quota", quota_warnings),
            "broker link": self.link.run,
            "heartbeats": self.online_nodes.watch,
            "workers": self.worker_connections.run,
            "workers' prompts": partial(remote_prompts.watch, store, self.sessions.host),
            "frames": lambda: send_frames_forever(
                store, self.nodes, self.online_nodes, quota_screen, broker_is_ours=not config.mqtt.url
            ),
            "callbacks": lambda: deliver_forever(store, partial(callbacks.send, home)),
            "memory": self.memory.run,
            "memory's health": self.memory.look_again_forever,
            "memory index": self.memory.indexer.run,
            "schedules": partial(self.reloader.follow, "routes", self.schedules.run),
            "route messages": self.team_outbox.run,
            "kernels": self.kernels.run,
            "reviews": partial(self.reloader.follow, "refinement", reviews),
            "refinements": self.refinements.run,
            "carry-ons": follower.run,
            "teams": self.teams.run,
            "notifications": partial(self.reloader.follow, "desk", desktop_alerts),
            "incidents": IncidentImporter(home, store, self.chat).run,
            **self.chat.loops,
            "chat": partial(self.reloader.follow, "chat", self.chat.loops["chat"]),
        }
        if self.broker.child:
            self.loops["broker"] = self.broker.child.supervise
        if config.mqtt.mirrors_events:
            self.loops["event mirror"] = partial(mirror_forever, store, self.link)
        if config.home_assistant.enabled:
            discovery = HomeAssistant(
                config.home_assistant.prefix, store, self.nodes, self.online_nodes, self.link, self.allowances
            )
            self.loops["Home Assistant"] = discovery.run

    def allowances(self) -> list[Allowance]:
        return self._allowances(self.store, self.store.clock())

    def _allowances(self, reader: Reader, now: float) -> list[Allowance]:
        return allowances.read(reader, self.sessions.accounts, self.config.quota, now, frozenset(CLIS))

    def problems(self) -> list[str]:
        problems = [self.store.failure or self._dispatcher.problem, self.link.problem, self.memory.problem]
        problems += [self.teams.problem, *self.store_checks.problems, self.team_outbox.problem, self.reloader.problem]
        return [problem for problem in dict.fromkeys(problems) if problem] + self.chat.problems()

    def _prepare(self, config: Config) -> Callable[[], None]:
        RoutingRules(config.routing, config.agents)  # refuses a rule for an agent that is not there
        routes = self.routes.check(config.routes, config.agents)
        schedules = self.schedules.check(routes)
        check_reviewer(config.refinement, config.agents)
        self._check_keys(config)
        risk = self._risk_rules(config)
        # The secret of a route that was removed is still a secret.
        environment = dict(self.executor.environment.items() & self._job_environment(routes.values()).items())

        def apply() -> None:
            self.executor.configure(environment)
            self.kernels.environment = environment
            self.jobs.lifecycle.configure(config.jobs, config.agents)
            self.jobs.lifecycle.quota = config.quota
            self.router.configure(config.routing, config.agents)
            self.routes.table, self.schedules.table = routes, schedules
            self.sessions.settings = config.sessions
            self.asks.settings, self.asks.rules = config.asks, risk
            self.delegation.settings = config.delegation
            self.memory.settings = config.memory
            self.skills.configure(config.skills)
            self.teams.configure(config.team)
            self.chat.settings, self.transcriber.settings = config.chat, config.voice

        return apply

    async def _context(self, prompt: str, cwd: str) -> Context:
        return await self.memory.context_for_job(prompt, cwd, None, None)

    async def _is_worktree_needed(self, job: Job) -> bool:
        return worktrees.is_needed_by_others(self.store, job)

    def _check_keys(self, config: Config) -> None:
        for name in config.agents:
            self.keys.of(name)

    def _job_environment(self, routes: Collection[Route]) -> dict[str, str]:
        names = [route.settings.secret_env for route in routes if route.settings.secret_env]
        secrets = [route.secret for route in routes if route.secret]
        secrets += map(self.home.secret, (self.home.owner_token, self.home.agent_token, self.home.callback_secret))
        secrets.append(self.broker.endpoint.password)
        with suppress(Invalid):  # there is no token to hide
            secrets.append(self.config.chat.telegram.read_token())
        return owner_environment(names, secrets) | {"GATEWAY_HOME": str(self.home.root)}
