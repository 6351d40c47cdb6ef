"""Puts the dashboard on the API's listener, and a copy that can only read on the wall's."""

from fastapi import FastAPI, HTTPException, Request
from fastapi.routing import APIRoute

from gateway.api.common import bearer_token, is_from_dashboard
from gateway.api.parts import all_routes, routes_of
from gateway.api.problems import create_app
from gateway.api.waits import LimitWaits
from gateway.services import Services
from gateway.web import guard
from host.sign_ins import SignIns
from host.tokens import Caller


def attach(app: FastAPI, services: Services) -> None:
    """Let the API know a browser by its sign-in."""
    sign_ins = SignIns(services.store, services.tokens, services.home.secret(services.home.owner_token))

    def identify(request: Request) -> Caller | None:
        if is_from_dashboard(request):
            return sign_ins.identify(guard.proof_of(request))
        return services.tokens.identify(bearer_token(request))

    app.state.identify, app.state.sign_ins, app.state.wall = identify, sign_ins, False


def create_wall(services: Services) -> FastAPI:
    def identify(request: Request) -> Caller | None:
        guard.check_site(request)
        caller = services.tokens.identify(bearer_token(request))
        if caller and caller.scope != "read":  # it would stay in a browser that anyone can walk up to
            raise HTTPException(403, "the wall takes only a read token; run `gateway token create wall --scope read`")
        return caller

    app = create_app("Andon", 0)
    app.add_middleware(LimitWaits)
    app.state.services, app.state.identify, app.state.wall = services, identify, True
    app.router.routes += [
        route
        for route in all_routes()
        if isinstance(route, APIRoute) and route.methods == {"GET"} and route.path.startswith("/v1/")
    ]
    app.router.routes += routes_of("web.pages")
    return app
