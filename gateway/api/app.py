"""The API on port 9500."""

from fastapi import FastAPI

from gateway.api.parts import load_on_demand
from gateway.api.problems import create_app
from gateway.api.waits import LimitWaits
from gateway.services import Services
from gateway.web import app as web

MAX_BODY_BYTES = 8 * 1024 * 1024


def create_api(services: Services) -> FastAPI:
    app = create_app("Andon", MAX_BODY_BYTES)
    app.add_middleware(LimitWaits)
    app.state.services = services
    load_on_demand(app)
    web.attach(app, services)
    services.switchboard.api = app
    return app
