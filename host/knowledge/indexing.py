"""Keeps memory's vectors up to date in the background, from the moment that meaning is first needed."""

import asyncio
import logging
import sys
from contextlib import suppress

from memory import EmbeddingModel, Memory, UnusableDatabase, UnusableModel

# Other processes write to memory too, and tell nobody.
POLL_S = 10
REPORT_EVERY = 5000
log = logging.getLogger(__name__)


class Indexer:
    def __init__(self, memory: Memory) -> None:
        self._memory, self._wanted = memory, asyncio.Event()
        self._problem: str | None = None

    def wake(self) -> None:
        self._wanted.set()

    async def run(self) -> None:
        if not (model := self._memory.model):
            await asyncio.Future()  # a loop that ends is started again
            return
        with suppress(UnusableDatabase):
            if await asyncio.to_thread(self._memory.model_changed):
                self.wake()
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wanted.wait(), POLL_S if model.encoder else None)
            self._wanted.clear()
            try:
                if model.missing and not model.failed_lately:
                    await _fetch(model)
                await self._catch_up()
                self._problem = None
            except (UnusableModel, UnusableDatabase) as error:
                if str(error) != self._problem:
                    log.warning("memory is searched by keywords only: %s", error)
                self._problem = str(error)

    async def _catch_up(self) -> None:
        """A batch at a time, so that the gateway can stop in between."""
        since_report = 0
        while embedded := await asyncio.to_thread(self._memory.embed):
            since_report += embedded
            if since_report >= REPORT_EVERY:
                since_report = 0
                log.info("memory: %d entries left to index", await asyncio.to_thread(self._memory.unembedded))


async def _fetch(model: EmbeddingModel) -> None:
    """The child's progress and errors go to the gateway's log."""
    child = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", "memory.fetch", model.name, stdin=asyncio.subprocess.DEVNULL
    )
    try:
        await child.wait()
    finally:
        with suppress(ProcessLookupError):
            child.kill()
        await child.wait()
