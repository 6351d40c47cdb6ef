"""Whether an attempt is its job's last, and if not, what the next one is for. No I/O and no clock."""

from collections.abc import Sequence
from dataclasses import dataclass

from host.jobs import prompts
from host.jobs.drivers import Verdict
from host.jobs.records import Attempt, Job, NextStep
from host.jobs.states import JobState
from host.replies.jobs import REPLY_CANNOT_HELP

# However its reasons combine, a job ends.
MAX_ATTEMPTS = 100
MAX_CRASH_RETRIES = 2
AT_ONCE_S = 10
# The trouble lay around the agent, and another would meet it too.
CIRCUMSTANCES = ("interrupted", "output_lost", "no_folder", "no_runner", "no_worktree", "refused")
# At a gate, the trouble was with the work and not with the agent.
NO_FALLBACK = ("gate", *CIRCUMSTANCES)
# These say nothing about how well an agent works.
UNSCORED = ("quota", "rate_limit", "unknown_session", *CIRCUMSTANCES)


@dataclass(frozen=True)
class NextAttempt:
    agent: str
    step: NextStep


def died_at_once(attempt: Attempt, verdict: Verdict) -> bool:
    return attempt.reason == "crashed" and not verdict.may_have_acted and attempt.duration_s < AT_ONCE_S


def lacked_a_tool(attempt: Attempt) -> bool:
    """Its agent was refused a tool and cannot ask for it, so the job needs more than its words said."""
    return attempt.reason == "permission" and REPLY_CANNOT_HELP in attempt.detail


def is_scored(job: Job, attempt: Attempt) -> bool:
    on_its_way = job.goal and attempt.reason == "gate"
    judged = attempt.state in (JobState.DONE, JobState.FAILED, JobState.TIMEOUT)
    return judged and attempt.reason not in UNSCORED and not on_its_way


def plan_next(
    job: Job, tried: Sequence[Attempt], verdict: Verdict, available: Sequence[str], max_fallbacks: int
) -> NextAttempt | None:
    """`tried` runs from the job's submission, retry or reply to the attempt that has just ended.

    `available` is in the order in which to try them.
    """
    last, causes = tried[-1], [attempt.cause for attempt in tried]
    if not (last.state is JobState.FAILED or lacked_a_tool(last)) or len(tried) >= MAX_ATTEMPTS:
        return None
    if last.reason == "gate":
        again = NextStep(cause="gate", text=prompts.failed_checks(last.checks), resume=last.memo)
        return NextAttempt(job.agent, again) if causes.count("gate") < job.gate_retries else None

    fallback = next((agent for agent in available if agent in job.fallbacks), None)
    if last.reason == "quota":
        if fallback:
            return NextAttempt(fallback, NextStep(cause="quota", text=job.step.get("text")))
        may_wait = job.routed or job.wait_for_quota
        return NextAttempt(job.agent, _after_the_wait(job.step, last, verdict)) if may_wait else None
    if fallback and last.reason not in NO_FALLBACK and causes.count("fallback") < max_fallbacks:
        return NextAttempt(fallback, NextStep(cause="fallback", text=job.step.get("text")))
    if died_at_once(last, verdict) and causes.count("crash") < MAX_CRASH_RETRIES:
        return NextAttempt(job.agent, NextStep(cause="crash", text=job.step.get("text"), resume=job.step.get("resume")))
    return None


def _after_the_wait(step: NextStep, last: Attempt, verdict: Verdict) -> NextStep:
    """Work that had begun goes on in its session. Work that had not is simply asked for again."""
    if last.memo and verdict.may_have_acted:
        return NextStep(cause="quota", text=prompts.QUOTA_IS_BACK, resume=last.memo)
    resume = step.get("resume")
    return NextStep(cause="quota", text=step.get("text"), resume=resume and (last.memo or resume))
