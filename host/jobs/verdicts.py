"""Joins what the program said with what its runner saw and its gates found."""

import logging
from dataclasses import dataclass, field, replace

from host.base.faults import raise_if_passing
from host.desk.usage.readings import MAX_WINDOWS, Reading
from host.jobs import drivers
from host.jobs.drivers import Quota, Run, Verdict
from host.jobs.records import Attempt
from host.jobs.spool import Cause, Ending
from host.jobs.states import JobState
from host.replies.jobs import Check

log = logging.getLogger(__name__)

# What the runner saw overrules whatever the program said, an exit code of 0 included.
OVERRULING: dict[Cause, tuple[JobState, str, str]] = {
    "timeout": (JobState.TIMEOUT, "timeout", "its time ran out; give it a longer timeout"),
    "cancel": (JobState.CANCELLED, "cancelled", "it was cancelled"),
    "interrupt": (JobState.FAILED, "interrupted", "its runner was told to stop, as at a shutdown"),
    "no_program": (JobState.FAILED, "no_program", "cannot run {error}; correct the agent's `command` in gateway.toml"),
    "no_folder": (JobState.FAILED, "no_folder", "there is no folder {error}; create it, or correct `cwd`"),
    "no_start": (JobState.FAILED, "no_runner", "its runner did not start: {error}"),
    "no_plan": (JobState.FAILED, "driver_error", "its driver could not start it: {error}"),
    "no_worktree": (JobState.FAILED, "no_worktree", "its worktree could not be made ({error})"),
    "no_room": (JobState.FAILED, "output_lost", "its output could not be kept ({error}); check its disk"),
    "refused": (JobState.FAILED, "refused", "{error}"),
    "vanished": (JobState.STALE, "vanished", "its runner vanished, so how far it got is unknown; check its work"),
    "broken": (
        JobState.STALE,
        "gateway_error",
        "the gateway kept failing while it followed this job ({error}), so how far it got is unknown; check its work",
    ),
}
NEVER_RAN: tuple[Cause, ...] = ("no_program", "no_folder", "no_start", "no_plan", "no_worktree", "refused")


@dataclass(frozen=True)
class AttemptOutcome:
    ending: Ending
    verdict: Verdict
    checks: list[Check] = field(default_factory=list)
    changed_files: bool | None = None
    worktree_kept: bool = False

    def applied_to(self, attempt: Attempt) -> Attempt:
        return replace(
            attempt,
            state=self.verdict.state,
            reason=self.verdict.reason,
            detail=self.verdict.detail,
            usage=self.verdict.usage,
            memo=self.verdict.memo,
            ended_at=self.ending.at,
            exit_code=self.ending.exit_code,
            checks=self.checks,
            changed_files=self.changed_files,
        )


def unfinished(ending: Ending) -> AttemptOutcome:
    """Of an attempt whose output there is no judging."""
    failed = Verdict(JobState.FAILED, may_have_acted=ending.cause not in NEVER_RAN)
    return AttemptOutcome(ending, overrule(failed, ending))


def judge(driver: str, run: Run, ending: Ending) -> Verdict:
    """A passing fault is raised: the output is still there to be judged later."""
    if ending.cause in NEVER_RAN:
        return unfinished(ending).verdict
    try:
        verdict = drivers.load(driver).judge(run)
        verdict = replace(verdict, quotas=(*filter(reading_of, verdict.quotas[:MAX_WINDOWS]),))
    except Exception as error:  # a third party's fault must end one job, and not all dispatch
        raise_if_passing(error)
        log.exception("the driver %s failed", driver)
        verdict = Verdict(JobState.FAILED, "driver_error", f"its driver could not read its output: {error!r}"[:500])
    return verdict if ending.cause == "exit" else overrule(verdict, ending)


def reading_of(quota: Quota) -> Reading | None:
    """None if one of its figures cannot be true."""
    window = {name: value for name, value in vars(quota).items() if name != "read_at"}
    reading = Reading.model_validate({"quotas": [window], "at": quota.read_at})
    return reading if reading.quotas and reading.at == quota.read_at else None


def overrule(verdict: Verdict, ending: Ending) -> Verdict:
    state, reason, detail = OVERRULING[ending.cause]
    if ending.cause == "timeout" and ending.error:
        detail = "its time ran out while {error} still ran; give it a longer timeout"
    return replace(verdict, state=state, reason=reason, detail=detail.format(error=ending.error))
