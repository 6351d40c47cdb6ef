"""The kills. A victim is always the run's own gateway or worker, one of their descendants, or an emulated board."""

import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

import psutil

from gateway.demo.scratch import ScratchGateway
from hil.bench.waiting import until
from hil.chaos.deployment import Deployment
from hil.chaos.records import Records
from hil.chaos.retrying_client import STALL_S

ROUND = ("gateway",) * 3 + ("starting gateway", "broker", "worker", "node01", "node02", "runner", "program")
RUNNER = "host.jobs.runner"


@dataclass(frozen=True)
class Kill:
    victim: str
    pause_s: float
    # From the moment that a write sets out.
    delay_s: float
    down_s: float


def schedule(seed: int, kills: int) -> list[Kill]:
    chance = random.Random(seed)
    planned: list[Kill] = []
    while len(planned) < kills:
        for victim in chance.sample(ROUND, len(ROUND)):
            delay_s = chance.uniform(0, chance.choice((0.005, 0.02, 0.1)))
            planned.append(Kill(victim, chance.uniform(0, 0.5), delay_s, chance.choice((0, chance.uniform(0, 1)))))
    return planned[:kills]


@dataclass
class Killer:
    records: Records
    target: Deployment
    writing: threading.Event

    def strike(self, kill: Kill) -> None:
        time.sleep(kill.pause_s)
        self.writing.clear()
        self.writing.wait(1)
        time.sleep(kill.delay_s)
        if kill.victim in ("gateway", "starting gateway", "worker"):
            machine = self.target.worker if kill.victim == "worker" else self.target.gateway
            self.kill(machine)
            time.sleep(kill.down_s)
            if kill.victim == "starting gateway":
                self._cut_start_short(kill.delay_s)
            machine.start()
        elif kill.victim == "broker":
            self.kill_broker()
        elif kill.victim in self.target.nodes:
            self.target.nodes[kill.victim].power_off()
            time.sleep(kill.down_s)
            self.target.nodes[kill.victim].power_on()
        else:
            until(lambda: self._kill_job(kill.victim), "a running job", STALL_S)
        self.records.kills[kill.victim] += 1

    def kill(self, machine: ScratchGateway) -> None:
        if (status := machine.stop(signal.SIGKILL)) != -signal.SIGKILL:
            self.records.mishaps.append(f"{machine.home.root} had ended by itself, with status {status}")

    def kill_broker(self) -> None:
        broker = until(self._live_broker, "the gateway to start its broker again", STALL_S)
        broker.kill()
        until(lambda: self._live_broker() != broker, "the broker to die", STALL_S)

    def _cut_start_short(self, delay_s: float) -> None:
        """Most of a start is imports, so the kill is timed from the moment that it has launched its broker."""
        killed = self.target.gateway.process

        def has_broker() -> bool:
            with suppress(psutil.NoSuchProcess):
                return self.target.gateway.process is not killed and bool(self._gateway_process().children())
            return False

        with ThreadPoolExecutor(1) as pool:
            start = pool.submit(self.target.gateway.start)
            while not (has_broker() or start.done()):
                time.sleep(0.002)
            time.sleep(delay_s)
            assert self.target.gateway.process
            self.target.gateway.process.kill()
        if (status := self.target.gateway.stop(signal.SIGKILL)) != -signal.SIGKILL:
            self.records.mishaps.append(f"the gateway's start had failed by itself, with status {status}")

    def _gateway_process(self) -> psutil.Process:
        assert self.target.gateway.process
        return psutil.Process(self.target.gateway.process.pid)

    def _live_broker(self) -> psutil.Process | None:
        with suppress(psutil.NoSuchProcess, FileNotFoundError, ValueError):  # its pid file is being replaced
            broker = self.target.gateway.broker_process()
            if broker.parent() == self._gateway_process() and broker.status() != psutil.STATUS_ZOMBIE:
                return broker
        return None

    def _kill_job(self, victim: str) -> bool:
        """Whether a job was killed for certain before its end. Only one that would have been `done` is struck."""
        for prompt, program in reversed(self.target.recorder.running().items()):
            if not prompt.startswith("done_"):
                continue
            with suppress(psutil.NoSuchProcess):
                runner = program.parent()
                if prompt in self.records.killed or not runner or RUNNER not in runner.cmdline():
                    continue
                (runner if victim == "runner" else program).kill()
                in_time = prompt not in self.target.recorder.noted("end")
                (self.records.killed if in_time else self.records.grazed)[prompt] = victim
                return in_time
        return False
