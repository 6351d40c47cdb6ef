"""A wall clock that can be stepped for chosen Python processes. The machine's own clock is never set."""

import os
import struct
import time
from collections.abc import Mapping
from pathlib import Path

SITE = Path(__file__).with_name("clock_site")


class SteppedClock:
    """Processes that are started with `environment()` see each change at once, and so do their Python children.

    Programs in other languages, a Python run with -E, -I or -S, and the times of files stay with the real clock.
    """

    def __init__(self, file: Path) -> None:
        self._file = file
        self.stepped_s = self.slept_s = 0.0
        file.touch()
        self._publish()

    def environment(self, base: Mapping[str, str]) -> dict[str, str]:
        path = os.pathsep.join(filter(None, (str(SITE), base.get("PYTHONPATH"))))
        return {**base, "PYTHONPATH": path, "STEPPED_CLOCK_FILE": str(self._file)}

    def step(self, seconds: float) -> None:
        """Set the clock forward, or with a negative number back. No time passes."""
        self.stepped_s += seconds
        self._publish()

    def sleep(self, seconds: float) -> None:
        """As if the machine had slept: the wall clock and the time since boot go on, and `time.monotonic` does not."""
        self.slept_s += seconds
        self._publish()

    def now(self) -> float:
        """What `time.time()` gives in those processes."""
        return time.time() + self.stepped_s + self.slept_s

    def _publish(self) -> None:
        with self._file.open("r+b") as file:  # in place, since the readers have it mapped
            file.write(struct.pack("dd", self.stepped_s, self.slept_s))
