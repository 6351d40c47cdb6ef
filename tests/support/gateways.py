"""The gateways that tests start. Both are the whole product, with its broker, on loopback ports."""

import asyncio
import logging
import signal
import threading
from concurrent.futures import Future
from contextlib import contextmanager
from subprocess import DEVNULL, PIPE

from gateway.client import Client
from gateway.config import load
from gateway.demo.scratch import GATEWAY, PORTS, START_TIMEOUT_S, ScratchGateway
from tests.support import entry_point
from tests.support.commands import run_command
from tests.support.databases import with_schema
from tests.support.forks import start_command

STOP_TIMEOUT_S = 30


class _Gateway(ScratchGateway):
    def run(self, *arguments, stdin="", cwd=None):
        return run_command(*arguments, env=self.environment, stdin=stdin, cwd=cwd)

    def spawn(self, *arguments):
        return start_command(*arguments, env=self.environment, stdin=PIPE, stdout=PIPE, text=True)


class GatewayProcess(_Gateway):
    """`gateway serve` in a process of its own, for a test that signals, kills, limits or inspects it."""

    def launch(self, arguments, log):
        if self.command != GATEWAY:
            return super().launch(arguments, log)
        with_schema(self.home.state_db)
        return start_command(*arguments, env=self.environment, stdin=DEVNULL, stdout=log, stderr=log)


class InProcessGateway(_Gateway):
    """Runs on a thread. It has `environment` while it starts, and the test's own from then on."""

    _ask_to_stop = None

    def start(self):
        ports = dict(zip(("api", "webhooks", "mqtt"), (self.runtime[name] for name in PORTS), strict=True))
        with_schema(self.home.state_db)
        started, self._ended = Future(), Future()
        with entry_point.environment(self.environment):
            threading.Thread(target=self._run, args=(ports, started), name="gateway", daemon=True).start()
            self._ask_to_stop = started.result(START_TIMEOUT_S)
        self.runtime |= self.home.read_runtime()
        self.client = Client(home=self.home)

    def stop(self, how=signal.SIGTERM):
        assert how == signal.SIGTERM, "only a process can be killed; mark the test `gateway_process`"
        ask_to_stop, self._ask_to_stop = self._ask_to_stop, None
        if not ask_to_stop:
            return None
        self.client.close()
        ask_to_stop()
        self._ended.result(STOP_TIMEOUT_S)
        return 0

    def _run(self, ports, started):
        try:
            with _logging_to(self.log):
                asyncio.run(self._serve(ports, started))
        except Exception as error:  # noqa: BLE001 - raised again in the test's thread
            (self._ended if started.done() else started).set_exception(error)
        else:
            self._ended.set_result(None)

    async def _serve(self, ports, started):
        from gateway.serve import running  # half a second, which a run without gateways is spared

        stop, loop = asyncio.Event(), asyncio.get_running_loop()
        async with running(self.home, load(self.home.config).with_ports(ports), ports):
            started.set_result(lambda: loop.call_soon_threadsafe(stop.set))
            await stop.wait()


@contextmanager
def _logging_to(path):
    """All that threads other than the test's log, since the gateway has threads of its own."""
    handler = logging.FileHandler(path)
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    handler.addFilter(lambda record: record.thread != threading.main_thread().ident)
    for package in ("gateway", "host"):
        logging.getLogger(package).setLevel(logging.INFO)
    logging.root.addHandler(handler)
    try:
        yield
    finally:
        logging.root.removeHandler(handler)
        handler.close()
