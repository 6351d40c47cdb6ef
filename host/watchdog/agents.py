"""Which agents may be handed an incident, and how one is kept from writing.

`permissions = "ask"` is not enough, since its owner's allow rules and MCP servers still apply. So the CLI is told to
offer its model no tool at all, which also leaves it one answer to spend tokens on. For some CLIs no switch
is known that does so whatever their settings.
"""

from collections.abc import Mapping

from host.base.errors import Invalid
from host.jobs import drivers
from host.jobs.agents import AgentSettings
from host.watchdog.settings import WatchdogSettings


def without_tools(agent: AgentSettings) -> AgentSettings:
    restraint = drivers.load(agent.driver).no_tools
    assert restraint
    command, env = [*agent.command, *restraint.flags], {**agent.env, **restraint.env}
    return agent.model_copy(update={"permissions": "ask", "command": command, "env": env})


def check_agent(settings: WatchdogSettings, agents: Mapping[str, AgentSettings]) -> None:
    if not (settings.analysis or settings.agent_repair):
        return
    if not (agent := agents.get(settings.agent or "")):
        raise Invalid(f"watchdog.agent: there is no agent {settings.agent!r}; name one of your [agents]")
    if settings.analysis and not drivers.load(agent.driver).no_tools:
        able = ", ".join(name for name in drivers.names() if drivers.load(name).no_tools)
        raise Invalid(f"watchdog.agent: {settings.agent} cannot be kept from writing; use one of the drivers {able}")
    if agent.driver == "command":
        raise Invalid(f"watchdog.agent: {settings.agent} reports no tokens, so no budget holds it; name an agent's CLI")
