import gc
import sys
from typing import Annotated

import typer

from gateway.home import Home
from host.base.errors import Unavailable
from host.base.faults import is_passing

commands = typer.Typer()
Port = Annotated[int | None, typer.Option(min=0, max=65535, help="0 takes a free port.", show_default=False)]


@commands.command()
def serve(api_port: Port = None, webhook_port: Port = None, mqtt_port: Port = None) -> None:
    """Run the gateway and its broker, or on a worker the worker.

    The ports default to gateway.toml's, else 9500, 9501 and 1883.
    """
    gc.disable()  # until it is up: nearly all that it makes on the way, it keeps
    import asyncio

    from gateway.config import load
    from gateway.server.running import run_until_signal
    from gateway.system import logs

    home = Home.locate().create()
    flags = {"api": api_port, "webhooks": webhook_port, "mqtt": mqtt_port}
    ports = {table: port for table, port in flags.items() if port is not None}
    config = load(home.config).with_ports(ports)
    logs.configure(home, config.logs, "gateway")
    if home.worker_login.exists():
        from gateway.workers.serve import running
    else:
        from gateway.serve import running
    if sys.platform == "win32":  # MQTT's client needs a loop that watches sockets
        asyncio.set_event_loop_policy(asyncio.WindowsSelectorEventLoopPolicy())
    try:
        asyncio.run(run_until_signal(running(home, config, ports)))
    except OSError as error:
        if not is_passing(error):
            raise
        raise Unavailable(f"cannot run in {home.root} ({error.strerror}); make room, and start it again") from error
