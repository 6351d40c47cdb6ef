"""An agent in a terminal, as its hooks see it: a shell that goes by the name `claude` and runs the real hook."""

import json
import os
import shlex
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil

from gateway.demo.scratch import GATEWAY, ScratchGateway
from hil.bench.waiting import until
from hil.chaos.retrying_client import STALL_S

HOOK = shlex.join([*GATEWAY, "hook", "claude"])


class AgentTerminal:
    """It runs one hook at a time."""

    def __init__(self, machine: ScratchGateway, folder: Path, session: str) -> None:
        self.machine, self.session = machine, session
        self._folder = folder / session
        self._folder.mkdir(parents=True)
        self._agent = subprocess.Popen(
            ["claude"],
            executable="/bin/sh",
            stdin=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=self._folder,
            env=machine.environment,
            start_new_session=True,
        )
        self.pid = self._agent.pid

    def kill(self) -> None:
        """The agent, and any hook with it."""
        if self._agent.returncode is None:
            with self._agent:
                os.killpg(self.pid, signal.SIGKILL)

    def fire(self, event: str, **fields: object) -> None:
        self.start_hook(event, **fields)
        self.await_hook()

    def start_hook(self, event: str, **fields: object) -> None:
        payload = {"hook_event_name": event, "session_id": self.session, "cwd": str(self._folder)} | fields
        (self._folder / "payload").write_text(json.dumps(payload))
        (self._folder / "status").write_text("")
        assert self._agent.stdin
        # In a subshell, or the shell's own note of a kill would land among what the hook printed.
        self._agent.stdin.write(f"(exec {HOOK} < payload > printed 2>&1); echo $? > status\n".encode())
        self._agent.stdin.flush()

    def hook_has_ended(self) -> bool:
        return (self._folder / "status").read_text().endswith("\n")

    def await_hook(self) -> tuple[int, list[str]]:
        """Its exit status, and the lines that it printed."""
        until(self.hook_has_ended, f"the hook of {self.session} to end", STALL_S)
        return int((self._folder / "status").read_text()), (self._folder / "printed").read_text().splitlines()

    def kill_hook(self) -> None:
        for hook in psutil.Process(self.pid).children():
            with suppress(psutil.NoSuchProcess):
                hook.kill()
