"""The sessions' kernels: who may run what in them, how many there are, and for how long."""

import asyncio
import importlib
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from host import clock
from host.errors import Busy, Forbidden, Invalid, NotFound, Unavailable
from host.skills.calls import Call, CodeCall, Outcome, SkillCall
from host.skills.library import Library
from host.store.database import Store
from host.tokens import Caller

if TYPE_CHECKING:
    from host.skills.kernel.handle import Kernel

CALLED = "kernel.called"
SWEEP_S = 1.0


@dataclass
class _Seat:
    """A session's place among the kernels. `callers` counts those in a call or waiting for their turn."""

    token: str
    session: str
    used_at: float
    # The same moment by a clock that cannot be set.
    used_s: float
    kernel: "Kernel | None" = None
    callers: int = 0
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)


class Kernels:
    def __init__(self, store: Store, library: Library, environment: Mapping[str, str]) -> None:
        self._store, self._library, self.environment = store, library, environment
        # A token has sessions of its own, so that no agent can reach the state of the owner's kernels.
        self._seats: dict[tuple[str, str], _Seat] = {}
        self._seated = asyncio.Event()

    async def run_skill(self, name: str, call: SkillCall, caller: Caller) -> Outcome:
        skill = self._library.get(name)
        if not skill.package:
            raise Invalid(f"{name} has no Python package (src/{skill.module}/__init__.py); follow its SKILL.md instead")
        if not caller.may("owner"):
            if not self._library.agents_may_run(skill):
                raise Forbidden(f"agents may not run {name}; the owner can add it to [skills] agents_may_run")
            if call.cwd:  # programs such as git take orders from files in their folder
                raise Forbidden("cwd: only the owner may choose a kernel's folder; pass whole paths as arguments")
            if (call.timeout_s or 0) > self._library.settings.timeout_s:
                raise Forbidden(f"timeout_s: an agent gets up to {self._library.settings.timeout_s:g} s; ask for less")
        return await self._call(call, caller, {"module": skill.module, "arguments": call.arguments}, name)

    async def run_code(self, call: CodeCall, caller: Caller) -> Outcome:
        if not caller.may("owner"):
            raise Forbidden("only the owner may run code in a kernel; run a skill instead")
        return await self._call(call, caller, {"code": call.code}, None)

    def list(self) -> list[dict[str, Any]]:
        return [
            {"token": seat.token, "session": seat.session, "pid": seat.kernel.pid}
            | {"state": "busy" if seat.callers else "idle", "used_at": seat.used_at}
            for seat in self._seats.values()
            if seat.kernel and seat.kernel.is_alive
        ]

    async def stop(self, session: str, caller: Caller) -> None:
        """The owner stops that session's kernel of every token, and anyone else only their own."""
        seats = [seat for seat in self._seats.values() if seat.session == session]
        seats = [seat for seat in seats if seat.token == caller.name or caller.may("owner")]
        if not seats:
            raise NotFound(f"the session {session[:80]!r} has no kernel; `gateway skill kernels` lists them")
        await asyncio.gather(*map(self._vacate, seats))

    async def run(self) -> None:
        try:
            while not self._store.closing:
                await self._seated.wait()
                await self._store.wait_past(sys.maxsize, SWEEP_S)  # a pause that a shutdown cuts short
                for seat in list(self._seats.values()):
                    if self._is_spent(seat):
                        await self._vacate(seat)
                if not self._seats:
                    self._seated.clear()
        finally:
            await asyncio.gather(*map(self._vacate, list(self._seats.values())))

    async def _call(self, call: Call, caller: Caller, order: dict[str, Any], skill: str | None) -> Outcome:
        if call.cwd and not os.path.isdir(call.cwd):
            raise Invalid(f"cwd: there is no folder {call.cwd}; create it, or name another")
        timeout_s = call.timeout_s or self._library.settings.timeout_s
        packages = {each.module: str(package) for each in self._library.all() if (package := each.package)}
        order |= {"packages": packages, "cwd": call.cwd, "max_bytes": self._library.settings.max_output_bytes}
        seat, displaced = self._seat(caller, call.session)
        seat.callers += 1
        try:
            if displaced:
                await displaced.stop()
            outcome = await self._in_turn(seat, order, timeout_s)
        finally:
            seat.callers -= 1
            seat.used_at, seat.used_s = self._store.clock(), clock.stopwatch_s(self._store)
        # Arguments, code and results may be huge or secret, so the log holds only that it happened.
        record = {"session": call.session, "who": caller.name, "skill": skill, "state": outcome.state}
        with suppress(Unavailable):  # it has run, and a full disk must not make the caller think otherwise
            await self._store.write(lambda tx: tx.emit(CALLED, call.session, record))
        return outcome

    def _seat(self, caller: Caller, session: str) -> tuple[_Seat, "Kernel | None"]:
        """Also gives the kernel that had to make room, if any."""
        key, displaced = (caller.name, session), None
        if key not in self._seats:
            if len(self._seats) >= self._library.settings.max_kernels:
                idle = [seat for seat in self._seats.values() if not seat.callers]
                idle = [seat for seat in idle if seat.token == caller.name or caller.may("owner")]
                if not idle:
                    limit = self._library.settings.max_kernels
                    raise Busy(f"all {limit} kernels are in use; try later, or raise [skills] max_kernels", 5)
                oldest = min(idle, key=lambda seat: seat.used_s)
                displaced = self._seats.pop((oldest.token, oldest.session)).kernel
            self._seats[key] = _Seat(*key, self._store.clock(), clock.stopwatch_s(self._store))
            self._seated.set()
        return self._seats[key], displaced

    async def _in_turn(self, seat: _Seat, order: dict[str, Any], timeout_s: float) -> Outcome:
        try:
            await asyncio.wait_for(seat.turn.acquire(), timeout_s)
        except TimeoutError:
            raise Busy(f"the session {seat.session!r} is still in an earlier call; wait, or use another", 5) from None
        try:
            kernel = seat.kernel
            if kernel and kernel.is_alive:
                return await kernel.call(order, timeout_s)
            if kernel:
                await kernel.stop()
            seat.kernel = kernel = await self._start()
            if self._seats.get((seat.token, seat.session)) is not seat or self._store.closing:
                await kernel.stop()
                raise Unavailable("the kernel was stopped before this call began; call again")
            return replace(await kernel.call(order, timeout_s), fresh=True)
        finally:
            seat.turn.release()

    async def _start(self) -> "Kernel":
        try:
            await asyncio.to_thread(importlib.import_module, "host.skills.kernel.handle")  # too slow for the loop
        except ModuleNotFoundError as error:
            raise Unavailable(
                f"running a skill needs {error.name}; run `pip install '.[skills]'` in Andon's folder"
            ) from None
        from host.skills.kernel.handle import Kernel

        return await Kernel.start(self.environment, self._library.settings.max_output_bytes)

    def _is_spent(self, seat: _Seat) -> bool:
        is_dead = not (seat.kernel and seat.kernel.is_alive)
        idle_s = clock.stopwatch_s(self._store) - seat.used_s
        return not seat.callers and (is_dead or idle_s > self._library.settings.idle_s)

    async def _vacate(self, seat: _Seat) -> None:
        if self._seats.get((seat.token, seat.session)) is seat:
            del self._seats[seat.token, seat.session]
        if seat.kernel:
            await seat.kernel.stop()
