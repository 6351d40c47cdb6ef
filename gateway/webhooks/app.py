"""The webhooks on port 9501. It has one path, so it does without FastAPI, which would take a third of its time."""

import json
import logging
from dataclasses import dataclass
from urllib.parse import parse_qsl

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from gateway.api.problems import explain, problem
from gateway.webhooks.signatures import SCHEMES, Headers
from host.errors import AndonError, Busy, Invalid
from host.routes.route import Delivery
from host.routes.service import Routes
from host.routes.settings import MAX_EVENT_CHARS

PREFIX = "/webhooks/"
MAX_BODY_BYTES = 25 * 1024 * 1024
MAX_FORM_FIELDS = 1000
FORM = "application/x-www-form-urlencoded"
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Webhooks:
    """An ASGI application."""

    routes: Routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            response = await self._answer(scope, receive)
        except ClientDisconnect:
            return
        except Busy as busy:
            response = problem(429, str(busy), {"Retry-After": str(busy.retry_after_s)})
        except AndonError as error:
            response = problem(*explain(error))
        except Exception:
            log.exception("a webhook failed")
            response = problem(500, "the gateway failed; its log has the cause")
        await response(scope, receive, send)

    async def _answer(self, scope: Scope, receive: Receive) -> JSONResponse:
        if not scope["path"].startswith(PREFIX):
            return problem(404, f"there is nothing here; post to {PREFIX}ROUTE")
        if scope["method"] != "POST":
            return problem(405, "a webhook takes only POST", {"Allow": "POST"})
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        body = await _read(Request(scope, receive), headers)
        if body is None:
            return problem(413, f"the body is over {MAX_BODY_BYTES} bytes; send less")
        # Only now, or a sender could outlast the change of a secret by being slow.
        route = self.routes.find(scope["path"].removeprefix(PREFIX).removesuffix("/"), "webhook")
        assert route.settings.signature and route.secret
        scheme = SCHEMES[route.settings.signature]
        # Before anything else, so that a stranger can neither use up the rate nor have a body parsed.
        if not scheme.verify(route.secret, headers, body):
            return problem(401, f"the signature is missing or wrong; send {scheme.needs}")
        payload = _parse(body, headers.get("content-type", ""))
        delivery_id = next(filter(None, map(headers.get, scheme.id_headers)), None)
        event = headers.get(scheme.event_header, "")[:MAX_EVENT_CHARS] or route.settings.event_in(payload)
        delivery = Delivery(payload, delivery_id, event=event, signature=scheme.signature_in(headers))
        receipt = await self.routes.deliver(route, delivery)
        return JSONResponse(vars(receipt), 202 if receipt.status == "accepted" else 200)


async def _read(request: Request, headers: Headers) -> bytes | None:
    """None if the body is too large."""
    if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
        return None
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            return None
    return bytes(body)


def _parse(body: bytes, content_type: str) -> object:
    try:
        text = body.decode("utf-8-sig")
        # `curl -d` calls everything a form, JSON included.
        if not content_type.lower().startswith(FORM) or text.lstrip().startswith(("{", "[")):
            return json.loads(text)
        form = dict(parse_qsl(text, keep_blank_values=True, errors="strict", max_num_fields=MAX_FORM_FIELDS))
        # GitHub's forms hold their JSON in this one field.
        return json.loads(form["payload"]) if list(form) == ["payload"] else form
    except (ValueError, RecursionError) as error:
        raise Invalid(f"body: cannot read it ({error}); send JSON or a URL-encoded form, in UTF-8") from None
