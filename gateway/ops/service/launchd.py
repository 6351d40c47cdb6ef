"""A launch agent of macOS."""

import os
import plistlib
import re
import time
from collections.abc import Mapping
from pathlib import Path

from gateway.home import Home
from gateway.ops.service.manager import RESTART_PAUSE_S, STOP_TIMEOUT_S, Role, UnitState, call, command, unit_name
from host.base.errors import Invalid, Unavailable

NO_MANAGER = "a launch agent needs this account to be logged in at the Mac's own screen"
# launchd's default of 256 is soon spent on connections and on jobs, which inherit it.
OPEN_FILES = 4096


class Launchd:
    name = "launchd"

    def __init__(self, home: Home) -> None:
        self._home, self._domain = home, f"gui/{os.getuid()}"

    def unit(self, role: Role) -> str:
        return f"local.{unit_name(self._home, role)}"

    def file(self, role: Role) -> Path:
        return Path.home() / "Library/LaunchAgents" / f"{self.unit(role)}.plist"

    def render(self, role: Role, environment: Mapping[str, str]) -> str:
        agent = {
            "Label": self.unit(role),
            "ProgramArguments": command(role),
            "EnvironmentVariables": dict(environment),
            "WorkingDirectory": str(Path.home()),
            "RunAtLoad": True,
            "KeepAlive": True,
            "ThrottleInterval": RESTART_PAUSE_S,
            "ExitTimeOut": STOP_TIMEOUT_S,
            "AbandonProcessGroup": True,
            "ProcessType": "Interactive",  # else its CPU and disk are throttled, and its jobs' too
            "SoftResourceLimits": {"NumberOfFiles": OPEN_FILES},
        }
        return plistlib.dumps(agent).decode()

    def check(self) -> None:
        call("launchctl", "print", self._domain, advice=NO_MANAGER)

    def enable(self, role: Role) -> None:
        self.stop(role)  # a loaded agent goes on with the file that it was loaded from
        call("launchctl", "enable", self._target(role), advice=NO_MANAGER)

    def remove(self, role: Role) -> None:
        self.stop(role)
        self.file(role).unlink(missing_ok=True)

    def restart(self, role: Role) -> None:
        if self.condition(role).state == "stopped":
            call("launchctl", "bootstrap", self._domain, str(self.file(role)), advice=NO_MANAGER)
        else:
            call("launchctl", "kickstart", "-k", self._target(role), advice=NO_MANAGER)

    def stop(self, role: Role) -> None:
        """Unloads it until the next login, since launchd would start a loaded one again."""
        call("launchctl", "bootout", self._target(role), advice=NO_MANAGER, may_fail=True)
        deadline = time.monotonic() + 2 * STOP_TIMEOUT_S
        while self.condition(role).state != "stopped":  # `bootout` may return before the process has ended
            if time.monotonic() > deadline:
                raise Unavailable(f"launchd did not unload it; see `launchctl print {self._target(role)}`")
            time.sleep(0.1)

    def condition(self, role: Role) -> UnitState:
        shown = call("launchctl", "print", self._target(role), advice=NO_MANAGER, may_fail=True)
        if shown.returncode:
            return UnitState("stopped")
        facts = {name: int(value) for name, value in re.findall(r"(?m)^\t(pid|runs) = (\d+)$", shown.stdout)}
        restarts = max(0, facts.get("runs", 1) - 1)
        return UnitState("running" if "pid" in facts else "restarting", facts.get("pid"), restarts)

    def lingers(self) -> bool:
        return False

    def linger(self) -> None:
        raise Invalid("--linger is for systemd; on a Mac that serves, turn on automatic login instead")

    def _target(self, role: Role) -> str:
        return f"{self._domain}/{self.unit(role)}"
