import sys
from typing import Annotated

import typer

from gateway.home import Home
from host.errors import Unavailable
from host.faults import is_passing

Port = Annotated[int | None, typer.Option(min=0, max=65535, help="0 takes a free port.", show_default=False)]


def serve(api_port: Port = None, webhook_port: Port = None, mqtt_port: Port = None) -> None:
    """Run the gateway and its broker, or on a worker the worker.

    The ports default to gateway.toml's, else 9500, 9501 and 1883.
    """
    import asyncio

    from gateway import logs
    from gateway.config import load

    home = Home.locate()
    home.create()
    flags = {"api": api_port, "webhooks": webhook_port, "mqtt": mqtt_port}
    ports = {table: port for table, port in flags.items() if port is not None}
    config = load(home.config).with_ports(ports)
    logs.configure(home, config.logs, "gateway")
    if home.worker_login.exists():
        from gateway.workers.serve import serve as run
    else:
        from gateway.serve import serve as run
    if sys.platform == "win32":  # MQTT's client needs a loop that watches sockets
        asyncio.set_event_loop_policy(asyncio.WindowsSelectorEventLoopPolicy())
    try:
        asyncio.run(run(home, config, ports))
    except OSError as error:
        if not is_passing(error):
            raise
        raise Unavailable(f"cannot run in {home.root} ({error.strerror}); make room, and start it again") from error
