"""Keeps a delegated job's permissions, or a route's, within a limit, whatever its agent has for the owner's jobs."""

from typing import Literal

from host.base.errors import Invalid
from host.jobs import drivers
from host.jobs.agents import AgentSettings

Limit = Literal["ask", "edit", "all"]
# `own` leaves it to the CLI's settings, which may permit anything.
WIDTH = {"ask": 0, "edit": 1, "own": 2, "all": 2}


def within(agent: AgentSettings, limit: Limit | None) -> AgentSettings:
    """The agent's settings for one job."""
    if limit is None or WIDTH[agent.permissions] <= WIDTH[limit]:
        return agent
    return agent.model_copy(update={"permissions": limit})


def held(agent: AgentSettings, limit: Limit | None) -> Limit:
    """What a job is sure to have, and so may pass on."""
    granted = within(agent, limit).permissions
    return "ask" if granted == "own" else granted


def obstacle(agent: AgentSettings, limit: Limit) -> str | None:
    """Why this agent cannot take a task from another that has this limit, if it cannot."""
    if agent.executes_prompt and limit != "all":
        return "it executes its prompt, which is more than you are permitted"
    return driver_obstacle(agent, limit)


def driver_obstacle(agent: AgentSettings, limit: Limit) -> str | None:
    try:
        drivers.load(agent.driver).check(within(agent, limit))
    except (ValueError, Invalid) as error:
        return f"it cannot be held to the permissions {limit!r} ({error})"
    return None
