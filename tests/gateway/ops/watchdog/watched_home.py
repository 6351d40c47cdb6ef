"""A real gateway and a real `gateway watchdog` in a scratch home."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil
import tomlkit

from gateway.client import Client
from gateway.demo.scratch import GATEWAY, ScratchGateway
from gateway.ops.watchdog import gateway_process
from hil.bench.waiting import until
from host.watchdog import files
from tests.support.commands import run_command

PATIENCE_S = 120
# Quick to look, and slow to take silence for a fault, so that a starved machine causes no incident.
SETTINGS = {
    "interval_s": 0.2,
    "timeout_s": 200,
    "repair_timeout_s": 200,
    "failures": 1000,
    "channel_failures": 1000,
    "passes": 2,
    "backoff_s": 0,
    "min_free_mib": 0,
}


class WatchedHome:
    def __init__(self, folder, config, settings, log=None):
        self.gateway = ScratchGateway(folder)
        self.gateway.environment["PYTHONPATH"] = str(Path(__file__).with_name("hanging"))
        self.home, self.log = self.gateway.home, log or folder / "watchdog.log"
        self.watchdog = None
        self._config = config
        self.log.touch()
        self.configure(**settings)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        # A gateway that is still loading holds no lock yet, and is known only as the watchdog's child.
        left = []
        if self.watchdog and self.watchdog.poll() is None:
            self.watchdog.suspend()
            left = self.watchdog.children(recursive=True)
            self.stop_watchdog(signal.SIGKILL)
        for each in filter(None, [*left, self.running()]):
            with suppress(psutil.NoSuchProcess):
                each.kill()
            until(lambda each=each: not gateway_process.status_of(each))
        self.gateway.__exit__()
        for log in (self.log, self.gateway.log, self.home.revived_output):
            assert not log.exists() or "Traceback" not in log.read_text(), log.read_text()

    def configure(self, **settings):
        self.gateway.configure(self._config + tomlkit.dumps({"watchdog": SETTINGS | settings}))

    def start_watchdog(self):
        starts = self.said("watching")
        with self.log.open("ab") as log:
            self.watchdog = psutil.Popen(
                [*GATEWAY, "watchdog"], env=self.gateway.environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        self.until(lambda: self.said("watching") > starts, "the watchdog to start")

    def stop_watchdog(self, how=signal.SIGTERM):
        self.watchdog.send_signal(how)
        return self.watchdog.wait(PATIENCE_S)

    def run(self, *arguments):
        return run_command(*arguments, env=os.environ | {"GATEWAY_HOME": str(self.home.root)})

    def said(self, words):
        return self.log.read_text().count(words)

    def running(self):
        return gateway_process.holder(self.home.lock, "serve")

    def incidents(self):
        return files.read_all(self.home.incidents)[0]

    def incident(self, number, having):
        """Wait for its timeline to have an entry of that kind."""
        found = lambda: [each for each in self.incidents() if each.number == number and each.entries(having)]  # noqa: E731
        return self.until(found, f"incident {number} to have the entry {having}")[0]

    def get(self, path, **query):
        with Client(home=self.home) as client:
            return client.request("GET", path, **query)

    def until(self, condition, what):
        return until(condition, what, PATIENCE_S, seen=self.log.read_text)


def kinds(incident):
    return [entry["kind"] for entry in incident.timeline]
