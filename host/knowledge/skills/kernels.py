"""The sessions' kernels: who may run what in them, how many there are, and for how long."""

import asyncio
import importlib
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, JsonValue

from host.auth.tokens import Caller
from host.base.errors import Busy, Forbidden, Invalid, NotFound, Unavailable
from host.base.inputs import Folder, Input, Name
from host.knowledge.settings import CallSeconds
from host.knowledge.skills.library import SkillLibrary
from host.replies import skills as replies
from host.replies.skills import CallOutcome
from host.store import clock
from host.store.catalogue import KERNEL_CALLED
from host.store.database import Store
from host.store.payloads import FinishedCall

if TYPE_CHECKING:
    from host.knowledge.skills.kernel.handle import Kernel

SWEEP_S = 1.0
MAX_CODE_CHARS = 1024 * 1024


class KernelCall(Input):
    session: Name = Field("default", description="Calls with one token and one session share a kernel")
    timeout_s: CallSeconds | None = None
    cwd: Folder | None = None


class SkillCall(KernelCall):
    arguments: dict[str, JsonValue] = Field(default_factory=dict, description="Keyword arguments for its `run`")


class CodeCall(KernelCall):
    code: Annotated[str, Field(min_length=1, max_length=MAX_CODE_CHARS)]


@dataclass
class _SessionKernel:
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
    def __init__(self, store: Store, library: SkillLibrary, environment: Mapping[str, str]) -> None:
        self._store, self._library, self.environment = store, library, environment
        # A token has sessions of its own, so that no agent can reach the state of the owner's kernels.
        self._entries: dict[tuple[str, str], _SessionKernel] = {}
        self._has_entries = asyncio.Event()

    async def run_skill(self, name: str, call: SkillCall, caller: Caller) -> CallOutcome:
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

    async def run_code(self, call: CodeCall, caller: Caller) -> CallOutcome:
        if not caller.may("owner"):
            raise Forbidden("only the owner may run code in a kernel; run a skill instead")
        return await self._call(call, caller, {"code": call.code}, None)

    def list(self) -> list[replies.Kernel]:
        return [
            {
                "token": entry.token,
                "session": entry.session,
                "pid": entry.kernel.pid,
                "state": "busy" if entry.callers else "idle",
                "used_at": entry.used_at,
            }
            for entry in self._entries.values()
            if entry.kernel and entry.kernel.is_alive
        ]

    async def stop(self, session: str, caller: Caller) -> None:
        """The owner stops that session's kernel of every token, and anyone else only their own."""
        entries = [entry for entry in self._entries.values() if entry.session == session]
        entries = [entry for entry in entries if entry.token == caller.name or caller.may("owner")]
        if not entries:
            raise NotFound(f"the session {session[:80]!r} has no kernel; `gateway skill kernels` lists them")
        await asyncio.gather(*map(self._remove, entries))

    async def run(self) -> None:
        try:
            while not self._store.closing:
                await self._has_entries.wait()
                await self._store.wait_past(sys.maxsize, SWEEP_S)  # a pause that a shutdown cuts short
                for entry in list(self._entries.values()):
                    if self._is_spent(entry):
                        await self._remove(entry)
                if not self._entries:
                    self._has_entries.clear()
        finally:
            await asyncio.gather(*map(self._remove, list(self._entries.values())))

    async def _call(self, call: KernelCall, caller: Caller, order: dict[str, Any], skill: str | None) -> CallOutcome:
        if call.cwd and not os.path.isdir(call.cwd):
            raise Invalid(f"cwd: there is no folder {call.cwd}; create it, or name another")
        timeout_s = call.timeout_s or self._library.settings.timeout_s
        packages = {each.module: str(package) for each in self._library.all() if (package := each.package)}
        order |= {"packages": packages, "cwd": call.cwd, "max_bytes": self._library.settings.max_output_bytes}
        entry, displaced = self._entry_for(caller, call.session)
        entry.callers += 1
        try:
            if displaced:
                await displaced.stop()
            outcome = await self._in_turn(entry, order, timeout_s)
        finally:
            entry.callers -= 1
            entry.used_at, entry.used_s = self._store.clock(), clock.stopwatch_s(self._store)
        # Arguments, code and results may be huge or secret, so the log holds only that it happened.
        record = FinishedCall(session=call.session, who=caller.name, skill=skill, state=outcome["state"])
        with suppress(Unavailable):  # it has run, and a full disk must not make the caller think otherwise
            await self._store.write(lambda tx: tx.emit(KERNEL_CALLED.about(call.session, record)))
        return outcome

    def _entry_for(self, caller: Caller, session: str) -> tuple[_SessionKernel, "Kernel | None"]:
        """Also gives the kernel that had to make room, if any."""
        key, displaced = (caller.name, session), None
        if key not in self._entries:
            if len(self._entries) >= self._library.settings.max_kernels:
                idle = [entry for entry in self._entries.values() if not entry.callers]
                idle = [entry for entry in idle if entry.token == caller.name or caller.may("owner")]
                if not idle:
                    limit = self._library.settings.max_kernels
                    raise Busy(f"all {limit} kernels are in use; try later, or raise [skills] max_kernels", 5)
                oldest = min(idle, key=lambda entry: entry.used_s)
                displaced = self._entries.pop((oldest.token, oldest.session)).kernel
            self._entries[key] = _SessionKernel(*key, self._store.clock(), clock.stopwatch_s(self._store))
            self._has_entries.set()
        return self._entries[key], displaced

    async def _in_turn(self, entry: _SessionKernel, order: dict[str, Any], timeout_s: float) -> CallOutcome:
        try:
            await asyncio.wait_for(entry.turn.acquire(), timeout_s)
        except TimeoutError:
            raise Busy(f"the session {entry.session!r} is still in an earlier call; wait, or use another", 5) from None
        try:
            kernel = entry.kernel
            if kernel and kernel.is_alive:
                return await kernel.call(order, timeout_s)
            if kernel:
                await kernel.stop()
            entry.kernel = kernel = await self._start()
            if self._entries.get((entry.token, entry.session)) is not entry or self._store.closing:
                await kernel.stop()
                raise Unavailable("the kernel was stopped before this call began; call again")
            return await kernel.call(order, timeout_s) | {"fresh": True}
        finally:
            entry.turn.release()

    async def _start(self) -> "Kernel":
        try:  # on a thread, as it is too slow for the loop
            await asyncio.to_thread(importlib.import_module, "host.knowledge.skills.kernel.handle")
        except ModuleNotFoundError as error:
            raise Unavailable(
                f"running a skill needs {error.name}; run `pip install '.[skills]'` in Andon's folder"
            ) from None
        from host.knowledge.skills.kernel.handle import Kernel

        return await Kernel.start(self.environment, self._library.settings.max_output_bytes)

    def _is_spent(self, entry: _SessionKernel) -> bool:
        is_dead = not (entry.kernel and entry.kernel.is_alive)
        idle_s = clock.stopwatch_s(self._store) - entry.used_s
        return not entry.callers and (is_dead or idle_s > self._library.settings.idle_s)

    async def _remove(self, entry: _SessionKernel) -> None:
        if self._entries.get((entry.token, entry.session)) is entry:
            del self._entries[entry.token, entry.session]
        if entry.kernel:
            await entry.kernel.stop()
