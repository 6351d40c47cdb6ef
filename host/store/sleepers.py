"""Waiting for what no event announces, such as a file's growth: one look serves all who wait."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Generic, TypeVar

T = TypeVar("T")


class SharedPoll(Generic[T]):
    """Calls `look` every `every_s` seconds while anybody waits. Its error is raised in each of them."""

    def __init__(self, look: Callable[[], Awaitable[T]], every_s: float) -> None:
        self._look, self._every_s = look, every_s
        self._waiting: dict[asyncio.Future[None], Callable[[T], bool]] = {}
        self._polling: asyncio.Task[None] | None = None

    async def until(self, is_wanted: Callable[[T], bool], timeout_s: float) -> None:
        """Return once a look has found what is wanted, or when the time is up."""
        woken = asyncio.get_running_loop().create_future()
        self._waiting[woken] = is_wanted
        self._polling = self._polling or asyncio.create_task(self._poll())
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout_s):
                    await woken
        finally:
            del self._waiting[woken]
            if not self._waiting:
                self._polling.cancel()
                self._polling = None

    async def _poll(self) -> None:
        while True:
            await asyncio.sleep(self._every_s)
            try:
                found = await self._look()
                for woken, is_wanted in self._waiting.items():
                    if not woken.done() and is_wanted(found):
                        woken.set_result(None)
            except Exception as error:  # noqa: BLE001 - those who wait raise it
                for woken in self._waiting:
                    if not woken.done():
                        woken.set_exception(error)
