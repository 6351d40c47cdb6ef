"""Any program. It has no event stream, so it is done only if it exits with 0 and has printed a result."""

from typing import TYPE_CHECKING

from host.jobs.drivers.interface import MAX_RESULT_BYTES, Call, Driver, Plan, Run, Verdict
from host.jobs.spool import tail
from host.jobs.states import JobState

if TYPE_CHECKING:
    from host.jobs.drivers.settings import DriverSettings

MAX_COMPLAINT_BYTES = 1000


class CommandDriver(Driver):
    def check(self, settings: "DriverSettings") -> None:
        if settings.model or settings.permissions != "ask":
            raise ValueError("the `command` driver cannot set a model or permissions; put your flags in `command`")

    def plan(self, call: Call) -> Plan:
        return Plan(list(call.settings.command), call.prompt)

    def judge(self, run: Run) -> Verdict:
        result, truncated = tail(run.stdout, MAX_RESULT_BYTES)
        if run.exit_code == 0 and not result.strip():
            detail = "it exited with 0 and printed nothing, which shows no work; have it print a result"
            return Verdict(JobState.FAILED, "no_result", detail)
        if run.exit_code == 0:
            return Verdict(JobState.DONE, result=result, result_truncated=truncated)
        if run.exit_code and run.exit_code < 0:
            reason, detail = "signal", f"signal {-run.exit_code} ended it"
        else:
            reason, detail = "exit_code", f"it exited with code {run.exit_code}"
        complaint = tail(run.stderr, MAX_COMPLAINT_BYTES)[0].strip()
        return Verdict(JobState.FAILED, reason, f"{detail}: {complaint}" if complaint else detail, result, truncated)
