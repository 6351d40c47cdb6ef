"""How long to wait before trying again. A job's runner imports this, so it keeps to the standard library."""

import time
from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple, TypeVar

from host.base.faults import is_passing

# Enough to pass any longest pause. Without a bound, a thousand failures would overflow a float.
MAX_STEPS = 64
PASSING_FAULT_PAUSE_S = 0.2

Result = TypeVar("Result")


class Backoff(NamedTuple):
    """Pauses that grow with each try, up to the longest."""

    first_s: float
    longest_s: float
    growth: float = 2.0

    def pause_s(self, earlier_pauses: int) -> float:
        return min(self.first_s * self.growth ** min(earlier_pauses, MAX_STEPS), self.longest_s)

    def pauses_s(self) -> Iterator[float]:
        return map(self.pause_s, count())


def retry_passing_faults(step: Callable[[], Result]) -> Result:
    """Blocks for as long as the fault lasts, so it is for a process that has nothing else to do."""
    while True:
        try:
            return step()
        except (OSError, MemoryError) as error:
            if not is_passing(error):
                raise
        time.sleep(PASSING_FAULT_PAUSE_S)
