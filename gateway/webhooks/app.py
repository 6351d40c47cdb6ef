"""The webhooks on port 9501. It has one path, so it does without FastAPI, which would take a third of its time."""

import logging
from dataclasses import dataclass

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from gateway.api.problems import explain, problem
from gateway.webhooks import bodies
from gateway.webhooks.signatures import SCHEMES, Headers, Scheme, answer_challenge
from host.base.errors import AndonError, Busy, Invalid
from host.routes import events
from host.routes.route import Delivery
from host.routes.service import Routes
from host.routes.settings import RouteSettings

PREFIX = "/webhooks/"
MAX_BODY_BYTES = 25 * 1024 * 1024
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

    async def _answer(self, scope: Scope, receive: Receive) -> Response:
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
        if route.settings.signature == "standard" and (challenge := headers.get("webhook-challenge")):
            return Response(None, 204, {"webhook-challenge-response": answer_challenge(route.secret, challenge)})
        scheme = SCHEMES[route.settings.signature]
        body = bodies.as_signed(body, headers)
        # Before anything else, so that a stranger can neither use up the rate nor have a body parsed.
        if not scheme.verify(route.secret, headers, body):
            return problem(401, f"the signature is missing or wrong; send {scheme.needs}")
        payload = bodies.parse(body, headers.get("content-type", ""))
        delivery_id = next(filter(None, map(headers.get, scheme.id_headers)), None)
        event = _event(route.settings, scheme, headers, payload)
        delivery = Delivery(payload, delivery_id, event=event, signature=scheme.signature_in(headers))
        result = await self.routes.deliver(route, delivery)
        return JSONResponse(vars(result), 202 if result.status == "accepted" else 200)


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


def _event(settings: RouteSettings, scheme: Scheme, headers: Headers, payload: object) -> str:
    """No signature covers the header, so it must not make a signed payload pass as another event."""
    header = headers.get(scheme.event_header, "")[: events.MAX_EVENT_CHARS]
    if settings.signature == "standard" and events.in_payload(payload) and not events.in_gitlab_payload(payload):
        header = ""
    if "webhook-signature" in headers and events.contradicts_gitlab_payload(header, payload):
        raise Invalid(f"X-Gitlab-Event: the signed body is no {header}; send both as GitLab made them")
    return header or settings.event_in(payload)
