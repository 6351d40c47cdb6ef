"""Runs a worker: a store, sessions, asks and runners of its own, and an uplink to the gateway for all the rest."""

import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager

from gateway.config import Config
from gateway.home import Home
from gateway.mqtt.workers.login import WorkerLogin
from gateway.server.running import Server, kept_running, serving, sole_use_of, watchable, write_runtime
from gateway.system import ports
from gateway.workers.local_api import create_local_api
from gateway.workers.services import WorkerServices
from host.base.errors import Invalid
from host.store.database import Store

log = logging.getLogger(__name__)


@asynccontextmanager
async def running(home: Home, config: Config, port_flags: Mapping[str, int]) -> AsyncIterator[None]:
    login = WorkerLogin.read(home.worker_login)
    if not config.api.bind.is_loopback:
        raise Invalid("[api] bind: a worker listens for its own machine alone; remove that key")
    # A reply that the line has cut is broken off on purpose.
    logging.getLogger("uvicorn.error").addFilter(lambda record: "without completing response" not in str(record.msg))
    async with AsyncExitStack() as stack:
        stack.enter_context(sole_use_of(home))
        listener = stack.enter_context(ports.listen(str(config.api.bind), config.api.port, "the API", "--api-port"))
        store = await stack.enter_async_context(Store(home.state_db))
        services, address = WorkerServices(home, config, store, login, port_flags), listener.getsockname()

        def publish() -> None:
            named = services.reloader.config.model_copy(update={"host": login.name})
            write_runtime(home, named, {"api_port": address[1]})

        await services.declare_clis()
        stack.callback(services.executor.dismiss_standby)
        await stack.enter_async_context(kept_running(services.loops))
        publish()
        stack.enter_context(watchable(home))
        services.reloader.watchers.append(publish)
        log.info("Andon is up as the worker %s: API on %s:%d, home in %s", login.name, *address, home.root)
        async with serving({Server(create_local_api(services)): listener}, store):
            yield
    log.info("stopped")
