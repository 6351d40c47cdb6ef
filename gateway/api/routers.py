"""The API's routers, each loaded by the first request that no earlier one takes.

FastAPI analyses an endpoint as it is defined, which for all of them together would be a fifth of the gateway's start.
"""

from collections.abc import Iterator
from importlib import import_module

from fastapi import FastAPI
from starlette.routing import BaseRoute
from starlette.types import Receive, Scope, Send

# What hooks need comes first. No two may share a path, or the first would refuse the methods of the second.
PARTS = (
    *("api.sessions", "api.asks", "api.prompts", "api.admin", "api.nodes", "api.events", "api.jobs"),
    *("api.openai.routes", "api.goals", "api.routing", "api.routes", "api.memory", "api.skills", "api.team"),
    *("api.chat", "api.workers", "api.worker_calls", "api.worker_mail", "api.mcp", "api.dashboard", "api.sign_in"),
    *("api.usage", "api.recap", "api.carry_on"),
    *("api.operations", "api.openapi.routes", "web.pages"),
)


def routes_of(part: str) -> list[BaseRoute]:
    return [*import_module(f"gateway.{part}").router.routes]


def all_routes() -> Iterator[BaseRoute]:
    for part in PARTS:
        yield from routes_of(part)


def load_on_demand(app: FastAPI) -> None:
    router, waiting = app.router, [*PARTS]

    async def load_next(scope: Scope, receive: Receive, send: Send) -> None:
        router.routes += routes_of(waiting[0])
        del waiting[0]
        if not waiting:
            router.default = router.not_found
        await router.app(scope, receive, send)

    router.default = load_next
