"""What the endpoints share: their class, the services, the caller, and the shape of a list."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, TypeVar

from fastapi import APIRouter, Depends, Header, HTTPException, Query, Request, Security
from fastapi.openapi.models import HTTPBearer
from fastapi.routing import APIRoute
from fastapi.security.base import SecurityBase

from gateway.server.services import Services
from gateway.web.guard import SECRET_HEADER
from host.auth.tokens import Caller
from host.base.limits import MAX_WAIT_S
from host.replies import Listing
from host.replies.auth import Scope
from host.store.sql import Page, PageRequest

T = TypeVar("T")
R = TypeVar("R")
Json = dict[str, Any]


class ReplyRoute(APIRoute):
    """Sends a reply as its handler made it. mypy and the tests hold it to the handler's annotation.

    FastAPI would validate it, which costs time, turns 1 into 1.0, and could answer a committed change with a 500.
    """

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        options["response_model"] = Json
        super().__init__(path, endpoint, **options)


def create_router(tag: str, prefix: str = "") -> APIRouter:
    """`tag` names the section of the OpenAPI document."""
    return APIRouter(prefix=prefix, tags=[tag], route_class=ReplyRoute)


def content(*media_types: str) -> Json:
    """For the document, where an endpoint reads its body or makes its response by itself."""
    return {"content": {name: {"schema": {"type": "string"} if name.endswith("jsonl") else {}} for name in media_types}}


# Dependencies are coroutines because FastAPI would run plain functions on other threads.
async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


def bearer_token(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def is_from_dashboard(request: Request) -> bool:
    return SECRET_HEADER in request.headers


def identify(request: Request) -> Caller | None:
    """By its token, unless the listener serves the dashboard and has rules of its own."""
    state = request.app.state
    caller: Caller | None = (
        state.identify(request) if hasattr(state, "identify") else state.services.tokens.identify(bearer_token(request))
    )
    return caller


class _Needs(SecurityBase):
    """Being a security scheme puts it, and each endpoint's scope, into the OpenAPI document."""

    model = HTTPBearer(description="The file `token` in the gateway's home, or one from `gateway token create`")
    scheme_name = "token"

    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    async def __call__(self, request: Request) -> Caller:
        caller = identify(request)
        if not caller:
            detail = "send Authorization: Bearer TOKEN; the owner's is in the file `token` in the gateway's home"
            if is_from_dashboard(request):
                detail = "this browser is not signed in; run `gateway open`"
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        if not caller.may(self._scope):
            detail = f"this needs a token of scope {self._scope}, and {caller.name} has {caller.scope}"
            if caller.name == f"owner@{caller.worker}":
                detail += "; do it on the gateway, or invite this machine again with --owner"
            raise HTTPException(403, detail)
        return caller


def _needs(scope: Scope) -> Any:
    return Security(_Needs(scope), scopes=[scope])


async def _window(
    limit: Annotated[int, Query(ge=1, le=1000)] = 100, cursor: Annotated[int | None, Query(ge=0, lt=2**63)] = None
) -> PageRequest:
    return PageRequest(limit, cursor)


async def _door(
    request: Request, door: Annotated[Literal["api", "cli", "mcp"], Header(alias="Andon-Door")] = "api"
) -> str:
    return "web" if is_from_dashboard(request) else door


Gateway = Annotated[Services, Depends(_services)]
AnyToken = Annotated[Caller, _needs("read")]
AgentToken = Annotated[Caller, _needs("agent")]
OwnerToken = Annotated[Caller, _needs("owner")]
Paged = Annotated[PageRequest, Depends(_window)]
Wait = Annotated[float, Query(ge=0, le=MAX_WAIT_S, description="Seconds to wait for it to end")]
Door = Annotated[str, Depends(_door)]
IdempotencyKey = Annotated[str | None, Header(alias="Idempotency-Key", min_length=1, max_length=200)]


async def _sees_texts(request: Request, caller: AnyToken) -> bool:
    """The owner may grant them to the wall's listener. The same token gets none on any other."""
    state = request.app.state
    return caller.may("owner") or (getattr(state, "wall", False) and state.services.config.dashboard.wall_texts)


SeesTexts = Annotated[bool, Depends(_sees_texts)]


def listing(page: Page[T], show: Callable[[T], R]) -> Listing[R]:
    return {"items": [show(item) for item in page.items], "next": page.next}


def as_listing(page: Page[R]) -> Listing[R]:
    return {"items": page.items, "next": page.next}
