"""From `gateway open` to a browser that is signed in, and out again."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from gateway.api.common import AnyToken, Gateway, Json, OwnerToken
from gateway.web import guard
from host.inputs import DAY_S, Input, Name
from host.sign_ins import CODE_LIFETIME_S, SignIns

router = APIRouter()


async def _sign_ins(request: Request) -> SignIns:
    sign_ins: SignIns = request.app.state.sign_ins
    return sign_ins


Browsers = Annotated[SignIns, Depends(_sign_ins)]


class Link(Input):
    code: Name


@router.get("/v1/whoami")
async def describe_caller(gateway: Gateway, caller: AnyToken) -> Json:
    return vars(caller) | {"host": gateway.config.host, "user_home": str(Path.home()), "now": gateway.store.clock()}


@router.post("/v1/sign-ins", status_code=201)
async def offer_sign_in(browsers: Browsers, caller: OwnerToken) -> Json:
    """The link is `/#code=CODE`, and works once."""
    return {"code": browsers.offer(caller), "expires_in_s": CODE_LIFETIME_S}


@router.delete("/v1/sign-ins")
async def end_all_sign_ins(browsers: Browsers, _: OwnerToken) -> Json:
    return {"signed_out": await browsers.end_all()}


@router.post("/dashboard/sign-in", include_in_schema=False)
async def sign_in(body: Link, request: Request, response: Response, browsers: Browsers, gateway: Gateway) -> Json:
    earlier = guard.proof_of(request)
    lifetime_s = gateway.config.dashboard.sign_in_days * DAY_S
    proof = await browsers.redeem(body.code, lifetime_s)
    await browsers.end(earlier)
    response.set_cookie(
        guard.cookie_name(request),
        proof.cookie,
        max_age=int(lifetime_s) + 1,
        httponly=True,
        samesite="strict",
        secure=request.headers.get("origin", "").startswith("https:"),
    )
    response.headers["Cache-Control"] = "no-store"
    return {"secret": proof.secret}


@router.post("/dashboard/sign-out", include_in_schema=False)
async def sign_out(request: Request, response: Response, browsers: Browsers, _: AnyToken) -> Json:
    response.delete_cookie(guard.cookie_name(request))
    return {"signed_out": await browsers.end(guard.proof_of(request))}
