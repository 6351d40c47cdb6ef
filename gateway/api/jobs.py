from asyncio import to_thread
from typing import Annotated

from fastapi import APIRouter, Query, Request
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
    listing,
)
from host.identity import requests as signed_requests
from host.inputs import DAY_S, Name
from host.jobs import notifications, output, views
from host.jobs.notifications import Acknowledgement
from host.jobs.requests import JobRequest, Reply, Retry
from host.jobs.service import Submitter
from host.jobs.states import JobState
from memory.redaction import redact

router = APIRouter(prefix="/v1")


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
) -> Json:
    signature = signed_requests.check(await sent.json(), gateway.store.clock())
    by = Submitter(caller.name, door, signature=signature, worker=caller.worker)
    return gateway.jobs.public(await gateway.jobs.submit(body, by, key))


@router.get("/jobs")
async def list_jobs(
    window: Paged, gateway: Gateway, _: AnyToken, state: JobState | None = None, agent: Name | None = None
) -> Json:
    return listing(gateway.jobs.list(window, state, agent), gateway.jobs.preview)


@router.get("/jobs/stats")
async def job_stats(gateway: Gateway, _: AnyToken, days: Annotated[float, Query(gt=0, le=36500)] = 30) -> Json:
    return {"items": views.stats(gateway.store, gateway.store.clock() - days * DAY_S), "next": None}


@router.get("/jobs/{job_id}")
async def get_job(job_id: str, gateway: Gateway, _: AnyToken, wait: Wait = 0) -> Json:
    return gateway.jobs.public(await gateway.jobs.wait(job_id, wait))


@router.get("/jobs/{job_id}/output")
async def get_output(
    job_id: str,
    gateway: Gateway,
    caller: AnyToken,
    cursor: Annotated[int, Query(ge=0, lt=2**63)] = 0,
    view: output.View = "text",
    wait: Wait = 0,
) -> Json:
    piece = await output.read(gateway.store, gateway.executor, job_id, cursor, view, wait)
    # It quotes each command that the agent asked to run.
    return vars(piece) | ({} if caller.may("owner") else {"text": await to_thread(redact, piece.text)})


@router.post("/jobs/{job_id}/cancel")
async def cancel_job(job_id: str, gateway: Gateway, caller: OwnerToken) -> Json:
    return gateway.jobs.public(await gateway.jobs.cancel(job_id, caller.name))


@router.post("/jobs/{job_id}/retry")
async def retry_job(
    job_id: str, gateway: Gateway, caller: OwnerToken, body: Retry | None = None, key: IdempotencyKey = None
) -> Json:
    scoped = Submitter(caller.name, "api").scoped(key)
    return gateway.jobs.public(await gateway.jobs.retry(job_id, body or Retry(), scoped))


@router.post("/jobs/{job_id}/reply")
async def reply_to_job(
    job_id: str, body: Reply, gateway: Gateway, caller: OwnerToken, key: IdempotencyKey = None
) -> Json:
    scoped = Submitter(caller.name, "api").scoped(key)
    return gateway.jobs.public(await gateway.jobs.reply(job_id, body, scoped))


@router.get("/agents")
async def list_agents(gateway: Gateway, _: AnyToken) -> Json:
    items = [agent | {"did": gateway.keys.did(agent["name"])} for agent in gateway.jobs.staff.report(gateway.store)]
    return {"items": items, "next": None}


@router.post("/agents/{name}/lift")
async def lift_hold(name: str, gateway: Gateway, _: OwnerToken) -> Json:
    await gateway.jobs.lift(name)
    return {"name": name, "state": "ready"}


@router.get("/notifications")
async def list_notifications(
    window: Paged, gateway: Gateway, _: AnyToken, agent: Name | None = None, acknowledged: bool = False
) -> Json:
    return listing(notifications.page(gateway.store, window, agent, acknowledged), dict)


@router.post("/notifications/ack")
async def acknowledge_notifications(body: Acknowledgement, gateway: Gateway, _: AgentToken) -> Json:
    return {"acknowledged": await gateway.store.write(lambda tx: notifications.acknowledge(tx, body.ids))}
