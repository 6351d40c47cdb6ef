"""What to do about a job that waits for input, when a reply would only fail in the same way."""

from collections.abc import Collection

from host.jobs.agent_pool import AgentPool
from host.jobs.offers import worker_of
from host.jobs.records import Attempt, Job
from host.jobs.routing import abilities, needs
from host.replies.jobs import REPLY_CANNOT_HELP


def instead_of_a_reply(
    pool: AgentPool, usual_hold_s: float, job: Job, attempt: Attempt, unavailable: Collection[str]
) -> str | None:
    """The attempt's detail with that advice in place of its own, or None if a reply can help."""
    agent = pool.agents.get(job.agent)
    if not agent or abilities.can_ask(job.agent, agent, usual_hold_s):
        return None
    wanted = needs.of_job(job)
    unable = abilities.unable(pool, usual_hold_s, wanted, job.permissions)
    if not (wanted.is_stated and job.agent in unable):
        if attempt.reason != "permission":
            return None
        wanted = needs.EVERYTHING  # the prompt did not foretell what was refused
        unable = abilities.unable(pool, usual_hold_s, wanted, job.permissions)

    # A retry begins from the prompt, and would lose what was asked for in a reply.
    was_reply = attempt.cause == "reply"
    setting = abilities.fix(job.agent, agent, wanted, job.permissions)
    ways = [f"{setting}, then {'reply again' if was_reply else f'`gateway jobs retry {job.id}`'}"]
    others = [
        name
        for name in (*job.fallbacks, *pool.agents)
        if name in pool.agents and pool.agents[name].driver != "command" and worker_of(name) == worker_of(job.agent)
        if name != job.agent and name not in unable and name not in unavailable
    ]
    if others:
        ways.insert(0, f"use `gateway {'run' if was_reply else f'jobs retry {job.id}'} --agent {others[0]}`")
    what = attempt.detail.rpartition("; reply")[0] or attempt.detail
    return f"{what}; {job.agent} may not do that and cannot ask, so {REPLY_CANNOT_HELP}: {', or '.join(ways)}"
