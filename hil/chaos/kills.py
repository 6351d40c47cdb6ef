"""The kills. A victim is always the run's own gateway or worker, one of their descendants, or an emulated board."""

import random
import signal
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import psutil

from gateway.scratch import ScratchGateway
from hil.bench.emulated import EmulatedNode
from hil.bench.waiting import until
from hil.chaos.caller import STALL_S
from hil.chaos.records import Records
from hil.chaos.witness import Witness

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

    def endless() -> Iterator[Kill]:
        while True:
            for victim in chance.sample(ROUND, len(ROUND)):
                delay_s = chance.uniform(0, chance.choice((0.005, 0.02, 0.1)))
                yield Kill(victim, chance.uniform(0, 0.5), delay_s, chance.choice((0, chance.uniform(0, 1))))

    return list(islice(endless(), kills))


@dataclass
class Killer:
    records: Records
    gateway: ScratchGateway
    worker: ScratchGateway
    nodes: Mapping[str, EmulatedNode]
    witness: Witness
    writing: threading.Event

    def strike(self, kill: Kill) -> None:
        time.sleep(kill.pause_s)
        self.writing.clear()
        self.writing.wait(1)
        time.sleep(kill.delay_s)
        if kill.victim in ("gateway", "starting gateway", "worker"):
            machine = self.worker if kill.victim == "worker" else self.gateway
            self.kill(machine)
            time.sleep(kill.down_s)
            if kill.victim == "starting gateway":
                self._cut_start_short(kill.delay_s)
            machine.start()
        elif kill.victim == "broker":
            self.kill_broker()
        elif kill.victim in self.nodes:
            self.nodes[kill.victim].power_off()
            time.sleep(kill.down_s)
            self.nodes[kill.victim].power_on()
        else:
            until(lambda: self._kill_job(kill.victim), "a running job", STALL_S)
        self.records.kills[kill.victim] += 1

    def kill(self, machine: ScratchGateway) -> None:
        if (status := machine.stop(signal.SIGKILL)) != -signal.SIGKILL:
            self.records.mishaps.append(f"{machine.home.root} had ended by itself, with status {status}")

    def kill_broker(self) -> None:
        broker = self.await_broker()
        broker.kill()
        until(lambda: self._live_broker() != broker, "the broker to die", STALL_S)

    def await_broker(self) -> psutil.Process:
        return until(self._live_broker, "the gateway to start its broker again", STALL_S)

    def _cut_start_short(self, delay_s: float) -> None:
        """Most of a start is imports, so the kill is timed from the moment that it has launched its broker."""
        killed = self.gateway.process

        def has_broker() -> bool:
            with suppress(psutil.NoSuchProcess):
                return self.gateway.process is not killed and bool(self._gateway_process().children())
            return False

        with ThreadPoolExecutor(1) as pool:
            start = pool.submit(self.gateway.start)
            while not (has_broker() or start.done()):
                time.sleep(0.002)
            time.sleep(delay_s)
            assert self.gateway.process
            self.gateway.process.kill()
        if (status := self.gateway.stop(signal.SIGKILL)) != -signal.SIGKILL:
            self.records.mishaps.append(f"the gateway's start had failed by itself, with status {status}")

    def _gateway_process(self) -> psutil.Process:
        assert self.gateway.process
        return psutil.Process(self.gateway.process.pid)

    def _live_broker(self) -> psutil.Process | None:
        with suppress(psutil.NoSuchProcess, FileNotFoundError, ValueError):  # its pid file is being replaced
            broker = self.gateway.broker_process()
            if broker.parent() == self._gateway_process() and broker.status() != psutil.STATUS_ZOMBIE:
                return broker
        return None

    def _kill_job(self, victim: str) -> bool:
        """Whether a job was killed for certain before its end. Only one that would have been `done` is struck."""
        for prompt, program in reversed(self.witness.running().items()):
            if not prompt.startswith("done_"):
                continue
            with suppress(psutil.NoSuchProcess):
                runner = program.parent()
                if prompt in self.records.killed or not runner or RUNNER not in runner.cmdline():
                    continue
                (runner if victim == "runner" else program).kill()
                in_time = prompt not in self.witness.noted("end")
                (self.records.killed if in_time else self.records.grazed)[prompt] = victim
                return in_time
        return False
