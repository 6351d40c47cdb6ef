"""What a worker's own configuration lets the gateway start on it."""

import os
from collections.abc import Sequence
from pathlib import PurePath
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from host.base.inputs import FilePath, Name, Slug
from host.jobs.agents import AgentSettings

ANY_GATE = "*"
MAX_AGENTS = MAX_FOLDERS = MAX_GATES = 100


class OfferedAgent(BaseModel):
    """Enough to choose an agent. Its command and its environment may hold keys, and stay on the worker."""

    driver: Name
    permissions: Literal["ask", "edit", "all", "own"]
    concurrency: Annotated[int, Field(ge=1, le=256)]
    cheap: bool
    context: bool | None
    cwd: FilePath | None
    executes_prompt: bool
    problem: Annotated[str, Field(max_length=8192)] | None
    hold_s: Annotated[float, Field(ge=0)] | None = None
    # Whose allowance it draws on: a CLI's name, and that CLI's own folder unless it is the usual one.
    account: tuple[Name, Annotated[str, Field(max_length=8192)]] | None = None

    def settings(self) -> AgentSettings:
        """A stand-in that is never run. The gateway may not even have its driver, so nothing is checked."""
        shared = self.model_dump(exclude={"executes_prompt", "problem", "account"})
        return AgentSettings.model_construct(command=["sh" if self.executes_prompt else "remote"], **shared)


class WorkerOffer(BaseModel):
    agents: Annotated[dict[Slug, OfferedAgent], Field(max_length=MAX_AGENTS)] = {}
    folders: Annotated[list[FilePath], Field(max_length=MAX_FOLDERS)] = []
    gates: Annotated[list[Annotated[str, Field(max_length=4096)]], Field(max_length=MAX_GATES)] = []
    # Where it makes an empty folder for a job that is to have one.
    work_folder: FilePath | None = None
    takes_prompts: bool = False  # for its live sessions

    def holds(self, path: str) -> bool:
        """By its spelling alone. The worker follows the links before it asks."""
        allowed = filter(None, (*self.folders, self.work_folder))
        return any(PurePath(os.path.normpath(path)).is_relative_to(folder) for folder in allowed)

    def objection(self, host: str, paths: Sequence[str], gates: Sequence[str]) -> str | None:
        place = f"under [worker] in the gateway.toml of {host}"
        if not self.folders:
            return no_folders(host)
        for path in paths:
            if not self.holds(path):
                allowed = ", ".join(self.folders)
                return f"{host} allows jobs in {allowed}, and not in {path}; use that, or extend `folders` {place}"
        for gate in gates:
            if gate not in self.gates and ANY_GATE not in self.gates:
                return f"{host} does not allow the gate `{gate[:200]}`; add it to `gates` {place}"
        return None


def no_folders(host: str) -> str:
    return (
        f"{host} takes no jobs; name its `folders` under [worker] in its gateway.toml, or use --on for another machine"
    )


def qualified(agent: str, worker: str | None) -> str:
    return f"{agent}@{worker}" if worker else agent


def is_peer(agent: str) -> bool:
    """A peer is named TEAM/NAME, which no configured agent can be."""
    return "/" in agent


def worker_of(agent: str) -> str | None:
    """None for one of the gateway's own. A peer may have any sign in its name."""
    return None if is_peer(agent) else agent.partition("@")[2] or None


def unqualified(agent: str) -> str:
    return agent.partition("@")[0]
