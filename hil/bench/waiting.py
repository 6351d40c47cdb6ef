"""Waiting for a condition, never for a fixed time."""

import time
from collections.abc import Callable
from typing import TypeVar

from host.base.backoff import Backoff

T = TypeVar("T")
PATIENCE_S = 30.0
POLL_S = 0.02
POLLING = Backoff(first_s=POLL_S, longest_s=0.2, growth=1.2)


def until(
    condition: Callable[[], T | None],
    what: str = "",
    timeout_s: float = PATIENCE_S,
    *,
    seen: Callable[[], object] | None = None,
) -> T:
    """Return the condition's first true value. `seen` adds what there was instead to the failure."""
    deadline = time.monotonic() + timeout_s
    pauses_s = POLLING.pauses_s()
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(
                f"waited {timeout_s:g} s for {what or 'a condition'}" + (f"; saw {seen()}" if seen else "")
            )
        time.sleep(next(pauses_s))
    return value
