"""Who can take jobs: the configured agents, those of the workers, and the live peers of teams."""

import os
import shutil
import time
from collections.abc import Mapping

from host.desk.usage import limits
from host.desk.usage.accounts import Account, Accounts
from host.desk.usage.limits import Limit
from host.jobs import cooldowns
from host.jobs.agents import AgentSettings
from host.jobs.cooldowns import Cooldown
from host.jobs.offers import WorkerOffer, is_peer, no_folders, qualified, unqualified, worker_of
from host.replies import reply_from
from host.replies.jobs import AgentState, AgentStatus
from host.store.database import Store
from host.store.sql import Reader, Tx


class AgentPool:
    def __init__(self, agents: Mapping[str, AgentSettings]) -> None:
        self.accounts = Accounts("")  # the lifecycle puts the desk's in its place
        self.offers: Mapping[str, WorkerOffer] = {}
        self.remote: Mapping[str, AgentSettings] = {}
        self.configure(agents)

    def configure(self, agents: Mapping[str, AgentSettings]) -> None:
        self.own = agents
        self.agents: Mapping[str, AgentSettings] = {**agents, **self.remote}

    def set_offers(self, offers: Mapping[str, WorkerOffer]) -> None:
        """A worker's agent is named AGENT@WORKER, which no configured agent can be."""
        self.offers = offers
        self.remote = {
            qualified(name, worker): agent.settings()
            for worker, offer in offers.items()
            for name, agent in offer.agents.items()
        }
        self.configure(self.own)

    def settings_of(self, name: str) -> AgentSettings | None:
        return AgentSettings(driver="peer", command=[name], concurrency=1) if is_peer(name) else self.agents.get(name)

    def runs_prompts(self, name: str) -> bool:
        """Only `context = true` says that what looks like a shell takes words."""
        agent = self.settings_of(name)
        return bool(agent and agent.executes_prompt and not agent.takes_context)

    def is_out_of_reach(self, reader: Reader, name: str) -> bool:
        worker = worker_of(name)
        return worker in self.offers and reader.value("SELECT state FROM workers WHERE name = ?", worker) != "online"

    def model_of(self, name: str) -> str | None:
        return agent.model if (agent := self.agents.get(name)) else None

    def accounts_of(self, name: str) -> set[Account]:
        """Its own, and the one of a script that reports under the agent's name and not under its CLI's."""
        own, named = self.accounts.of_agent(name), unqualified(name)
        return {own} if own.agent == named else {own, Account(own.host, named)}

    def limits_of(self, reader: Reader, name: str) -> list[Limit]:
        """`name` may also be the label of an account that no agent draws on."""
        holding = limits.holding(reader, _now(reader))
        labelled = [each for each in holding if name not in self.agents and self.accounts.label(each.account) == name]
        return labelled or self._covering(name, holding)

    def _covering(self, name: str, holding: list[Limit]) -> list[Limit]:
        return [each for each in holding if each.account in self.accounts_of(name) and each.covers(self.model_of(name))]

    def held(self, reader: Reader) -> dict[str, Cooldown]:
        """Each agent that is limited or backing off."""
        announced, holding = cooldowns.current(reader), limits.holding(reader, _now(reader))
        found = {name: cooldown for name, cooldown in announced.items() if cooldown.reason == "crash"}
        if holding:
            # A peer, or an agent that has left gateway.toml, may have a light that must go out in the end.
            for name in dict.fromkeys([*self.agents, *announced, *cooldowns.lit(reader)]):
                if covering := self._covering(name, holding):
                    found[name] = Cooldown.of(name, covering[-1])
        return found

    def outdated(self, reader: Reader) -> list[tuple[Cooldown | None, Cooldown | None]]:
        """What was announced of an agent, and what holds for it now, wherever the two differ."""
        announced, held = cooldowns.current(reader), self.held(reader)
        pairs = [(announced.get(name), held.get(name)) for name in announced | held]
        return [(old, new) for old, new in pairs if (old and old.until) != (new and new.until)]

    def unavailable(self, reader: Reader) -> dict[str, str]:
        """The agents that cannot work now, each with the reason."""
        absent = {name: absence[1] for name in self.agents if (absence := self._absence(reader, name))}
        return absent | {name: cooldown.summary for name, cooldown in self.held(reader).items()}

    def report(self, reader: Reader) -> list[AgentStatus]:
        current = self.held(reader)
        return [self._status(reader, name, current.get(name)) for name in self.agents]

    def _status(self, reader: Reader, name: str, cooldown: Cooldown | None) -> AgentStatus:
        state: AgentState = "ready" if not cooldown else "limited" if cooldown.reason == "quota" else "backing_off"
        detail = ": ".join(filter(None, (cooldown.summary, cooldown.detail))) if cooldown else ""
        state, detail = self._absence(reader, name) or (state, detail)
        count = "SELECT count(*) FROM jobs WHERE state = ? AND agent = ?"
        counts = {each: reader.value(count, each, name) for each in ("running", "pending")}
        until = cooldown.until if cooldown else None
        return reply_from(AgentStatus, self.agents[name], name=name, state=state, detail=detail, until=until, **counts)

    def _absence(self, reader: Reader, name: str) -> tuple[AgentState, str] | None:
        if self.is_out_of_reach(reader, name):
            return "offline", f"{worker_of(name)} is offline"
        if offer := self.offers.get(worker_of(name) or ""):
            offered = offer.agents.get(unqualified(name))
            problem = (offered.problem if offered else None) if offer.folders else no_folders(str(worker_of(name)))
        else:
            problem = missing(self.own[name]) if name in self.own else None
        return ("missing", problem) if problem else None


def _now(reader: Reader) -> float:
    return reader.now if isinstance(reader, Tx) else reader.clock() if isinstance(reader, Store) else time.time()


def missing(agent: AgentSettings) -> str | None:
    program = agent.command[0]
    depends_on_folder = os.sep in program and not os.path.isabs(program)
    if agent.driver == "peer" or depends_on_folder or shutil.which(program, path=agent.env.get("PATH")):
        return None
    return f"there is no program {program}; install it, or correct the agent's `command` in gateway.toml"
