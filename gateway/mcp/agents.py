"""hexswarm's tools about the agents: who there is, how busy, and how good at what."""

import time
from importlib.metadata import version
from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import TypedDict

from gateway.mcp.tool import Arguments, Tool, ToolCall
from host.base.errors import Invalid, NotFound
from host.base.inputs import Name
from host.replies.jobs import Agent, Score

WORK_TYPES = ["code", "research", "analysis", "general"]


class AgentInfoResult(TypedDict):
    name: str
    did: str | None
    capabilities: list[str]
    status: str
    version: str


class AgentStatusResult(TypedDict):
    status: str
    current_task: str | None
    queue_depth: int
    uptime_seconds: int


class AgentLoad(Agent):
    exhausted: bool


class ResourcesResult(TypedDict):
    agents: dict[str, AgentLoad]
    recommendations: dict[str, str | None]


class PerformanceArguments(Arguments):
    action: Literal["record", "get_stats", "best_for_task"]
    agent_name: Name | None = None
    task_type: Name = "general"
    success: bool | None = None
    duration_seconds: Annotated[float, Field(ge=0)] | None = None
    tokens_used: Annotated[int, Field(ge=0)] | None = None
    available_agents: Annotated[list[Name], Field(min_length=1, max_length=1000)] | None = None


class PerformanceResult(TypedDict, total=False):
    success: bool
    agent_name: str | None
    stats: list[Score]
    task_type: str
    best_agent: str
    why: str


def agent_info(call: ToolCall, given: Arguments) -> AgentInfoResult:
    """The name, key and kinds of work of whoever takes your tasks."""
    name = call.caller.default_agent
    with call.caller.gateway() as gateway:
        dids = {agent["name"]: agent["did"] for agent in gateway.agents()}
    return AgentInfoResult(
        name=name or "andon",
        did=dids.get(name or ""),
        capabilities=WORK_TYPES,
        status=agent_status(call, given)["status"],
        version=version("andon"),
    )


def agent_status(call: ToolCall, given: Arguments) -> AgentStatusResult:
    """Whether tasks are running, and how many wait."""
    only = call.caller.default_agent
    with call.caller.gateway() as gateway:
        agents = [agent for agent in gateway.agents() if only in (None, agent["name"])]
        running = gateway.jobs(state="running", agent=only, limit=1)
    if only and not agents:
        raise NotFound(f"there is no agent {only!r}; correct the server's --agent, or add it to gateway.toml")
    is_usable = any(agent["state"] == "ready" for agent in agents)
    return AgentStatusResult(
        status="busy" if running else "ready" if is_usable else "unavailable",
        current_task=running[0]["id"] if running else None,
        queue_depth=sum(agent["pending"] for agent in agents),
        uptime_seconds=int(time.time() - call.caller.home.read_runtime()["started_at"]),
    )


def agent_resources(call: ToolCall, given: Arguments) -> ResourcesResult:
    """The agents that take tasks, with their load and quota, and the best one now for code and for research."""
    with call.caller.gateway() as gateway:
        agents = {
            agent["name"]: AgentLoad(**agent, exhausted=agent["state"] == "limited") for agent in gateway.agents()
        }
        ready = [name for name, agent in agents.items() if agent["state"] == "ready"]

        def best(work_type: str) -> str | None:
            try:
                return gateway.route(type=work_type, agents=ready, delegated=True)["agent"] if ready else None
            except Invalid:  # none of them may take it, or can
                return None

        return ResourcesResult(agents=agents, recommendations={kind: best(kind) for kind in ("code", "research")})


def agent_performance(call: ToolCall, given: PerformanceArguments) -> PerformanceResult:
    """How well agents do. get_stats(agent_name?); best_for_task(task_type, available_agents?); record(agent_name,
    task_type, success, duration_seconds?, tokens_used?) only for work that was no task."""
    with call.caller.gateway() as gateway:
        if given.action == "get_stats":
            return PerformanceResult(agent_name=given.agent_name, stats=gateway.scores(given.agent_name))
        if given.action == "best_for_task":
            choice = gateway.route(type=given.task_type, agents=given.available_agents, delegated=True)
            return PerformanceResult(best_agent=choice["agent"], task_type=given.task_type, why=choice["why"])
        # hexswarm's scripts send 0 for what they did not measure.
        figures = {"duration_s": given.duration_seconds, "tokens": given.tokens_used}
        measured = {name: value for name, value in figures.items() if value}
        score = gateway.record_score(given.need("agent_name"), given.task_type, given.need("success"), **measured)
    return PerformanceResult(success=True, agent_name=given.agent_name, stats=[score])


TOOLS = (
    Tool(agent_info, "reads"),
    Tool(agent_status, "reads"),
    Tool(agent_resources, "reads"),
    Tool(agent_performance, "adds"),
)
