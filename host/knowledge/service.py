"""The gateway's use of memory: off the event loop, and fed from the event log, as no transaction spans databases."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

from host.base import projects
from host.base.errors import Invalid, NotFound, Unavailable
from host.jobs import records, untrusted
from host.jobs.prompts import Context
from host.knowledge import job_entries
from host.knowledge.context import compose, relevant_entries
from host.knowledge.indexing import Indexer
from host.knowledge.project_memory import ProjectMemory
from host.knowledge.settings import REVIEW_DOOR, MemorySettings
from host.knowledge.skills.library import SkillLibrary
from host.replies import memory as replies
from host.replies import reply_from
from host.replies.memory import EntryFacts
from host.store.catalogue import JOB_ENDED, JOB_HANDED_OVER, MEMORY_REQUESTED
from host.store.database import Store
from host.store.event_types import Event, EventTypes, Payload
from host.store.events import run_outbox
from host.store.sql import Page, PageRequest, Tx
from memory import (
    Entry,
    Filter,
    Hit,
    Memory,
    NewEntry,
    Project,
    Reading,
    Results,
    UnknownEntry,
    UnusableDatabase,
    read_lines,
)
from memory.entries import EVERYTHING

T = TypeVar("T")
REMEMBERED: EventTypes = (JOB_ENDED, JOB_HANDED_OVER, MEMORY_REQUESTED)
CONTEXT_TIMEOUT_S = 20
LOOK_AGAIN_S = 5
MAX_NAMED_LINES = 1000
log = logging.getLogger(__name__)


def request(tx: Tx, key: str, entry: NewEntry) -> None:
    """Have an entry added, once, if this transaction commits."""
    tx.emit(MEMORY_REQUESTED.about(key, reply_from(EntryFacts, entry.redacted().model_dump(mode="json"))))


def read_import(file: BinaryIO, skip_bad: bool) -> Reading:
    try:
        reading = read_lines(file)
    except ValueError as error:
        raise Invalid(f"nothing was imported: {error}") from None
    if reading.bad and not skip_bad:
        named = [str(line) for line in reading.bad[:MAX_NAMED_LINES]]
        if unnamed := len(reading.bad) - len(named):
            named.append(f"and {unnamed} more")
        advice = "nothing was imported; correct these lines, or pass them over with --skip-bad (skip_bad in the API)"
        raise Invalid("\n".join([advice, *named]))
    return reading


def import_report(reading: Reading, added: int) -> replies.Imported:
    return reply_from(replies.Imported, {}, added=added, merged=len(reading.entries) - added, skipped=reading.bad)


class MemoryService:
    def __init__(self, store: Store, path: Path, settings: MemorySettings, skills: SkillLibrary) -> None:
        self._store, self.settings, self._skills = store, settings, skills
        self._memory = Memory(path, settings.embedding_model())
        self._projects = ProjectMemory(self._memory, store.path)
        self.indexer = Indexer(self._memory)
        self.problem: str | None = None

    async def add(self, entry: NewEntry, key: str | None = None, worker: str | None = None) -> Entry:
        added = await self._call(lambda: self._memory.add(self._projects.placed(entry, worker), key=key))
        self.indexer.wake()
        return added

    async def add_all(self, entries: Sequence[NewEntry], worker: str | None = None) -> int:
        added = await self._call(lambda: self._memory.add_all(self._projects.all_placed(entries, worker)))
        self.indexer.wake()
        return added

    async def get(self, entry_id: str) -> Entry:
        return await self._call(lambda: self._memory.get(entry_id))

    async def history(self, entry_id: str) -> list[Entry]:
        return await self._call(lambda: self._memory.history(entry_id))

    async def entries(self, window: PageRequest, where: Filter = EVERYTHING) -> Page[Entry]:
        return as_page(await self._call(lambda: self._memory.entries(where, limit=window.limit, cursor=window.cursor)))

    async def batches(self, where: Filter) -> AsyncIterator[list[Entry]]:
        batches = self._memory.batches(where)
        while batch := await self._call(lambda: next(batches, None)):
            yield batch

    async def search(self, query: str, window: PageRequest, where: Filter = EVERYTHING) -> Results[Hit]:
        hits = await self._call(
            lambda: self._memory.search(query, where, limit=window.limit, offset=window.cursor or 0)
        )
        if hits.notice:
            self.indexer.wake()
        return hits

    async def forget(self, *entry_ids: str) -> None:
        await self._call(lambda: self._memory.forget(*entry_ids))

    async def meet(self, project: Project) -> None:
        await self._call(lambda: self._projects.meet(project))

    async def context_for_job(self, prompt: str, cwd: str, project: Project | None, worker: str | None) -> Context:
        """A job that is told of an untrusted entry is untrusted before it is told."""
        context, is_untrusted = await self._context(prompt, cwd, project, worker)
        if is_untrusted:
            await self._store.write(lambda tx: untrusted.mark_those_told(tx, prompt, cwd, worker))
        return context

    async def context_about(self, job_id: str, task: str, cwd: str) -> Context:
        """For a job on this machine whose prompt does not say its task."""
        context, is_untrusted = await self._context(task, cwd, None, None)
        if is_untrusted:
            await self._store.write(lambda tx: untrusted.mark(tx, job_id))
        return context

    async def preview(self, prompt: str, cwd: str | None, project: Project | None, worker: str | None) -> Context:
        return (await self._context(prompt, cwd, project, worker))[0]

    async def run(self) -> None:
        with suppress(Unavailable):  # each use of a project tries again
            await self._call(self._projects.upgrade)
        await run_outbox(self._store, "memory", REMEMBERED, self._remember)

    async def look_again_forever(self) -> None:
        """A fault that has passed must not stay in /health until somebody uses memory."""
        while True:
            await asyncio.sleep(LOOK_AGAIN_S)
            if self.problem:
                with suppress(Unavailable):
                    await self._call(self._memory.count)

    async def _context(
        self, prompt: str, cwd: str | None, project: Project | None, worker: str | None
    ) -> tuple[Context, bool]:
        """Never fails, and never waits for a download: a job is better run without context than not at all."""

        def relevant() -> list[Entry]:
            own = project or (None if not cwd else projects.unidentified(cwd, worker) if worker else projects.of(cwd))
            if own and self._memory.path.exists():
                self._projects.meet(own)
            return relevant_entries(self._memory, self.settings, prompt, own)

        skills, entries = [], []
        try:
            async with asyncio.timeout(CONTEXT_TIMEOUT_S):
                # A folder here with the path of a worker's is another project.
                skills = await asyncio.to_thread(self._skills.relevant, prompt, None if worker else cwd)
                entries = await self._call(relevant)
        except Exception as error:  # noqa: BLE001 - whatever is wrong with memory, the job goes on
            log.warning("no context from memory: %s", str(error) or type(error).__name__)
        if self._memory.wants_meaning:
            self.indexer.wake()
        context = compose(entries, skills, self.settings.context_chars)
        return context, any(entry.untrusted for entry in entries if entry.id in context.entries)

    async def _remember(self, event: Event[Payload]) -> None:
        """Wakes no indexer: that things happen is no reason to load a model."""
        if MEMORY_REQUESTED.matches(event):
            await self._call(lambda: self._keep(NewEntry.model_validate(event.data), event.subject))
            return
        job = records.by_id(self._store, event.subject)
        if job.door == REVIEW_DOOR:  # its result is a proposal, which only the owner may put into memory
            return
        tried = [attempt for attempt in records.attempts(self._store, job.id) if attempt.started_at <= event.at]
        if JOB_HANDED_OVER.matches(event):
            key = f"job:{job.id}:{len(tried)}:to:{event.data['to']}"
            await self._call(lambda: self._keep(job_entries.hand_over(job, event), key, job.entries))
        elif tried and JOB_ENDED.matches(event):  # a job that never began has taught nothing
            key = f"job:{job.id}:{len(tried)}"
            await self._call(lambda: self._keep(job_entries.outcome(job, event), key, job.entries))

    def _keep(self, entry: NewEntry, key: str, made_from: Sequence[str] = ()) -> None:
        for source in made_from:  # the row of a job that began under 0.1.0 does not say this
            with suppress(UnknownEntry):
                entry = entry.model_copy(update={"untrusted": entry.untrusted or self._memory.get(source).untrusted})
        placed = self._projects.placed(entry) if entry.project_id else self._projects.all_placed([entry])[0]
        self._memory.add(placed, key=key)

    async def _call(self, operation: Callable[[], T]) -> T:
        try:
            result = await asyncio.to_thread(operation)
        except UnknownEntry as error:
            raise NotFound(str(error)) from None
        except UnusableDatabase as error:
            self.problem = str(error)
            raise Unavailable(self.problem) from error
        self.problem = None
        return result


def as_page(results: Results[T]) -> Page[T]:
    return Page(results, None if results.next is None else str(results.next))
