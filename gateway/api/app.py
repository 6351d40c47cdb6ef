"""The API on port 9500, and a copy of it that can only read on the wall's port."""

from fastapi import FastAPI, HTTPException, Request
from fastapi.routing import APIRoute

from gateway.api.common import ReplyRoute, bearer_token, is_from_dashboard
from gateway.api.problems import create_app
from gateway.api.routers import all_routes, load_on_demand, routes_of
from gateway.api.waits import LimitWaits
from gateway.server.services import Services
from gateway.web import guard
from host.auth.tokens import Caller

MAX_BODY_BYTES = 8 * 1024 * 1024


def create_api(services: Services) -> FastAPI:
    def identify(request: Request) -> Caller | None:
        if is_from_dashboard(request):
            return services.sign_ins.identify(guard.proof_of(request))
        return services.tokens.identify(bearer_token(request))

    app = serving(services, MAX_BODY_BYTES)
    app.state.identify, app.state.wall = identify, False
    load_on_demand(app)
    services.worker_connections.api = app
    return app


def create_wall(services: Services) -> FastAPI:
    def identify(request: Request) -> Caller | None:
        guard.check_site(request)
        caller = services.tokens.identify(bearer_token(request))
        if caller and caller.scope != "read":  # it would stay in a browser that anyone can walk up to
            raise HTTPException(403, "the wall takes only a read token; run `gateway token create wall --scope read`")
        return caller

    app = serving(services, 0)
    app.state.identify, app.state.wall = identify, True
    app.router.routes += [
        route
        for route in all_routes()
        if isinstance(route, APIRoute) and route.methods == {"GET"} and route.path.startswith("/v1/")
    ]
    app.router.routes += routes_of("web.pages")
    return app


def serving(services: object, max_body_bytes: int) -> FastAPI:
    """An application with no routes yet, and with the limits that every listener has."""
    app = create_app(max_body_bytes)
    app.add_middleware(LimitWaits)
    app.state.services, app.router.route_class = services, ReplyRoute
    return app
