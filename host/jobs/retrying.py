"""Tries a step of dispatch again: for as long as its fault is one that passes, and else a few times."""

import asyncio
import logging
import sqlite3
from collections.abc import Awaitable, Callable
from typing import TypeVar

from host.base.backoff import Backoff
from host.base.errors import Unavailable
from host.base.faults import is_passing

T = TypeVar("T")
BACKOFF = Backoff(first_s=0.5, longest_s=5)
MAX_TRIES = 3
log = logging.getLogger(__name__)


def is_worth_waiting_out(error: Exception) -> bool:
    return isinstance(error, Unavailable | sqlite3.OperationalError) or is_passing(error)


class Retrier:
    def __init__(self) -> None:
        self._faults: dict[str, str] = {}

    @property
    def problem(self) -> str | None:
        for subject, fault in self._faults.items():
            others = f" and {len(self._faults) - 1} more" if len(self._faults) > 1 else ""
            return f"{subject}{others} must wait, and will be tried again: {fault}"
        return None

    async def run(self, subject: str, step: Callable[[], Awaitable[T]], *, for_ever: bool = False) -> T:
        """Raises the last error of a step that keeps failing for some other cause, unless `for_ever`."""
        pauses_s, failures = BACKOFF.pauses_s(), 0
        try:
            while True:
                try:
                    return await step()
                except Exception as error:
                    passes = is_worth_waiting_out(error)
                    if self._faults.get(subject) != str(error):
                        log.warning("%s: %s", subject, error, exc_info=not (passes or isinstance(error, OSError)))
                    self._faults[subject] = str(error)
                    failures += not passes
                    if failures >= MAX_TRIES and not for_ever:
                        raise
                await asyncio.sleep(next(pauses_s))
        finally:
            self._faults.pop(subject, None)
