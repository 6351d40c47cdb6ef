"""Whether an agent, as it is configured, can do what a job needs; and if not, which setting would let it."""

import logging

from host.base.errors import Invalid
from host.jobs import drivers, permissions
from host.jobs.agent_pool import AgentPool
from host.jobs.agents import AgentSettings
from host.jobs.drivers import Abilities
from host.jobs.offers import unqualified, worker_of
from host.jobs.permissions import WIDTH, Limit
from host.jobs.routing.needs import Needs

log = logging.getLogger(__name__)


def unable(pool: AgentPool, usual_hold_s: float, needs: Needs, limit: Limit | None) -> dict[str, str]:
    """The agents that cannot do a job which has this limit, each with the cause and the fix."""
    found = {}
    for name, agent in pool.agents.items():
        # A worker's settings are stand-ins, which no driver can check.
        if limit and not worker_of(name) and (obstacle := permissions.driver_obstacle(agent, limit)):
            found[name] = obstacle
        elif lacking := _lacking(permissions.within(agent, limit), needs, can_ask(name, agent, usual_hold_s)):
            cause = f'under "{permissions.within(agent, limit).permissions}" it can neither {lacking} nor ask to'
            otherwise = "" if needs.is_stated else ", or name it if the job only reads"
            found[name] = f"{cause}; {fix(name, agent, needs, limit)}{otherwise}"
    return found


def can_ask(name: str, agent: AgentSettings, usual_hold_s: float) -> bool:
    """Whether a request of its jobs can reach the owner. The gateway's `[jobs] hold_s` is not a worker's."""
    is_held = bool(worker_of(name) or usual_hold_s) if agent.hold_s is None else agent.hold_s > 0
    return is_held and _driver_asks(agent)


def fix(name: str, agent: AgentSettings, needs: Needs, limit: Limit | None) -> str:
    """For an agent that cannot ask."""
    table = f"[agents.{unqualified(name)}]" + (f" on {worker_of(name)}" if worker_of(name) else "")
    if _driver_asks(agent):
        return f"set `hold_s` above 0 in {table}"
    enough: Limit = "all" if _lacking(_under(agent, "edit"), needs, may_ask=False) else "edit"
    is_left_to_the_cli = agent.permissions == "own" and limit in (None, "all")
    places = [table] if is_left_to_the_cli or WIDTH[agent.permissions] < WIDTH[enough] else []
    if limit and WIDTH[limit] < WIDTH[enough]:
        places.append("the job's route or [delegation]")
    if not places:
        return "allow the tool in the CLI's own settings"
    return f'set permissions = "{enough}" in {" and in ".join(places)}'


def _lacking(agent: AgentSettings, needs: Needs, may_ask: bool) -> str | None:
    if not (abilities := _abilities(agent)):
        return None
    open_ways = ("by_itself", "by_asking") if may_ask else ("by_itself",)
    if needs.run and abilities.run not in open_ways:
        return "run commands"
    return "edit files" if needs.edit and abilities.edit not in open_ways else None


def _driver_asks(agent: AgentSettings) -> bool:
    abilities = _abilities(_under(agent, "ask"))
    return not abilities or "by_asking" in (abilities.edit, abilities.run)


def _under(agent: AgentSettings, granted: Limit) -> AgentSettings:
    return agent.model_copy(update={"permissions": granted})


def _abilities(agent: AgentSettings) -> Abilities | None:
    try:
        return drivers.load(agent.driver).abilities(agent)
    except Invalid:  # only its worker has the driver
        return None
    except Exception:  # a third party's fault must not stop the routing of every job
        log.exception("the driver %s cannot say what its agent can do", agent.driver)
        return None
