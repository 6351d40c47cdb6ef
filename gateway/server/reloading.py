"""Follows gateway.toml while the gateway runs. An edit takes effect whole, or not at all."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Mapping
from contextlib import suppress
from ipaddress import IPv4Address
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from gateway.config import Config, read
from host.base.errors import AndonError, Invalid
from host.store.catalogue import CONFIG_RELOADED
from host.store.database import Store
from host.store.sql import Tx

LOOK_S = 1.0
# An editor may write a file in pieces, and the first of them may be valid.
SETTLE_S = 0.25
# Any other table, and any key below, is read once at the start.
LIVE_TABLES = (
    *("sessions", "asks", "quota", "risk", "agents", "jobs", "delegation", "routing", "memory"),
    *("skills", "refinement", "team", "routes", "chat", "voice", "desk", "worker", "watchdog", "retention"),
)
FIXED_KEYS = {"memory": ("model",), "chat": ("telegram", "wechat")}
log = logging.getLogger(__name__)

# Raises if the settings cannot be used, and else returns the step that puts them into force, which cannot fail.
Prepare = Callable[[Config], Callable[[], None]]


class Reloader:
    """`config` is what is in force. `ports` are those that the command line gave, which overrule the file."""

    def __init__(self, path: Path, config: Config, store: Store, prepare: Prepare, ports: Mapping[str, int]) -> None:
        self._path, self._store, self._prepare, self._ports = path, store, prepare, ports
        self.config = config
        self.problem: str | None = None
        self.needs_restart: list[str] = []
        # Each is called after a change.
        self.watchers: list[Callable[[], None]] = []
        # Each runs in the commit of a change.
        self.steps: list[Callable[[Tx], None]] = []
        self._turn = asyncio.Lock()
        self._changed = asyncio.Event()

    async def run(self) -> None:
        last_stamp = None  # the first look makes up for an edit during the start
        while True:
            await asyncio.sleep(LOOK_S)
            if (stamp := self._stamp()) == last_stamp:
                continue
            await asyncio.sleep(SETTLE_S)
            if self._stamp() == stamp:
                with suppress(Invalid):  # it is in `problem`, and waits for the next edit
                    await self.reload()
                last_stamp = stamp

    async def reload(self) -> list[str]:
        """Return the tables that changed."""
        async with self._turn:
            try:
                wanted = await asyncio.to_thread(self._read)
                config = self._without_fixed_changes(wanted)
                changed = [table for table in LIVE_TABLES if getattr(config, table) != getattr(self.config, table)]
                apply = self._prepare(config) if changed else None
            except AndonError as error:
                problem = f"the last edit is not in force: {error}"
                if problem != self.problem:
                    log.warning("%s", problem)
                self.problem = problem
                raise Invalid(problem) from None
            if apply:
                await self._put_into_force(config, apply, changed)
            if changed or self.problem:
                log.info("gateway.toml is in force%s", f", with new {', '.join(changed)}" if changed else " again")
            waiting = _differences(config, wanted)
            if waiting and waiting != self.needs_restart:
                log.warning("restart `gateway serve` to change %s", ", ".join(waiting))
            self.problem, self.needs_restart = None, waiting
            return changed

    async def note_mqtt(self, **settings: IPv4Address | int) -> None:
        """The broker was moved there as it ran, so these keys wait for no restart."""
        async with self._turn:
            mqtt = self.config.mqtt.model_copy(update=settings)
            self.config = self.config.model_copy(update={"mqtt": mqtt})

    async def follow(self, table: str, loop: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Run a loop that reads a table once, and begin it anew whenever that table changes."""
        while True:
            running = asyncio.create_task(loop())
            outdated = asyncio.create_task(self._until_changed(table, getattr(self.config, table)))
            try:
                await asyncio.wait((running, outdated), return_when=asyncio.FIRST_COMPLETED)
                if running.done():
                    return running.result()
            finally:
                running.cancel()
                outdated.cancel()
                await asyncio.gather(running, outdated, return_exceptions=True)

    async def _until_changed(self, table: str, settings: object) -> None:
        while getattr(self.config, table) == settings:
            await self._changed.wait()

    async def _put_into_force(self, config: Config, apply: Callable[[], None], changed: list[str]) -> None:
        def switch(tx: Tx) -> None:
            """On the writer's thread, so that no operation sees some of the old settings and some of the new."""
            apply()
            self.config = config
            for step in self.steps:
                step(tx)
            tx.emit(CONFIG_RELOADED.about("gateway.toml", {"changed": changed}))

        try:
            await self._store.write(switch)
        finally:  # a full disk loses the event, but the settings have changed
            self._changed.set()
            self._changed = asyncio.Event()
        for watcher in self.watchers:
            watcher()

    def _stamp(self) -> tuple[int, ...]:
        try:
            status = self._path.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _read(self) -> Config:
        # Taking that at its word would drop every agent, and fail their queued jobs.
        if not self._path.exists() or not self._path.stat().st_size:
            raise Invalid(f"{self._path} is missing or empty; restore it, or write a comment in it for the defaults")
        return read(self._path).with_ports(self._ports)

    def _without_fixed_changes(self, wanted: Config) -> Config:
        live = {table: getattr(wanted, table) for table in LIVE_TABLES}
        for table, keys in FIXED_KEYS.items():
            kept = {key: getattr(getattr(self.config, table), key) for key in keys}
            live[table] = live[table].model_copy(update=kept)
        return self.config.model_copy(update=live)


def _differences(old: BaseModel, new: BaseModel) -> list[str]:
    """The dotted keys whose values differ."""
    keys: list[str] = []
    for key in type(old).model_fields:
        before, after = getattr(old, key), getattr(new, key)
        if isinstance(before, BaseModel) and isinstance(after, BaseModel):
            keys += (f"{key}.{inner}" for inner in _differences(before, after))
        elif before != after:
            keys.append(key)
    return keys
