"""One home's service: the gateway's unit, and maybe its watchdog's."""

import os
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gateway.home import Home
from gateway.ops.service import variables
from gateway.ops.service.manager import ROLES, START_TIMEOUT_S, Manager, Role
from gateway.system.locks import lock_or_refuse
from host.base.errors import AndonError, Invalid, Unavailable
from host.base.files import write_private

# Where things are, which a manager's bare environment would not tell. None is secret, so they go in the unit.
PLACES = ("PATH", "LANG", "GATEWAY_CACHE", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")


@dataclass(frozen=True)
class Service:
    """Its methods block, and raise `AndonError`."""

    home: Home
    manager: Manager

    def roles(self) -> list[Role]:
        """Those that are installed."""
        return [role for role in ROLES if self.manager.file(role).exists()]

    def is_wanted(self) -> bool:
        """False once the owner has stopped the gateway through its manager."""
        return self.manager.condition("serve").state != "stopped"

    def restart(self) -> None:
        """Have the manager end the gateway, even a hung one, and return when the new one is up."""
        self._refuse_a_rival()
        failure = self._failure_file("serve")
        failure.unlink(missing_ok=True)
        try:
            self.manager.restart("serve")
        except Unavailable:
            if not failure.exists():
                raise
        deadline = time.monotonic() + START_TIMEOUT_S
        while not self._is_up():
            if failed := self._failure("serve"):
                cause = failed["cause"]
                raise Unavailable(f"the gateway did not start, and {self.manager.name} will keep trying: {cause}")
            if time.monotonic() > deadline or not self.is_wanted():
                raise Unavailable("the gateway did not come up; see `gateway service status`")
            time.sleep(0.2)

    def start(self, *, anew: bool) -> None:
        """Start each unit that does not run, or with `anew` each one."""
        due = [role for role in self.roles() if anew or self.manager.condition(role).state != "running"]
        if "watchdog" in due:
            self.manager.stop("watchdog")  # to it, a restart would be an incident
        try:
            if "serve" in due:
                self.restart()
        finally:
            if "watchdog" in due:
                self.manager.restart("watchdog")

    def stop(self) -> None:
        for role in reversed(self.roles()):
            self.manager.stop(role)

    def install(self, *, watchdog: bool, linger: bool, needed: Collection[str], copied: Collection[str]) -> None:
        """The variables in `copied` come from this process; those in `needed` may be in service.env already."""
        self.manager.check()
        self._refuse_a_rival()
        stored = variables.read(self.home)
        if missing := [name for name in (*copied, *set(needed) - set(stored)) if not os.environ.get(name)]:
            raise Invalid(
                f"the service needs {', '.join(sorted(set(missing)))}, which this shell does not have;"
                f" export it here, or write NAME=value in {variables.path(self.home)}"
            )
        if linger:
            self.manager.linger()
        places = {name: os.environ[name] for name in PLACES if name in os.environ}
        try:
            variables.save(self.home, {name: os.environ[name] for name in (*needed, *copied) if os.environ.get(name)})
            if "watchdog" in self.roles():
                self.manager.remove("watchdog")
            for role in ROLES if watchdog else ROLES[:1]:
                self._write(role, places | {"GATEWAY_HOME": str(self.home.root)})
        except OSError as error:
            raise Unavailable(f"cannot write {error.filename} ({error.strerror}); check its folder") from error
        self.start(anew=True)

    def uninstall(self) -> None:
        for role in reversed(self.roles()):
            self.manager.remove(role)

    def status(self) -> dict[str, Any]:
        units = []
        for role in self.roles():
            condition = self.manager.condition(role)
            place = {"role": role, "unit": self.manager.unit(role), "file": str(self.manager.file(role))}
            failure = self._failure(role) if condition.state in ("starting", "restarting") else None
            units.append(place | vars(condition) | {"failure": failure})
        facts = {"installed": bool(units), "manager": self.manager.name, "home": str(self.home.root)}
        return facts | {"lingers": self.manager.lingers(), "units": units}

    @contextmanager
    def running(self, role: Role) -> Iterator[None]:
        """Around a unit's command: gives it its variables, and keeps why it failed, since nobody sees that."""
        try:
            os.environ.update(variables.read(self.home))
            yield
        except Exception as error:
            with suppress(OSError):
                self.home.logs.mkdir(mode=0o700, exist_ok=True)
                write_private(self._failure_file(role), str(error) if isinstance(error, AndonError) else repr(error))
            raise

    def _write(self, role: Role, environment: Mapping[str, str]) -> None:
        file = self.manager.file(role)
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            file.write_bytes(self.manager.render(role, environment).encode())
        except ValueError:
            raise Invalid(
                f"{self.manager.name} cannot take the home's path or PATH; keep them to plain UTF-8"
            ) from None
        file.chmod(0o644)  # launchd refuses one that others can write
        self.manager.enable(role)

    def _is_up(self) -> bool:
        with suppress(Unavailable):
            return bool(self.home.read_runtime()["pid"] == self.manager.condition("serve").pid)
        return False

    def _refuse_a_rival(self) -> None:
        if not self.is_wanted():
            refusal = f"a gateway that is no service is running in {self.home.root}; stop it first"
            with lock_or_refuse(self.home.lock, refusal):
                pass

    def _failure_file(self, role: Role) -> Path:
        return self.home.logs / f"{role}.failure"

    def _failure(self, role: Role) -> dict[str, Any] | None:
        with suppress(FileNotFoundError):
            file = self._failure_file(role)
            return {"at": file.stat().st_mtime, "cause": file.read_text(encoding="utf-8")}
        return None
