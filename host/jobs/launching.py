"""Builds a runner's launch from a driver's plan for a call."""

import time

from host.base.faults import raise_if_passing
from host.jobs import drivers
from host.jobs.drivers import Call
from host.jobs.spool import SESSION_VARIABLE, Ending, Launch


def launch_of(
    call: Call, session: str, timeout_s: float, *, leave_background: bool = False
) -> tuple[Launch, str] | Ending:
    """What to run and its standard input, or the ending of a call that its driver cannot plan.

    `leave_background` spares what the agent leaves running. A passing fault is raised.
    """
    try:
        driver = drivers.load(call.settings.driver)
        plan = driver.plan(call)
    except Exception as error:  # noqa: BLE001 - a third party's fault must end this run, and no other
        raise_if_passing(error)
        return Ending("no_plan", time.time(), error=str(error)[:500])
    env = plan.env | call.settings.environment | {SESSION_VARIABLE: session, "PWD": call.cwd}
    launch = Launch(plan.command, call.cwd, env, timeout_s)
    if driver.tends_background and not leave_background:
        launch = launch._replace(driver=call.settings.driver, task_pattern=driver.task_pattern)
    return launch, plan.stdin
