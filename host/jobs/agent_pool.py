"""Who can take jobs: the configured agents, those of the workers, and the live peers of teams."""

import os
import shutil
from collections.abc import Mapping

from host.jobs import cooldowns
from host.jobs.agents import AgentSettings
from host.jobs.offers import WorkerOffer, is_peer, no_folders, qualified, unqualified, worker_of
from host.replies import reply_from
from host.replies.jobs import AgentState, AgentStatus
from host.store.sql import Reader


class AgentPool:
    def __init__(self, agents: Mapping[str, AgentSettings]) -> None:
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

    def unavailable(self, reader: Reader) -> dict[str, str]:
        """The agents that cannot work now, each with the reason."""
        absent = {name: absence[1] for name in self.agents if (absence := self._absence(reader, name))}
        return absent | {name: cooldown.summary for name, cooldown in cooldowns.current(reader).items()}

    def report(self, reader: Reader) -> list[AgentStatus]:
        current = cooldowns.current(reader)
        return [self._status(reader, name, current.get(name)) for name in self.agents]

    def _status(self, reader: Reader, name: str, cooldown: cooldowns.Cooldown | None) -> AgentStatus:
        state: AgentState = "ready" if not cooldown else "limited" if cooldown.reason == "quota" else "backing_off"
        detail = f"{cooldown.summary}: {cooldown.detail}" if cooldown else ""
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


def missing(agent: AgentSettings) -> str | None:
    program = agent.command[0]
    depends_on_folder = os.sep in program and not os.path.isabs(program)
    if agent.driver == "peer" or depends_on_folder or shutil.which(program, path=agent.env.get("PATH")):
        return None
    return f"there is no program {program}; install it, or correct the agent's `command` in gateway.toml"
