"""The system under a chaos run: a gateway on a small disk with its own clock, two emulated nodes and a worker."""

import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import tomlkit

from gateway.client import Json
from gateway.demo.scratch import GATEWAY, ScratchGateway
from gateway.nodes.boards.hardware import Kind
from hil.bench.bench import emulated_bench
from hil.bench.emulated import EmulatedNode
from hil.bench.waiting import until
from hil.chaos.doors import AGENT, ROUTES
from hil.chaos.judge.lights import CONSOLE_PIXELS
from hil.chaos.recording_agent import RecordingAgent
from hil.chaos.retrying_client import STALL_S
from hil.chat.telegram import TelegramStandIn
from hil.faults.clock import SteppedClock
from hil.faults.disk import SmallDisk
from host.base.errors import Unavailable
from host.base.inputs import DAY_S

WORKER = "laptop"
# A flood must pass it, and stay within the 1,024 files that this process can count on.
FILE_LIMIT = 512
# No light may change by time alone, except that an ended session soon gives up its own.
SESSIONS = {"linger_s": 1, "working_ttl_s": 86400, "resting_ttl_s": 86400, "poll_s": 1}


class Deployment:
    """All of it ends with `stack`. With no `disk`, the gateway's home is a plain folder."""

    def __init__(self, stack: ExitStack, folder: Path, disk: SmallDisk | None) -> None:
        self._stack, self.folder, self.disk = stack, folder, disk
        self.recorder, self.clock = RecordingAgent(folder / "recorder"), SteppedClock(folder / "clock")
        self.work = folder / "work"
        self.repository = _make_repository(self.work / "repository")
        self.telegram = stack.enter_context(TelegramStandIn())
        self.gateway = self._start_gateway()
        self.nodes = {"node01": self._flash("node01"), "node02": self._flash("node02")}
        self.worker = self._start_worker()
        self.machines = {"gateway": self.gateway, "worker": self.worker}
        stack.callback(self._end_programs)

    def keep_home(self) -> None:
        """Copy the gateway's home off the small disk, which is gone once the run is over."""
        if self.disk:
            shutil.copytree(self.gateway.home.root, self.folder / "home", symlinks=True)

    def _config(self, concurrency: int, **tables: Json) -> str:
        agent = {"driver": "command", "command": self.recorder.command, "context": False, "cwd": str(self.work)}
        return tomlkit.dumps({"agents": {AGENT: agent | {"concurrency": concurrency}}, "sessions": SESSIONS} | tables)

    def _start_gateway(self) -> ScratchGateway:
        gateway = ScratchGateway((self.disk.folder if self.disk else self.folder) / "home")
        gateway.log = self.folder / "gateway.log"
        gateway.command = ("prlimit", f"--nofile={FILE_LIMIT}", *GATEWAY)
        gateway.environment = self.clock.environment(gateway.environment)
        # Beside an ask in the chat, a message would earn a question and not the job that is judged.
        chat = {"ask_after_s": DAY_S, "away_after_s": DAY_S}
        config = self._config(8, routes=ROUTES, mqtt={"tls_port": gateway.hold_port()}, chat=chat)
        gateway.configure('host = "desk"\n' + config + self.telegram.config(cwd=str(self.work), agent=AGENT))
        return self._stack.enter_context(gateway)

    def _flash(self, kind: Kind) -> EmulatedNode:
        log = self._stack.enter_context((self.folder / f"{kind}.log").open("w", buffering=1))
        bench = emulated_bench(f"pixel_count={CONSOLE_PIXELS}")
        desk = self._stack.enter_context(bench.desk(self.gateway, self.folder / kind, log.write, kind))
        desk.install()
        assert isinstance(desk.node, EmulatedNode)
        return desk.node

    def _start_worker(self) -> ScratchGateway:
        worker = ScratchGateway(self.folder / WORKER, self._config(4, worker={"gates": ["*"]}))
        worker.log = self.folder / "worker.log"
        self._stack.push(worker)
        port = self.gateway.client.broker()["tls_port"]
        invitation = _output(self.gateway.run("worker", "invite", WORKER, "--broker", f"mqtts://localhost:{port}"))
        _output(worker.run("worker", "join", "--folder", str(self.work), stdin=invitation))
        worker.start()

        def is_online() -> bool:
            return all(each["state"] == "online" for each in self.gateway.client.workers())

        until(is_online, "the worker to be online", STALL_S)
        return worker

    def _end_programs(self) -> None:
        """With the machines stopped first, so that they begin no more."""
        for machine in self.machines.values():
            machine.stop()
        self.recorder.release()
        until(lambda: not self.recorder.running(), "the last programs to end", STALL_S)


def _make_repository(folder: Path) -> Path:
    folder.mkdir(parents=True)
    settings = {"user.name": "Chaos", "user.email": "chaos@example.org", "commit.gpgSign": "false"}
    # An owner's setting, with which `git status` calls a checkout clean that holds a job's new file.
    settings["status.showUntrackedFiles"] = "no"
    for step in (["init"], *(["config", *each] for each in settings.items()), ["commit", "--allow-empty", "-m", "A"]):
        _output(subprocess.run(["git", "-C", str(folder), *step], capture_output=True, text=True))
    return folder


def _output(ended: subprocess.CompletedProcess[str]) -> str:
    if ended.returncode:
        raise Unavailable(f"`{' '.join(ended.args)}` failed: {ended.stderr.strip()}")
    return ended.stdout
