"""A user unit of systemd."""

import getpass
from collections.abc import Mapping
from pathlib import Path

from gateway.home import Home
from gateway.ops.service.manager import (
    RESTART_PAUSE_S,
    START_TIMEOUT_S,
    STOP_TIMEOUT_S,
    Role,
    UnitState,
    call,
    command,
    unit_name,
)

WATCHDOG_S = 60
NO_MANAGER = (
    "a service needs systemd and a real login to this account, not su or sudo;"
    " without them, start `gateway serve` from your own init system"
)
UNIT = """\
# Written by `gateway service install`, which replaces it. For changes of your own: systemctl --user edit {unit}
[Unit]
Description={description}
# However often it has failed, it comes back once the cause is gone.
StartLimitIntervalSec=0
{order}
[Service]
{kind}
# systemd refuses a program whose path holds a quote, but takes it as an argument.
ExecStart=/bin/sh -c 'exec "$$0" "$$@"' {command}
{environment}
SyslogIdentifier={identifier}
Restart=always
RestartSec={pause_s}
TimeoutStopSec={stop_s}
# Jobs run detached. They outlive a restart, and one that runs out of memory ends alone.
KillMode=process
OOMPolicy=continue
# A core dump would hold the tokens.
LimitCORE=0:infinity

[Install]
WantedBy=default.target
"""
_ESCAPES = {ord("\\"): "\\\\", ord('"'): '\\"', ord("%"): "%%"} | {code: f"\\x{code:02x}" for code in (*range(32), 127)}


class Systemd:
    name = "systemd"

    def __init__(self, home: Home) -> None:
        self._home = home

    def unit(self, role: Role) -> str:
        return f"{unit_name(self._home, role)}.service"

    def file(self, role: Role) -> Path:
        return Path.home() / ".config/systemd/user" / self.unit(role)

    def render(self, role: Role, environment: Mapping[str, str]) -> str:
        is_gateway = role == "serve"
        notifying = f"Type=notify\nWatchdogSec={WATCHDOG_S}\nTimeoutStartSec={START_TIMEOUT_S}"
        return UNIT.format(
            unit=self.unit(role),
            description="Andon" if is_gateway else "Andon's watchdog",
            order="" if is_gateway else f"After={self.unit('serve')}\n",
            kind=notifying if is_gateway else "Type=exec",
            command=" ".join(_quoted(word).replace("$", "$$") for word in command(role)),
            environment="\n".join(f"Environment={_quoted(f'{name}={value}')}" for name, value in environment.items()),
            identifier=unit_name(self._home, role),
            pause_s=RESTART_PAUSE_S,
            stop_s=STOP_TIMEOUT_S,
        )

    def check(self) -> None:
        _systemctl("show", "--property=Version")

    def enable(self, role: Role) -> None:
        # By its path, which also links it in where the manager has another XDG_CONFIG_HOME. This reloads too.
        _systemctl("enable", str(self.file(role)))

    def remove(self, role: Role) -> None:
        self.stop(role)
        _systemctl("disable", self.unit(role))
        self.file(role).unlink(missing_ok=True)
        _systemctl("daemon-reload")
        _systemctl("reset-failed", self.unit(role), may_fail=True)

    def restart(self, role: Role) -> None:
        _systemctl("restart", self.unit(role), advice=f"see `journalctl --user -u {self.unit(role)}`")

    def stop(self, role: Role) -> None:
        _systemctl("stop", self.unit(role))

    def condition(self, role: Role) -> UnitState:
        shown = _systemctl("show", "--property=ActiveState,SubState,MainPID,NRestarts", self.unit(role))
        facts = dict(line.split("=", 1) for line in shown.splitlines())
        pid, restarts = int(facts["MainPID"]) or None, int(facts["NRestarts"])
        match facts["ActiveState"], facts["SubState"]:
            case "active", _:
                return UnitState("running", pid, restarts)
            case "activating", "start":
                return UnitState("starting", pid, restarts)
            case "activating", _:
                return UnitState("restarting", pid, restarts)
        # The unit restarts without limit, so it rests, even as `failed`, only when it was told to.
        job = _systemctl("list-jobs", "--no-legend", "--full", self.unit(role)).split()
        goes_on = "stop" not in job if facts["ActiveState"] == "deactivating" else "start" in job or "restart" in job
        return UnitState("restarting" if goes_on else "stopped", pid, restarts)

    def lingers(self) -> bool:
        return Path("/var/lib/systemd/linger", getpass.getuser()).exists()

    def linger(self) -> None:
        call("loginctl", "enable-linger", advice=f"run `sudo loginctl enable-linger {getpass.getuser()}`")


def _quoted(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'


def _systemctl(*arguments: str, advice: str = NO_MANAGER, may_fail: bool = False) -> str:
    return call("systemctl", "--user", *arguments, advice=advice, may_fail=may_fail).stdout
