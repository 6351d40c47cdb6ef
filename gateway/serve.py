"""Runs the gateway: locks its home, starts its parts, and stops them again."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from gateway.api.app import create_api, create_wall
from gateway.config import Config
from gateway.home import Home
from gateway.server.running import Server, kept_running, serving, sole_use_of, write_runtime
from gateway.server.services import Services
from gateway.system import ports
from gateway.webhooks.app import Webhooks
from host.base.errors import Unavailable
from host.desk import own_name
from host.desk.downtime import Heartbeat
from host.store.database import Store

FIRST_CONNECTION_S = 3.0
log = logging.getLogger(__name__)


@asynccontextmanager
async def running(home: Home, config: Config, port_flags: Mapping[str, int]) -> AsyncIterator[None]:
    async with AsyncExitStack() as stack:
        stack.enter_context(sole_use_of(home))
        api = stack.enter_context(ports.listen(str(config.api.bind), config.api.port, "the API", "--api-port"))
        webhooks = stack.enter_context(
            ports.listen(str(config.webhooks.bind), config.webhooks.port, "webhooks", "--webhook-port")
        )
        services = Services(home, config, await stack.enter_async_context(Store(home.state_db)), port_flags)
        heartbeat = Heartbeat(services.store, home.heartbeat)
        servers = {
            Server(create_api(services)): api,
            Server(Webhooks(services.routes), proxy_headers=False): webhooks,
        }
        listeners = {"api_port": api, "webhook_port": webhooks}
        if (dashboard := config.dashboard).wall:
            wall = ports.listen(str(dashboard.wall_bind), dashboard.wall_port, "the wall", "[dashboard] wall_port")
            servers[Server(create_wall(services))] = listeners["wall_port"] = stack.enter_context(wall)
        await services.declare_clis()
        with suppress(Unavailable):  # a full disk must not keep the lights off
            await services.store.write(lambda tx: own_name.adopt(tx, config.host))
        stack.callback(services.executor.dismiss_standby)
        services.broker.apply_logins()
        if broker := services.broker.child:
            stack.callback(broker.stop)
            await broker.start()

        await stack.enter_async_context(kept_running({"heartbeat": heartbeat.run, **services.loops}))
        with suppress(TimeoutError):
            await asyncio.wait_for(services.link.connected.wait(), FIRST_CONNECTION_S)
        _announce(services, listeners)
        async with serving(servers, services.store):
            yield
    log.info("stopped")


def _announce(services: Services, listeners: Mapping[str, socket.socket]) -> None:
    # The ports are read now, since an edit may come into force after the shutdown has closed the sockets.
    listening = {name: each.getsockname()[1] for name, each in listeners.items()}

    def publish() -> None:
        write_runtime(services.home, services.config, {**listening, "mqtt_port": services.broker.endpoint.port})

    publish()
    services.reloader.watchers.append(publish)
    log.info(
        "Andon is up: API on %s:%d, webhooks on %s:%d, MQTT on %s, home in %s",
        *listeners["api_port"].getsockname(),
        *listeners["webhook_port"].getsockname(),
        services.broker.endpoint,
        services.home.root,
    )
