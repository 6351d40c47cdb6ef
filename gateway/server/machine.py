"""The parts that run on every machine of a desk, be it the gateway or a worker."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from gateway.agents.accounts import accounts_of
from gateway.agents.command import LAUNCH
from gateway.agents.for_desk import LIMITS_PER_MODEL, SessionFiles, agent_paths
from gateway.agents.live import Desk
from gateway.agents.process_probe import ProcessProbe
from gateway.agents.registry import CLIS
from gateway.agents.terminal.sender import TmuxSender
from gateway.config import Config
from gateway.home import Home
from gateway.server.hook_spool import HookSpool
from gateway.server.reloading import Reloader
from gateway.server.running import Loop
from gateway.server.status_lines import StatusLines
from gateway.server.stores import StoreChecks
from gateway.team.unwatched import UnwatchedSessions
from host.auth.tokens import Caller, Tokens
from host.base.errors import Unavailable
from host.desk.ask_service import Asks
from host.desk.prompts.delivery import Deliveries
from host.desk.prompts.retention import erase_texts
from host.desk.prompts.service import Prompts
from host.desk.risk import RiskRules
from host.desk.sessions.service import Sessions
from host.desk.sessions.text_keeper import erase_old
from host.desk.usage import known_clis
from host.desk.watch import ProcessWatcher
from host.housekeeping import Deadlines, prune_forever
from host.jobs.attempts import AttemptContext, Briefing
from host.jobs.dispatch import Conclude, Dispatcher
from host.jobs.executor import Executor
from host.jobs.lifecycle import Lifecycle
from host.jobs.prompts import Context
from host.jobs.queries import is_running
from host.jobs.records import Job
from host.store.clock import SteadyClock
from host.store.database import Store


class MachineServices(ABC):
    def __init__(self, home: Home, config: Config, store: Store, host: str, port_flags: Mapping[str, int]) -> None:
        self.home, self.store = home, store
        SteadyClock(store)
        self.reloader = Reloader(home.config, config, store, self._prepare, port_flags)
        callers = {home.agent_token: Caller("hooks", "agent"), home.owner_token: Caller("owner", "owner")}
        self.tokens = Tokens(store, {home.secret(file): caller for file, caller in callers.items()})
        probe = ProcessProbe()
        self.sessions = Sessions(store, host, config.sessions, probe.find, is_running, HookSpool(home.spool, store))
        self._name_accounts()
        self.reloader.steps.append(lambda _: self._name_accounts())
        self.asks = Asks(self.sessions, config.asks, self._risk_rules(config), probe.birth_of, SessionFiles())
        desk = Desk(home, self.sessions, self.asks, probe)
        live = {name: parts for name, cli in CLIS.items() if (parts := cli.live(desk))}
        senders = {name: [*parts.senders] for name, parts in live.items()}
        for name, cli in CLIS.items():
            if cli.input_box:
                senders.setdefault(name, []).append(TmuxSender(desk, cli.input_box))
        self.prompts = Prompts(self.sessions, senders)
        self.reloader.steps.append(lambda tx: erase_old(tx, self.config.sessions))
        self.store_checks = StoreChecks(home, store)
        # Each runs for as long as the process, and is started again if it fails.
        self.loops: dict[str, Loop] = {
            "deadlines": Deadlines(self.sessions, self.asks).run,
            "process watch": ProcessWatcher(self.sessions, self.asks, probe).run,
            "status lines": StatusLines(home.status_lines, self.sessions).run,
            "prompts": Deliveries(self.sessions, self.prompts.senders, probe.birth_of).run,
            "texts": partial(self.reloader.follow, "sessions", self._keep_texts),
            "prompts' texts": partial(
                self.reloader.follow, "sessions", lambda: erase_texts(store, self.config.sessions)
            ),
            "wakings": UnwatchedSessions(home, self.prompts).run,
            "store checks": self.store_checks.run,
            "gateway.toml": self.reloader.run,
            **{name: loop for parts in live.values() for name, loop in parts.loops.items()},
        }

    @property
    def config(self) -> Config:
        return self.reloader.config

    @abstractmethod
    def _prepare(self, config: Config) -> Callable[[], None]:
        """Check what the file alone cannot tell, and return the step that hands each part its new settings."""

    @abstractmethod
    async def _context(self, prompt: str, cwd: str) -> Context: ...

    @abstractmethod
    async def _is_worktree_needed(self, job: Job) -> bool: ...

    def _run_jobs(
        self, lifecycle: Lifecycle, conclude: Conclude, executor: Executor, briefing: Briefing | None = None
    ) -> None:
        hook, guarded = [sys.executable, *LAUNCH], sorted(self.asks.rules.agents.settings)
        context = AttemptContext(self.home.root, hook, guarded, self._context, self._is_worktree_needed, briefing)
        self._dispatcher = Dispatcher(lifecycle, conclude, executor, context)
        self.loops["jobs"] = self._dispatcher.run
        self.loops["retention"] = partial(self.reloader.follow, "retention", self._prune)

    async def declare_clis(self) -> None:
        with suppress(Unavailable):  # a full disk must not keep the lights off
            await self.store.write(lambda tx: known_clis.declare(tx, LIMITS_PER_MODEL))

    def _name_accounts(self) -> None:
        self.sessions.accounts.own = accounts_of(self.config.agents, self.sessions.host)

    async def _keep_texts(self) -> None:
        await self.sessions.text_keeper.run(self.config.sessions)

    async def _prune(self) -> None:
        await prune_forever(self.store, self.config.retention, self._dispatcher.sweep)

    def _risk_rules(self, config: Config) -> RiskRules:
        return RiskRules(self.home.root, Path.home(), agent_paths(Path.home()), config.risk)
