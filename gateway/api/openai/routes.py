from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Header, Request, Response

from gateway.api.common import AnyToken, Gateway, IdempotencyKey, OwnerToken, ReplyRoute, content
from gateway.api.openai import wire
from gateway.api.openai.answers import TurnResponse, ready_made
from gateway.api.problems import REFUSALS, explain, problem
from gateway.replies import Completion, Model, Models
from gateway.server.services import Services
from host.base.errors import NotFound
from host.jobs.requests import AUTO
from host.jobs.service import Submitter

RetryCount = Annotated[int, Header(alias="X-Stainless-Retry-Count", ge=0, description="OpenAI's SDKs count retries")]


class _Route(ReplyRoute):
    """Its problems also have the member `error`, which is where OpenAI's clients look."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_or_refuse(request: Request) -> Response:
            try:
                return await handle(request)
            except REFUSALS as error:
                status, detail, headers = explain(error)
                code = "model_not_found" if isinstance(error, NotFound) else None
                return problem(400 if status == 422 else status, detail, headers, wire.error(status, detail, code))

        return handle_or_refuse


router = APIRouter(prefix="/v1", tags=["OpenAI"], route_class=_Route)


@router.get("/models")
async def list_models(gateway: Gateway, _: AnyToken) -> Models:
    """List the agents as models."""
    return {"object": "list", "data": [_model(gateway, name) for name in _names(gateway)]}


@router.get("/models/{model}")
async def get_model(model: str, gateway: Gateway, _: AnyToken) -> Model:
    """Get an agent as a model."""
    return _model(gateway, model)


@router.post("/chat/completions", responses={200: content("text/event-stream") | {"model": Completion}})
async def complete_chat(
    body: wire.ChatRequest,
    request: Request,
    gateway: Gateway,
    caller: OwnerToken,
    key: IdempotencyKey = None,
    retries: RetryCount = 0,
) -> Response:
    """Chat with an agent.

    The last message becomes a job, which goes on if the client leaves. One that ends other than done is a 424.
    """
    _model(gateway, body.model)
    if (text := body.side_answer()) is not None:
        return ready_made(body, text, gateway.store.clock())
    turn = await gateway.conversations.begin(body.conversation(), Submitter(caller.name, "openai"), key, retries > 0)
    answer = TurnResponse(gateway, turn)
    if body.stream:
        return answer.stream(with_usage=body.streams_usage)
    return await answer.whole(request)


def _names(gateway: Services) -> list[str]:
    return [*dict.fromkeys([AUTO, *gateway.jobs.agents])] if gateway.jobs.agents else []


def _model(gateway: Services, name: str) -> Model:
    if name not in (names := _names(gateway)):
        advice = f"name one of {', '.join(names)}" if names else "run `gateway setup` to add agents"
        raise NotFound(f"model: there is no agent named {name[:64]!r}; {advice}")
    return {"id": name, "object": "model", "created": 0, "owned_by": "andon"}
