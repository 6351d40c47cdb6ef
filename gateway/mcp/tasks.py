"""hexswarm's tools for tasks. A task is a job, and its id is the job's."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from gateway.client import Client
from gateway.knowledge.memory_user import MemoryUser
from gateway.mcp.tool import Arguments, Json, Tool, ToolCall, ToolError, WaitSeconds
from host.base.errors import NotFound, Unavailable
from host.base.inputs import Name
from host.jobs.offers import worker_of
from host.jobs.requests import DelegatedTask
from host.replies.jobs import Job

SUMMARY_CHARS = 200
NOTIFICATIONS_PER_CALL = 100
# Every other state is `failed`: hexswarm has no word for a timeout or a question, and neither is a success.
STATUSES = {"pending": "pending", "running": "running", "done": "completed", "cancelled": "cancelled"}


class Progress(TypedDict, total=False):
    task_id: str
    status: str
    state: str
    reason: str | None
    agent: str
    progress: float | None
    started_at: str | None
    completed_at: str | None
    error: str | None


class TaskResult(Progress, total=False):
    result: str | None
    summary: str | None
    files_created: list[str] | None
    token_usage: int | None
    duration_seconds: float
    signed_receipt: Json | None
    note: str


class TaskArguments(Arguments):
    task_id: Name


class WaitArguments(TaskArguments):
    wait_seconds: WaitSeconds = Field(0, description="How long to wait for its end")


class CancelArguments(TaskArguments):
    reason: Annotated[str, Field(max_length=2000)] | None = None


class CancelResult(TypedDict):
    success: bool
    status: str


class CheckArguments(Arguments):
    agent_name: Name | None = Field(None, description="Only the tasks that this agent did")
    acknowledge: bool = Field(False, description="Do not return these again")


class CheckResult(TypedDict):
    count: int
    notifications: list[Json]
    more: bool


def submit_task(call: ToolCall, given: DelegatedTask) -> TaskResult:
    """Hand a task to another agent, and wait for its end. It runs in your folder with no more than your permissions,
    and knows only what you write here."""
    caller = call.caller
    fields: Json = {"default_agent": caller.default_agent, "pid": caller.pid, "name": caller.name}
    fields |= {"untrusted": True} if caller.has_read_untrusted.is_set() else {}
    with caller.gateway(delegating=True) as gateway:
        job = gateway.delegate(call.sent, **fields)
    task = _with_result(call, _awaited(call, job, given.wait_seconds))
    if given.callback:
        task["note"] = "the callback will not be called; use task_result or check_notifications"
    if task["error"]:
        raise ToolError(task["error"], task)
    return task


def task_status(call: ToolCall, given: TaskArguments) -> Progress:
    """Whether a task is pending, running, completed, failed or cancelled."""
    return _task(_job(call, given.task_id))


def task_result(call: ToolCall, given: WaitArguments) -> TaskResult:
    """What a task produced. Only the status `completed` is a success."""
    return _with_result(call, _awaited(call, _job(call, given.task_id), given.wait_seconds))


def cancel_task(call: ToolCall, given: CancelArguments) -> CancelResult:
    """Stop a task that you delegated, and the tasks that it delegated."""
    caller = call.caller
    job = _job(call, given.task_id, success=False)
    if job["state"] in ("pending", "running", "needs_input"):
        with caller.gateway(delegating=True) as gateway:
            job = gateway.cancel_delegation(job["id"], pid=caller.pid, name=caller.name, reason=given.reason)
    outcome = CancelResult(success=job["state"] == "cancelled", status=_status(job["state"]))
    if not outcome["success"]:
        cause = (
            "is still being stopped; look again with task_status" if job["ended_at"] is None else "had ended already"
        )
        raise ToolError(f"task {job['id']} {cause}", outcome)
    return outcome


def check_notifications(call: ToolCall, given: CheckArguments) -> CheckResult:
    """The tasks that have ended since they were last acknowledged, oldest first."""
    with call.caller.gateway() as gateway:
        page = gateway.notifications(agent=given.agent_name, limit=NOTIFICATIONS_PER_CALL).page()
        summarized = {item["job"] for item in page["items"] if _may_summarize(call, gateway, item["job"])}
    notifications = [
        {
            "task_id": item["job"],
            "agent_name": item["agent"],
            "status": "completed" if item["state"] == "complete" else _status(item["state"]),  # that one is a goal's
            "state": item["state"],
            "summary": item["summary"] if item["job"] in summarized else None,
            "completed_at": _time(item["created_at"]),
        }
        for item in page["items"]
    ]
    if given.acknowledge:
        with call.caller.gateway() as gateway:
            gateway.acknowledge([item["id"] for item in page["items"]])
    return CheckResult(count=len(notifications), notifications=notifications, more=page["next"] is not None)


def _may_summarize(call: ToolCall, gateway: Client, job_id: str) -> bool:
    """Nobody asked for this task, so words from outside or from another project must not come along."""
    try:
        job = gateway.get_job(job_id)
    except NotFound:
        return False
    if job["untrusted"] or not call.caller.cwd:
        return not job["untrusted"]
    user = MemoryUser(call.caller.home)
    own = user.project_in(call.caller.cwd)
    return worker_of(job["agent"]) == own.host and user.project_in(job["cwd"]).id == own.id


def _job(call: ToolCall, task_id: str, **if_unknown: object) -> Job:
    try:
        with call.caller.gateway() as gateway:
            return gateway.get_job(task_id)
    except NotFound:
        message = f"there is no task {task_id[:40]!r}; give the task_id that submit_task returned"
        raise ToolError(message, {"task_id": task_id, "status": "unknown", **if_unknown}) from None


def _awaited(call: ToolCall, job: Job, timeout_s: float) -> Job:
    def poll(gateway: Client, wait_s: float) -> Job:
        latest = gateway.get_job(job["id"], wait_s)
        call.progress = f"task {job['id']} is {latest['state']} on {latest['agent']}"
        return latest

    try:
        return call.wait(poll, lambda latest: latest["ended_at"] is not None, job, timeout_s)
    except Unavailable as error:
        message = f"the task goes on, and task_result will have it, but {error}"
        raise ToolError(message, {"task_id": job["id"], "status": "unknown"}) from None


def _status(state: str) -> str:
    return STATUSES.get(state, "failed")


def _task(job: Job) -> Progress:
    went_wrong = job["ended_at"] is not None and job["state"] != "done"
    return Progress(
        task_id=job["id"],
        status=_status(job["state"]),
        state=job["state"],
        reason=job["reason"],
        agent=job["agent"],
        progress={"pending": 0.0, "done": 1.0}.get(job["state"]),
        started_at=_time(job["attempts"][0]["started_at"]) if job["attempts"] else None,
        completed_at=_time(job["ended_at"]),
        error=f"the task ended {job['state']}: {job['detail']}" if went_wrong else None,
    )


def _with_result(call: ToolCall, job: Job) -> TaskResult:
    call.caller.in_memory().will_read([job["untrusted"] and bool(job["result"])])
    tokens = [count for name, count in (job["usage"] or {}).items() if name in ("input_tokens", "output_tokens")]
    return TaskResult(
        **_task(job),  # type: ignore[typeddict-item]
        result=job["result"],
        summary=job["result"] and " ".join(job["result"][: SUMMARY_CHARS * 10].split())[:SUMMARY_CHARS],
        files_created=None,
        token_usage=int(sum(tokens)) if tokens else None,
        duration_seconds=round(
            sum(run["ended_at"] - run["started_at"] for run in job["attempts"] if run["ended_at"]), 3
        ),
        signed_receipt=job["receipt"],
    )


def _time(at: float | None) -> str | None:
    return None if at is None else datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds")


TOOLS = (
    Tool(submit_task, "acts"),
    Tool(task_status, "reads"),
    Tool(task_result, "reads"),
    Tool(cancel_task, "acts"),
    Tool(check_notifications, "adds"),
)
