"""A job's output from a cursor, so that a reader can replay it, follow it, and go on after a restart."""

import asyncio
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

from host.jobs import drivers, queries, records
from host.jobs.executor import Executor
from host.jobs.records import Attempt
from host.jobs.states import UNDER_WAY, JobState
from host.replies.jobs import Output, View
from host.store.database import Store
from host.store.sleepers import SharedPoll
from memory.presence import size_of

CHUNK_BYTES = 256 * 1024
MAX_LINE_BYTES = 12 * 1024 * 1024
POLL_S = 0.1
# The cursor is one number: the attempt, times this, plus the offset in its output.
ATTEMPT_SPAN = 10**9


async def read(store: Store, executor: Executor, job_id: str, cursor: int, view: View, wait_s: float) -> Output:
    records.by_id(store, job_id)
    deadline = time.monotonic() + wait_s
    number, offset = max(1, cursor // ATTEMPT_SPAN), cursor % ATTEMPT_SPAN
    while True:
        # The state is read first: whatever an ended attempt wrote is on disk by then.
        state = queries.state(store, job_id)
        row = store.one("SELECT * FROM attempts WHERE job = ? AND number = ?", job_id, number)
        if not row and state not in UNDER_WAY:
            return Output(text="", attempt=None, next=None)
        if row:
            attempt, spool = Attempt.from_row(row), executor.spool(job_id, number)
            is_over = attempt.state is not JobState.RUNNING
            path = spool.stderr if view == "stderr" else spool.stdout
            size = size_of(path)
            if lines := await asyncio.to_thread(_lines, path, offset, is_over):
                text = await asyncio.to_thread(_text, attempt.driver, lines, view)
                return Output(text=text, attempt=number, next=str(number * ATTEMPT_SPAN + offset + len(lines)))
            if is_over:
                number, offset = number + 1, 0
                continue
        if (left_s := deadline - time.monotonic()) <= 0 or store.closing:
            return Output(text="", attempt=None, next=str(number * ATTEMPT_SPAN + offset))
        if row:
            await _wait_for_more(store, job_id, number, path, size, left_s)
        else:
            await store.wait_for_subject(job_id, left_s)


async def _wait_for_more(store: Store, job_id: str, number: int, path: Path, size: int, timeout_s: float) -> None:
    """Until the file has grown, or its attempt has ended."""
    await _PROGRESS.until(lambda look: look(store, job_id, number, path) != (size, True) or store.closing, timeout_s)


async def _new_look() -> Callable[[Store, str, int, Path], tuple[int, bool]]:
    """It remembers its answers, so the readers of one file share them."""

    @cache
    def look(store: Store, job_id: str, number: int, path: Path) -> tuple[int, bool]:
        state = store.value("SELECT state FROM attempts WHERE job = ? AND number = ?", job_id, number)
        return size_of(path), state == JobState.RUNNING

    return look


_PROGRESS = SharedPoll(_new_look, POLL_S)


def _lines(path: Path, offset: int, is_over: bool) -> bytes:
    """Whole lines only, while more may come, so that no event and no character is split."""
    try:
        with path.open("rb") as file:
            file.seek(offset)
            data = file.read(CHUNK_BYTES) + file.readline(MAX_LINE_BYTES)
    except FileNotFoundError:
        return b""
    # A progress bar ends each state with a return. One with more after it is no part of a CRLF, so no event holds it.
    end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1))
    return data if is_over or len(data) > MAX_LINE_BYTES else data[: end + 1]


def _text(driver: str, lines: bytes, view: View) -> str:
    return drivers.load(driver).narrate(lines) if view == "text" else lines.decode(errors="replace")
