"""The endpoints that only a worker's own process calls. They are no part of the API."""

from asyncio import to_thread
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Request, Response

from gateway.api.common import AgentToken, Gateway, Json, ReplyRoute
from host.base.errors import Forbidden
from host.jobs import records, worktrees
from host.workers import remote_attempts, remote_prompts
from host.workers.messages import Orders, ResultMessage, Snapshot, SnapshotReply

ORDERS_WAIT_S = 30
router = APIRouter(prefix="/worker", include_in_schema=False, route_class=ReplyRoute)


async def _worker(caller: AgentToken) -> str:
    if not caller.worker or caller.name != f"worker@{caller.worker}":
        raise Forbidden("this route is for a worker itself; see docs/workers.md")
    return caller.worker


Worker = Annotated[str, Depends(_worker)]
Number = Annotated[int, Path(ge=1, lt=2**31)]


@router.post("/beat")
async def beat(gateway: Gateway, worker: Worker) -> Json:
    counted = gateway.workers.counted_spending(worker)
    return SnapshotReply(takes_texts=gateway.sessions.settings.texts, counted=counted).model_dump()


@router.put("/snapshot")
async def take_snapshot(body: Snapshot, request: Request, gateway: Gateway, worker: Worker) -> Json:
    # The worker's will may have overtaken this, which would put it online again with nothing to end that.
    if not request.scope["is_abandoned"]():
        await gateway.workers.apply_snapshot(worker, body)
    return await beat(gateway, worker)


@router.post("/orders")
async def await_orders(known: Orders, gateway: Gateway, worker: Worker) -> Response:
    """Returns once they differ from those that the worker has."""
    store = gateway.store
    due = await store.wait_until(
        lambda: remote_attempts.current(store, worker), lambda now: now != known, ORDERS_WAIT_S
    )
    return Response(due.model_dump_json())


@router.get("/attempts/{job_id}/{number}")
async def get_attempt_details(job_id: str, number: Number, gateway: Gateway, worker: Worker) -> Response:
    details = remote_attempts.attempt_details(gateway.store, gateway.executor, worker, job_id, number)
    return Response(details.model_dump_json())


@router.post("/prompts/{prompt_id}")
async def fetch_prompt(prompt_id: str, gateway: Gateway, worker: Worker) -> Response:
    details = await gateway.store.write(lambda tx: remote_prompts.hand_over(tx, worker, prompt_id))
    return Response(details.model_dump_json())


@router.get("/worktrees/{job_id}")
async def get_worktree_use(job_id: str, gateway: Gateway, _: Worker) -> dict[str, bool]:
    return {"is_needed": worktrees.is_needed_by_others(gateway.store, records.by_id(gateway.store, job_id))}


@router.put("/attempts/{job_id}/{number}/result")
async def take_result(job_id: str, number: Number, body: ResultMessage, gateway: Gateway, worker: Worker) -> Json:
    await gateway.store.write(
        lambda tx: remote_attempts.conclude(tx, gateway.jobs.lifecycle, worker, job_id, number, body)
    )
    return {}


@router.put("/attempts/{job_id}/{number}/{stream}")
async def take_output(
    job_id: str,
    number: Number,
    stream: remote_attempts.Stream,
    offset: Annotated[int, Query(ge=0)],
    request: Request,
    gateway: Gateway,
    worker: Worker,
) -> Json:
    records.running_attempt(gateway.store, worker, job_id, number)
    piece = await request.body()
    return {"next": await to_thread(remote_attempts.append, gateway.executor, job_id, number, stream, offset, piece)}
