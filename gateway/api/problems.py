"""An HTTP application whose every error is an RFC 9457 problem."""

import warnings
from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import Receive, Scope, Send

from gateway.replies import Problem
from host.base.errors import AndonError, Busy, Conflict, Forbidden, Invalid, NotFound, Unavailable
from host.base.faults import is_passing
from host.base.inputs import describe

STATUS = {Forbidden: 403, Invalid: 400, NotFound: 404, Conflict: 409, Unavailable: 503}
REFUSALS = (AndonError, HTTPException, RequestValidationError)
MEDIA_TYPE = "application/problem+json"
HeaderValues = Mapping[str, str] | None

# FastAPI causes this warning and hides it as it defines a route, but our models are built later, at their first use.
warnings.filterwarnings("ignore", "The 'alias' attribute with value", module="pydantic")


def problem(
    status: int, detail: str, headers: HeaderValues = None, extensions: Mapping[str, object] | None = None
) -> JSONResponse:
    body: Problem = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    return JSONResponse({**body, **(extensions or {})}, status, headers, media_type=MEDIA_TYPE)


def explain(error: Exception) -> tuple[int, str, HeaderValues]:
    """The status, the detail and the headers for one of the `REFUSALS`."""
    if isinstance(error, HTTPException):
        return error.status_code, error.detail, error.headers
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        if first["type"] == "json_invalid":
            return 400, f"body: not valid JSON at character {first['loc'][-1]}", None
        if isinstance(error.body, bytes):
            return 415, "body: send JSON, with the header Content-Type: application/json", None
        return 422, describe([item | {"loc": item["loc"][1:]} for item in error.errors()]), None
    status = next((STATUS[kind] for kind in STATUS if isinstance(error, kind)), 500)
    return status, str(error), {"Retry-After": str(error.retry_after_s)} if isinstance(error, Busy) else None


class _BodyLimit(RequestBodyLimitMiddleware):
    """Starlette's limit, but for its plain-text reply to a declared length."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if int(Headers(scope=scope).get("content-length", 0)) > self.max_body_size:
            await problem(413, f"the body is over {self.max_body_size} bytes; send less")(scope, receive, send)
        else:
            await super().__call__(scope, receive, send)


def create_app(max_body_bytes: int) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.add_middleware(_BodyLimit, max_body_size=max_body_bytes)

    async def refused(_: Request, error: Exception) -> JSONResponse:
        return problem(*explain(error))

    for kind in REFUSALS:
        app.add_exception_handler(kind, refused)

    @app.exception_handler(OSError)
    async def hindered(_: Request, error: OSError) -> JSONResponse:
        if not is_passing(error):
            raise error
        detail = f"the gateway's machine has no room for this just now ({error.strerror}); try again"
        return problem(*explain(Busy(detail, retry_after_s=5)))

    @app.exception_handler(Exception)
    async def failed(_: Request, __: Exception) -> JSONResponse:
        return problem(500, "the gateway failed; its log has the cause")

    return app
