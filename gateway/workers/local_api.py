"""A worker's port 9500. Reports and asks are taken here, where their processes are; the rest goes to the gateway."""

import asyncio
import json
from contextlib import suppress
from dataclasses import asdict, replace

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from starlette.requests import ClientDisconnect
from starlette.routing import Match, Mount
from starlette.types import Receive, Scope, Send

from gateway.api import admin, asks, sessions
from gateway.api.app import MAX_BODY_BYTES, serving
from gateway.api.common import bearer_token
from gateway.replies import Health
from gateway.system.calling_process import inspect_caller
from gateway.workers.services import WorkerServices
from gateway.workers.uplink import RelayedRequest
from host.auth.tokens import Role
from host.base.errors import Unavailable
from host.jobs.delegation import Delegator

HOP_BY_HOP = ("connection", "keep-alive", "transfer-encoding", "upgrade", "expect", "te")


def create_local_api(services: WorkerServices) -> FastAPI:
    # These endpoints need no more of the gateway's services than a worker has.
    app = serving(services, MAX_BODY_BYTES)
    app.post("/v1/reports")(sessions.report)
    app.post("/v1/asks", status_code=201)(asks.open_ask)
    app.post("/v1/reload")(admin.reload)
    app.get("/v1/asks/{ask_id}")(asks.get_ask)
    own_ask = app.routes.pop()

    @app.get("/health")
    async def health() -> Health:
        problems = services.problems()
        return {"status": "degraded" if problems else "ok", "problems": problems}

    async def elsewhere(scope: Scope, receive: Receive, send: Send) -> None:
        match, found = own_ask.matches(scope)
        ask_id = found["path_params"]["ask_id"] if match is Match.FULL else None
        if ask_id and services.store.one("SELECT 1 FROM asks WHERE id = ?", ask_id):
            await own_ask.handle({**scope, **found}, receive, send)
        else:
            with suppress(ClientDisconnect):
                await _pass_on(services, Request(scope, receive), send)

    app.routes.append(Mount("", elsewhere))
    return app


async def _pass_on(services: WorkerServices, request: Request, send: Send) -> None:
    call = await _call_for(services, request)
    if (call.method, call.target, call.role) == ("GET", "/v1/broker", "owner"):
        # A node that is flashed here should find the broker where this machine does.
        reach = json.loads(await services.uplink.call("GET", call.target, role="owner"))
        await JSONResponse(reach | {"host": services.uplink.link.endpoint.host})(request.scope, request.receive, send)
        return

    async def relay() -> None:
        async with services.uplink.open(call) as reply:
            headers = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in reply.headers]
            await send({"type": "http.response.start", "status": reply.status, "headers": headers})
            try:
                async for piece in reply.body:
                    await send({"type": "http.response.body", "body": piece, "more_body": True})
            except Unavailable:
                return  # the server breaks the connection, so that half a reply cannot pass for a whole one
            await send({"type": "http.response.body"})

    async def await_departure() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    relaying, leaving = asyncio.create_task(relay()), asyncio.create_task(await_departure())
    try:
        await asyncio.wait((relaying, leaving), return_when=asyncio.FIRST_COMPLETED)
        if relaying.done():
            relaying.result()
    finally:
        relaying.cancel()
        leaving.cancel()
        await asyncio.gather(relaying, leaving, return_exceptions=True)


async def _call_for(services: WorkerServices, request: Request) -> RelayedRequest:
    """This home's tokens mean nothing to the gateway, so a role stands in for them. Any other is passed on."""
    caller = services.tokens.identify(bearer_token(request))
    role: Role | None = None if not caller else "owner" if caller.may("owner") else "hooks"
    dropped = (*HOP_BY_HOP, "authorization") if role else HOP_BY_HOP
    query = request.scope["query_string"].decode("latin-1")
    target = request.scope["raw_path"].decode("latin-1") + (query and f"?{query}")
    headers = [(name, value) for name, value in request.headers.items() if name not in dropped]
    call = RelayedRequest(request.method, target, role, headers, await request.body())
    if role and target.startswith("/v1/delegations"):
        with suppress(ValidationError):  # the gateway says what is wrong with it
            if pid := Delegator.model_validate_json(call.body, extra="ignore").pid:
                process = await asyncio.to_thread(inspect_caller, pid, request.scope["client"], request.scope["server"])
                return replace(call, witness=asdict(process))
    return call
