"""Which agent a job is given to: the one that it names, or the router's choice as things stand."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from host.base.errors import Invalid
from host.desk.usage.accounts import Account
from host.jobs.agent_pool import AgentPool
from host.jobs.agents import AgentSettings
from host.jobs.lifecycle import Lifecycle
from host.jobs.offers import WorkerOffer, worker_of
from host.jobs.permissions import Limit
from host.jobs.routing import needs, work
from host.jobs.routing.needs import Needs
from host.jobs.routing.router import Router
from host.jobs.settings import JobSettings
from host.replies import jobs as replies
from host.store.sql import Reader, Tx


class Assigning:
    def __init__(self, lifecycle: Lifecycle, router: Router) -> None:
        self.lifecycle, self._router = lifecycle, router
        self.store, self.host = lifecycle.sessions.store, lifecycle.sessions.host
        self.agent_pool: AgentPool = lifecycle.agent_pool

    @property
    def settings(self) -> JobSettings:
        return self.lifecycle.settings

    @property
    def agents(self) -> Mapping[str, AgentSettings]:
        return self.agent_pool.agents

    def set_offers(self, offers: Mapping[str, WorkerOffer]) -> None:
        self.agent_pool.set_offers(offers)
        self._router.set_remote_agents(self.agent_pool.remote)

    def choose(
        self,
        reader: Reader,
        prompt: str,
        work_type: str | None,
        among: Collection[str],
        wanted: Needs,
        limit: Limit | None = None,
        last_resort: Mapping[str, str] | None = None,
    ) -> replies.Choice:
        """The router's choice as things stand, for a job that may have no wider permissions than `limit`."""
        unavailable = {**(last_resort or {}), **self.agent_pool.unavailable(reader)}
        unable, spared = self.lifecycle.unable(wanted, limit), self.lifecycle.spared(reader)
        return self._router.choose(reader, prompt, work_type, unavailable, among, unable=unable, spared=spared)

    def obstacles(self, reader: Reader, host: str, excluding: Account) -> dict[str, str]:
        """The agents on a host that cannot now take over an account's work on files, each with the reason."""
        pool = self.agent_pool
        found = self.lifecycle.unable(needs.TO_EDIT, None) | pool.unavailable(reader)
        found |= {name: "it executes its prompt" for name in self.agents if pool.runs_prompts(name)}
        found |= {name: "it draws on the same account" for name in self.agents if excluding in pool.accounts_of(name)}
        return {name: found[name] for name in self._agents_on(host) if name in found}

    def successors(self, reader: Reader, task: str, host: str, excluding: Account) -> Sequence[str]:
        """The other agents on that host, as the router would order them."""
        if not (among := set(self._agents_on(host)) - self.obstacles(reader, host, excluding).keys()):
            return []
        try:
            choice = self.choose(reader, task, None, among, needs.TO_EDIT)
        except Invalid:  # the owner's rules leave all of them out
            return []
        return [choice["agent"], *choice["fallbacks"]]

    def _agents_on(self, host: str) -> Sequence[str]:
        return [name for name in self.agents if (worker_of(name) or self.host) == host]

    def _routed(self, choice: replies.Choice) -> dict[str, Any]:
        worker = worker_of(choice["agent"])
        # The job's folder is on one machine.
        fallbacks = [name for name in choice["fallbacks"] if self.settings.max_fallbacks and worker_of(name) == worker]
        chosen = {"agent": choice["agent"], "type": choice["type"], "why": choice["why"]}
        return chosen | {"host": worker or self.host, "routed": True, "fallbacks": fallbacks}

    def _named(self, tx: Tx, candidates: Sequence[str], prompt: str, work_type: str | None) -> dict[str, Any]:
        agent = min(candidates, key=lambda name: self.agent_pool.is_out_of_reach(tx, name))
        chosen = {"agent": agent, "type": work_type or work.classify(prompt), "why": "it was named"}
        return chosen | {"host": worker_of(agent) or self.host, "routed": False, "fallbacks": []}
