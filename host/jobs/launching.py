"""From a call to what a runner is given."""

import time

from host.faults import is_passing
from host.jobs import drivers
from host.jobs.drivers import Call
from host.jobs.spool import SESSION_VARIABLE, Ending, Launch


def launch_of(call: Call, session: str, timeout_s: float) -> tuple[Launch, str] | Ending:
    """What to run and its standard input, or the ending of a call that its driver cannot plan.

    A passing fault is raised.
    """
    try:
        plan = drivers.load(call.settings.driver).plan(call)
    except Exception as error:  # a third party's fault must end this run, and no other
        if is_passing(error):
            raise
        return Ending("no_plan", time.time(), error=str(error)[:500])
    env = plan.env | call.settings.environment | {SESSION_VARIABLE: session, "PWD": call.cwd}
    return Launch(plan.command, call.cwd, env, timeout_s), plan.stdin
