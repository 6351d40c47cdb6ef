"""What the chip keeps while the interpreter restarts: its clocks, its RTC memory and its watchdog."""

import asyncio
import time
from collections.abc import Callable
from datetime import datetime, timedelta

MAX_RTC_MEMORY_BYTES = 2048
EPOCH = datetime(2000, 1, 1)
MICROSECOND = timedelta(microseconds=1)


class Clocks:
    def __init__(self, ticks_start_ms: int) -> None:
        self._ticks_start_ms = ticks_start_ms
        self.restart_ticks()
        self.forget_time()

    def restart_ticks(self) -> None:
        self._ticks_began = time.monotonic()

    def ticks_ms(self) -> int:
        return self._ticks_start_ms + int((time.monotonic() - self._ticks_began) * 1000)

    def forget_time(self) -> None:
        self._offset_ns = -time.monotonic_ns()

    def datetime(self, fields: list[int] | None) -> list[int]:
        """Set the time, if given, and return it. Both are in the order that machine.RTC uses."""
        if fields is not None:
            year, month, day, _weekday, hour, minute, second, microsecond = fields
            since_epoch = datetime(year, month, day, hour, minute, second, microsecond) - EPOCH
            self._offset_ns = since_epoch // MICROSECOND * 1000 - time.monotonic_ns()
        now = EPOCH + self.time_ns() // 1000 * MICROSECOND
        return [now.year, now.month, now.day, now.weekday(), now.hour, now.minute, now.second, now.microsecond]

    def time_ns(self) -> int:
        return time.monotonic_ns() + self._offset_ns


class RtcMemory:
    def __init__(self) -> None:
        self._hex = ""

    def read(self) -> str:
        return self._hex

    def write(self, data_hex: str) -> None:
        if len(data_hex) // 2 > MAX_RTC_MEMORY_BYTES:
            raise ValueError("buffer too long")
        self._hex = data_hex


class ChipWatchdog:
    """Firmware can change its timeout but not stop it; only a hard reset does."""

    def __init__(self, on_expiry: Callable[[], None]) -> None:
        self._on_expiry = on_expiry
        self._timeout_ms = 0
        self._timer: asyncio.TimerHandle | None = None

    def arm(self, unit: int, timeout_ms: int) -> None:
        if unit != 0:
            raise ValueError("")
        if timeout_ms <= 0:
            raise ValueError("WDT timeout too short")
        self._timeout_ms = timeout_ms
        self.feed()

    def feed(self) -> None:
        self.stop()
        self._timer = asyncio.get_running_loop().call_later(self._timeout_ms / 1000, self._on_expiry)

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()
