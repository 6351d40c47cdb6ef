"""Waits out a passing fault, in a process that has nothing else to do. A job's runner imports this."""

import time
from collections.abc import Callable
from typing import TypeVar

from host.faults import is_passing

RETRY_S = 0.2

Result = TypeVar("Result")


def patiently(step: Callable[[], Result]) -> Result:
    while True:
        try:
            return step()
        except (OSError, MemoryError) as error:
            if not is_passing(error):
                raise
        time.sleep(RETRY_S)
