from asyncio import to_thread
from typing import Annotated

from fastapi import Query, Request
from pydantic import Field

from gateway.api.common import (
    AgentToken,
    AnyToken,
    Door,
    Gateway,
    IdempotencyKey,
    Json,
    OwnerToken,
    Paged,
    Wait,
    as_listing,
    create_router,
    listing,
)
from gateway.system.calling_process import inspect_caller
from host.auth.identity import requests as signed_requests
from host.base.inputs import DAY_S, Name
from host.jobs import completions, output, views
from host.jobs.completions import CompletionAck
from host.jobs.delegation import CallingProcess, Cancellation, DelegationRequest, Delegator
from host.jobs.requests import JobRequest, Reply, Retry
from host.jobs.routing.needs import Needs
from host.jobs.service import Submitter
from host.replies import Listing
from host.replies.desk import Acknowledged
from host.replies.jobs import Agent, AgentStatus, Job, JobState, JobStats, Lifted, Notification, Output, View
from memory.redaction import redact

router = create_router("Jobs", prefix="/v1")


class Submission(JobRequest):
    # Left out of the request's digest, since the same request may be signed anew.
    auth: Json | None = Field(None, exclude=True, description="A signature, as `gateway identity sign` makes one")


@router.post("/jobs", status_code=201)
async def submit_job(
    body: Submission,
    sent: Request,
    gateway: Gateway,
    caller: OwnerToken,
    key: IdempotencyKey = None,
    door: Door = "api",
) -> Job:
    """Hand work to an agent."""
    signature = signed_requests.check(await sent.json(), gateway.store.clock())
    by = Submitter(caller.name, door, signature=signature, worker=caller.worker)
    return gateway.jobs.public(await gateway.jobs.submit(body, by, key))


@router.get("/jobs")
async def list_jobs(
    window: Paged, gateway: Gateway, _: AnyToken, state: JobState | None = None, agent: Name | None = None
) -> Listing[Job]:
    """List jobs, newest first, with their texts cut."""
    return listing(gateway.jobs.list(window, state, agent), gateway.jobs.preview)


@router.get("/jobs/stats")
async def job_stats(
    gateway: Gateway, _: AnyToken, days: Annotated[float, Query(gt=0, le=36500)] = 30
) -> Listing[JobStats]:
    """Count endings, time and cost by agent and type."""
    return {"items": views.stats(gateway.store, gateway.store.clock() - days * DAY_S), "next": None}


@router.get("/jobs/{job_id}")
async def get_job(job_id: str, gateway: Gateway, _: AnyToken, wait: Wait = 0) -> Job:
    """Get a job, or wait for its end."""
    return gateway.jobs.public(await gateway.jobs.wait(gateway.jobs.whole_id(job_id), wait))


@router.get("/jobs/{job_id}/output")
async def get_output(
    job_id: str,
    gateway: Gateway,
    caller: AnyToken,
    cursor: Annotated[int, Query(ge=0, lt=2**63)] = 0,
    view: View = "text",
    wait: Wait = 0,
) -> Output:
    """Read a job's output from a cursor."""
    if not caller.may("owner"):
        gateway.carry_ons.refuse_output(gateway.jobs.whole_id(job_id))
    piece = await output.read(gateway.store, gateway.executor, gateway.jobs.whole_id(job_id), cursor, view, wait)
    # It quotes each command that the agent asked to run.
    return piece if caller.may("owner") else piece | {"text": await to_thread(redact, piece["text"])}


@router.post("/jobs/{job_id}/cancel")
async def cancel_job(job_id: str, gateway: Gateway, caller: OwnerToken) -> Job:
    """Cancel a job, ending its processes."""
    return gateway.jobs.public(await gateway.jobs.cancel(gateway.jobs.whole_id(job_id), caller.name))


@router.post("/jobs/{job_id}/retry")
async def retry_job(
    job_id: str, gateway: Gateway, caller: OwnerToken, body: Retry | None = None, key: IdempotencyKey = None
) -> Job:
    """Run an ended job again from its prompt."""
    scoped = Submitter(caller.name, "api").scoped(key)
    return gateway.jobs.public(await gateway.jobs.retry(gateway.jobs.whole_id(job_id), body or Retry(), scoped))


@router.post("/jobs/{job_id}/reply")
async def reply_to_job(
    job_id: str, body: Reply, gateway: Gateway, caller: OwnerToken, key: IdempotencyKey = None
) -> Job:
    """Go on with an ended job in its agent's session."""
    scoped = Submitter(caller.name, "api").scoped(key)
    return gateway.jobs.public(await gateway.jobs.reply(gateway.jobs.whole_id(job_id), body, scoped))


@router.get("/agents")
async def list_agents(gateway: Gateway, _: AnyToken) -> Listing[Agent]:
    """List the agents, and whether each can work."""
    lifecycle = gateway.jobs.lifecycle
    quotas = {name: account["quotas"] for account in gateway.allowances() for name in account["agents"]}
    spared = lifecycle.spared(gateway.store)
    unable = lifecycle.unable(Needs(edit=False, run=True), None) | lifecycle.unable(Needs(edit=True), None)

    def described(status: AgentStatus) -> Agent:
        name = status["name"]
        did = gateway.keys.did(name)
        return Agent(**status, did=did, quotas=quotas.get(name, []), spared=spared.get(name), unable=unable.get(name))

    return {"items": [*map(described, gateway.jobs.agent_pool.report(gateway.store))], "next": None}


@router.post("/agents/{name}/lift")
async def lift_hold(name: str, gateway: Gateway, _: OwnerToken) -> Lifted:
    """End an agent's limit early."""
    await gateway.jobs.lift(name)
    return {"name": name, "state": "ready"}


@router.get("/notifications")
async def list_notifications(
    window: Paged, gateway: Gateway, _: AnyToken, agent: Name | None = None, acknowledged: bool = False
) -> Listing[Notification]:
    """List the endings of jobs and goals, oldest first."""
    return as_listing(completions.page(gateway.store, window, agent, acknowledged))


@router.post("/notifications/ack")
async def acknowledge_notifications(body: CompletionAck, gateway: Gateway, _: AgentToken) -> Acknowledged:
    """Acknowledge notifications."""
    return {"acknowledged": await gateway.store.write(lambda tx: completions.acknowledge(tx, body.ids))}


@router.post("/delegations", status_code=201)
async def delegate(
    body: DelegationRequest, request: Request, gateway: Gateway, caller: AgentToken, door: Door = "api"
) -> Job:
    """Start a job for an agent, within that agent's rights."""
    process = await _calling_process(body, request)
    return gateway.jobs.public(await gateway.delegation.submit(body, caller, process, door))


@router.post("/delegations/{job_id}/cancel")
async def cancel(job_id: str, body: Cancellation, request: Request, gateway: Gateway, caller: AgentToken) -> Job:
    """Cancel a job that the caller delegated."""
    process = await _calling_process(body, request)
    return gateway.jobs.public(await gateway.delegation.cancel(job_id, body, caller, process))


async def _calling_process(delegator: Delegator, request: Request) -> CallingProcess | None:
    if delegator.pid is None:
        return None
    if "calling_process" in request.scope:  # the process is on a worker, which has looked at it
        process: CallingProcess | None = request.scope["calling_process"]
        return process
    return await to_thread(inspect_caller, delegator.pid, request.scope["client"], request.scope["server"])
