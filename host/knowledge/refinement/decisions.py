"""What the owner does with a proposal: accept it, reject it, or roll it back."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from host.base.errors import AndonError, Conflict, NotFound
from host.jobs import records as job_records
from host.jobs.job_project import project_of
from host.knowledge.refinement import edits, records
from host.knowledge.refinement.records import Refinement, RefinementState
from host.knowledge.service import MemoryService
from host.knowledge.settings import REVIEW_DOOR
from host.store.database import Store
from memory import NewEntry

log = logging.getLogger(__name__)


class Decisions:
    """No transaction reaches a file or memory, so a decision commits as an intent first, and a restart finishes it."""

    def __init__(self, store: Store, memory: MemoryService) -> None:
        self._store, self._memory = store, memory
        self._turn = asyncio.Lock()

    async def decide(self, refinement_id: str, to: RefinementState, who: str) -> Refinement:
        async with self._turn:
            refinement = records.by_id(self._store, refinement_id)
            records.check_move(refinement, to)
            if refinement.intent not in (None, to):
                raise Conflict(f"refinement {refinement.id} is half {refinement.intent}; finish that first")
            if refinement.new_text and to is not RefinementState.REJECTED and not refinement.intent:
                _check_version(refinement, to)
            intent = {"intent": to, "decided_by": who}
            await self._store.write(lambda tx: tx.update("refinements", refinement.id, intent))
            return await self._carry_out(replace(refinement, decided_by=who), to)

    async def run(self) -> None:
        async with self._turn:
            for refinement in records.where(self._store, "intent IS NOT NULL"):
                try:
                    await self._carry_out(refinement, RefinementState(refinement.intent or ""))
                except AndonError as error:
                    log.warning("refinement %s stays %s: %s", refinement.id, refinement.state, error)
        await asyncio.Event().wait()

    async def _carry_out(self, refinement: Refinement, to: RefinementState) -> Refinement:
        try:
            entry = None if to is RefinementState.REJECTED else await self._take_effect(refinement, to)
        except AndonError:
            await self._store.write(lambda tx: tx.update("refinements", refinement.id, {"intent": None}))
            raise
        return await self._store.write(
            lambda tx: records.move(tx, refinement, to, entry=entry, intent=None, decided_at=tx.now)
        )

    async def _take_effect(self, refinement: Refinement, to: RefinementState) -> str | None:
        """Safe to repeat. Return the id of the entry that it leaves in memory."""
        ref = f"refinement:{refinement.id}"
        if not refinement.lesson:
            await asyncio.to_thread(edits.swap, *_versions(refinement, to))
        elif to is RefinementState.ACCEPTED:
            lesson = NewEntry(
                text=refinement.lesson,
                kind="lesson",
                author=REVIEW_DOOR,
                project=refinement.project,
                project_id=refinement.project_id or self._project_id_of_jobs(refinement),
                untrusted=refinement.untrusted,
                topic=refinement.skill,
                evidence=refinement.why or None,
                ref=ref,
            )
            return (await self._memory.add(lesson, ref)).id
        elif refinement.entry:
            with suppress(NotFound):
                # Memory merges repeats, and an entry that was there first is not this one's to remove.
                if (await self._memory.get(refinement.entry)).ref == ref:
                    await self._memory.forget(refinement.entry)
        return None

    def _project_id_of_jobs(self, refinement: Refinement) -> str | None:
        """For a proposal that has only its project's name."""
        job = job_records.find(self._store, refinement.jobs[-1]) if refinement.project and refinement.jobs else None
        return project_of(job).id if job else None


def _versions(refinement: Refinement, to: RefinementState) -> tuple[Path, str, str]:
    """The file, what it must hold now, and what it is to hold."""
    assert refinement.file and refinement.old_text and refinement.new_text
    texts = (refinement.old_text, refinement.new_text)
    return Path(refinement.file), *(texts if to is RefinementState.ACCEPTED else texts[::-1])


def _check_version(refinement: Refinement, to: RefinementState) -> None:
    file, expected, _ = _versions(refinement, to)
    if edits.holds(file, expected):
        return
    if to is RefinementState.ACCEPTED:
        raise Conflict(f"{file} is no longer what the review read; reject this one, or make its edit by hand")
    raise Conflict(f"{file} has changed since; roll back any later refinement first, or undo this one by hand")
