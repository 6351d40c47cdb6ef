"""The operations on teams' mail, for the commands and hooks on a worker. They are no part of the API."""

from asyncio import to_thread
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends
from pydantic import Field, ValidationError, validate_call

from gateway.api.common import AgentToken, Gateway, Json, ReplyRoute
from host.base.errors import Forbidden, Invalid, NotFound
from host.base.inputs import Input, describe
from host.team.backend import ChainStopped
from host.team.remote_host import AS_THEY_ARE, TRANSLATED, RemoteHost

# A reader that is killed keeps its mailbox from others for this long.
LEASE_S = 30
MAX_WAIT_S = 30
router = APIRouter(prefix="/worker/team", include_in_schema=False, route_class=ReplyRoute)


async def _host(gateway: Gateway, caller: AgentToken) -> RemoteHost:
    if not caller.worker:
        raise Forbidden("this route is for the commands on a worker; use those under /v1/teams")
    return RemoteHost(gateway.teams.mail, caller.worker, gateway.sessions.host)


Host = Annotated[RemoteHost, Depends(_host)]


class Taking(Input):
    team: str
    name: str
    limit: int
    wait_s: Annotated[float, Field(ge=0, le=MAX_WAIT_S)]
    sender: str | None
    after: int


class Lease(Input):
    receipt: str


@router.post("/take")
async def take(body: Taking, gateway: Gateway, _: Host) -> Json:
    receipt, handover = await gateway.teams.lease(**body.model_dump(), lease_s=LEASE_S)
    return {"result": (receipt, handover.messages, handover.more)}


@router.post("/end_lease")
async def end_lease(body: Lease, gateway: Gateway, _: Host) -> Json:
    gateway.teams.end_lease(body.receipt)
    return {"result": None}


@router.post("/{operation}")
async def operate(operation: str, arguments: Annotated[dict[str, Any], Body()], host: Host) -> Json:
    if operation not in (*TRANSLATED, *AS_THEY_ARE):
        raise NotFound(f"the gateway knows no operation {operation[:40]!r}; upgrade Andon there")
    checked = validate_call(getattr(host if operation in TRANSLATED else host.mail, operation))
    try:
        return {"result": await to_thread(checked, **arguments)}
    except ChainStopped as stopped:  # the worker raises it again, with the message
        return {"result": stopped.held}
    except ValidationError as error:
        raise Invalid(describe(error.errors())) from None
