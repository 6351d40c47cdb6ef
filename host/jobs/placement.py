"""On which machine a job may run, and in which folder there. None stands for the gateway's own machine."""

from dataclasses import dataclass
from os.path import expanduser, isdir, join
from pathlib import Path

from host.base.errors import Invalid
from host.jobs.agent_pool import AgentPool
from host.jobs.offers import unqualified, worker_of
from host.jobs.records import Job
from host.jobs.requests import AUTO, Work, named_agent


@dataclass(frozen=True)
class Placement:
    agent_pool: AgentPool
    own_host: str
    work: Work
    # Where the request came from, and so whose folder its `default_cwd` is.
    origin: str | None

    @property
    def is_routed(self) -> bool:
        return self.work.agent in (None, AUTO) and self.work.agent not in self.agent_pool.agents

    def candidates(self) -> list[str]:
        """Work stays on the machine whose folder it names, since the same path elsewhere is another checkout."""
        pool = self._wanted()
        if self.work.host:
            return self._on(self.work.host, pool)
        folder = self.work.cwd or self.work.default_cwd
        near = [name for name in pool if worker_of(name) == self.origin]
        if not folder:
            return self._open_for_work(pool) if self.is_routed else near or self._open_for_work(pool)
        if len(near) == len(pool):
            return pool
        able = [name for name in pool if self._can_work_in(worker_of(name), folder)]
        if self.work.cwd:
            return [name for name in near if name in able] or able or near or pool
        return near or able or self._open_for_work(pool)

    def folder(self, agent_name: str) -> str:
        worker, agent, suggested = worker_of(agent_name), self.agent_pool.settings_of(agent_name), self.work.default_cwd
        if suggested and worker != self.origin and not self._can_work_in(worker, suggested):
            suggested = None
        usual = next(iter(self.agent_pool.offers[worker].folders), "/") if worker else expanduser("~")
        return self.work.cwd or (agent and agent.cwd) or suggested or usual

    def own_folder(self, agent_name: str, name: str, work_folder: Path) -> str | None:
        """An empty one for the job alone, unless the owner has chosen where it works."""
        worker, agent = worker_of(agent_name), self.agent_pool.settings_of(agent_name)
        if self.work.cwd or (not self.is_routed and agent and agent.cwd):
            return None
        if not (parent := self.agent_pool.offers[worker].work_folder if worker else work_folder):
            raise Invalid(f"{worker} cannot give a job a folder of its own; upgrade Andon there, or set `cwd`")
        return join(parent, name)

    def _wanted(self) -> list[str]:
        agents, name = self.agent_pool.agents, self.work.agent
        pool = [each for each in agents if self.is_routed or name in (each, unqualified(each))]
        if not pool:
            named_agent(agents, name)  # which says what there is instead
        return pool

    def _on(self, host: str, pool: list[str]) -> list[str]:
        if host != self.own_host and host not in self.agent_pool.offers:
            known = ", ".join([self.own_host, *self.agent_pool.offers])
            raise Invalid(f"host: there is none named {host!r}; name one of {known}")
        if there := [name for name in pool if (worker_of(name) or self.own_host) == host]:
            return there
        if not self.is_routed:
            raise Invalid(f"host: {host} has no agent {self.work.agent}; there is {pool[0]}, on its own machine")
        raise Invalid(f"host: {host} has no agent; add an [agents.NAME] table to its gateway.toml")

    def _open_for_work(self, pool: list[str]) -> list[str]:
        closed = {worker for worker, offer in self.agent_pool.offers.items() if not offer.folders}
        return [name for name in pool if worker_of(name) not in closed] or pool

    def _can_work_in(self, worker: str | None, folder: str) -> bool:
        return self.agent_pool.offers[worker].holds(folder) if worker else isdir(folder)


def check_allowed(agent_pool: AgentPool, job: Job) -> None:
    """Spares the wait for a refusal. The worker decides for itself all the same."""
    worker = worker_of(job.agent)
    if worker and (objection := agent_pool.offers[worker].objection(worker, [job.cwd], job.gates)):
        raise Invalid(objection)
