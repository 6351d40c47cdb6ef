"""What is asked of a service manager, and what the two have in common."""

import hashlib
import os
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from gateway.home import Home
from host.base.errors import Unavailable

# Each is the `gateway` command that a unit runs.
Role = Literal["serve", "watchdog"]
ROLES: tuple[Role, ...] = ("serve", "watchdog")
RESTART_PAUSE_S = 5
STOP_TIMEOUT_S = 20
# A first start may have to fetch Mosquitto.
START_TIMEOUT_S = 360


@dataclass(frozen=True)
class UnitState:
    """Only `stopped` is the owner's doing; in any other state the manager means it to run."""

    state: Literal["running", "starting", "restarting", "stopped"]
    pid: int | None = None
    restarts: int = 0


class Manager(Protocol):
    name: str

    def unit(self, role: Role) -> str: ...
    def file(self, role: Role) -> Path: ...
    def render(self, role: Role, environment: Mapping[str, str]) -> str: ...
    def condition(self, role: Role) -> UnitState: ...
    def stop(self, role: Role) -> None: ...

    def check(self) -> None:
        """Raise unless the manager answers."""

    def enable(self, role: Role) -> None:
        """Have its file, as it is now, started with each login."""

    def remove(self, role: Role) -> None:
        """Stop it, and delete its file."""

    def restart(self, role: Role) -> None:
        """Start it, ending first what runs."""

    def lingers(self) -> bool:
        """Whether it runs while the user is logged out."""

    def linger(self) -> None: ...


def unit_name(home: Home, role: Role) -> str:
    """Told from the home alone, so that a shell and a service agree on it whatever their environments."""
    root = home.root.resolve()
    usual = [(Path.home() / data / "andon").resolve() for data in (".local/share", "Library/Application Support")]
    name = "andon" if root in usual else f"andon-{hashlib.sha256(os.fsencode(root)).hexdigest()[:8]}"
    return name if role == "serve" else f"{name}-{role}"


def command(role: Role) -> list[str]:
    # -P keeps a folder named `gateway` in the user's home from being imported.
    return [sys.executable, "-P", "-m", "gateway", "service", "run", role]


def call(*argv: str, advice: str, may_fail: bool = False) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(
            argv,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=2 * STOP_TIMEOUT_S + START_TIMEOUT_S,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Unavailable(f"cannot run {argv[0]} ({error}); {advice}") from error
    if done.returncode and not may_fail:
        cause = done.stderr.strip().partition("\n")[0].rstrip(".") or f"status {done.returncode}"
        raise Unavailable(f"`{' '.join(argv)}` failed ({cause}); {advice}")
    return done
