"""From `gateway open` to a browser that is signed in, and out again."""

from pathlib import Path

from fastapi import Request, Response

from gateway.api.common import AnyToken, Gateway, OwnerToken, create_router
from gateway.web import guard
from host.auth.sign_ins import CODE_LIFETIME_S
from host.base.inputs import DAY_S, Input, Name
from host.replies import reply_from
from host.replies.auth import SignedIn, SignedOut, SignInCode, Whoami

router = create_router("Dashboard")


class LinkCode(Input):
    code: Name


@router.get("/v1/whoami")
async def describe_caller(gateway: Gateway, caller: AnyToken) -> Whoami:
    """Tell who the caller is, and the gateway's host, home folder and time."""
    return reply_from(Whoami, caller, host=gateway.config.host, user_home=str(Path.home()), now=gateway.store.clock())


@router.post("/v1/sign-ins", status_code=201)
async def offer_sign_in(gateway: Gateway, caller: OwnerToken) -> SignInCode:
    """Make a code that signs one browser in.

    The link is `/#code=CODE`, and works once.
    """
    return {"code": gateway.sign_ins.offer(caller), "expires_in_s": CODE_LIFETIME_S}


@router.delete("/v1/sign-ins")
async def end_all_sign_ins(gateway: Gateway, _: OwnerToken) -> SignedOut:
    """Sign every browser out."""
    return {"signed_out": await gateway.sign_ins.end_all()}


@router.post("/dashboard/sign-in", include_in_schema=False)
async def sign_in(body: LinkCode, request: Request, response: Response, gateway: Gateway) -> SignedIn:
    earlier = guard.proof_of(request)
    lifetime_s = gateway.config.dashboard.sign_in_days * DAY_S
    proof = await gateway.sign_ins.redeem(body.code, lifetime_s)
    await gateway.sign_ins.end(earlier)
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
async def sign_out(request: Request, response: Response, gateway: Gateway, _: AnyToken) -> SignedOut:
    response.delete_cookie(guard.cookie_name(request))
    return {"signed_out": await gateway.sign_ins.end(guard.proof_of(request))}
