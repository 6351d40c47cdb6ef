"""An emulated board, as a person at the bench meets it: a cable, a power switch, wires and lights."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Self, TypeVar

from gateway.boards.hardware import Hardware
from gateway.emulator.parts import Colour
from gateway.emulator.supervisor import ResetCause, Supervisor
from gateway.emulator.wifi import PASSWORD, SSID
from gateway.programs import MICROPYTHON, locate
from host.errors import Conflict, Invalid

__all__ = ["PASSWORD", "SSID", "EmulatedBoard"]

T = TypeVar("T")

MIN_HEAP_KIB = 64


class EmulatedBoard:
    """A context manager: entering powers the board on. Any thread may call it.

    `on_change` (pixels, buzzer or screen) and `on_console` (printed text, in pieces as it comes) run on the board's
    own thread, and hold the board up for as long as they take.
    """

    def __init__(
        self,
        flash: Path,
        hardware: Hardware,
        *,
        heap_kib: int = 160,
        ticks_start_ms: int = 0,
        on_change: Callable[[], None] | None = None,
        on_console: Callable[[str], None] | None = None,
    ) -> None:
        if heap_kib < MIN_HEAP_KIB:
            raise Invalid(f"a heap of {heap_kib} KiB is too small to boot; give at least {MIN_HEAP_KIB}")
        self.flash, self.hardware = flash.resolve(), hardware
        self._heap_kib, self._ticks_start_ms = heap_kib, ticks_start_ms
        self._on_change = on_change or (lambda: None)
        self._on_console = on_console or (lambda _: None)
        self._thread: threading.Thread | None = None

    def __enter__(self) -> Self:
        program = locate(MICROPYTHON)
        self.flash.mkdir(parents=True, exist_ok=True)
        self._resources = ExitStack()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="emulated board", daemon=True)
        self._thread.start()
        try:
            self._supervisor = self._call(
                lambda: Supervisor(
                    self._resources,
                    program,
                    self.flash,
                    self.hardware,
                    heap_kib=self._heap_kib,
                    ticks_start_ms=self._ticks_start_ms,
                    on_change=self._on_change,
                    on_console=self._on_console,
                )
            )
            self.power_on()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if self._thread is not None:
            self._call(self._resources.close)
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._thread = None
            self._loop.close()

    @property
    def port(self) -> str:
        return self._supervisor.port.path

    @property
    def pixels(self) -> list[Colour]:
        return list(self._supervisor.parts.pixels)

    @property
    def buzzer_hz(self) -> int:
        return self._supervisor.parts.buzzer_hz

    @property
    def screen(self) -> list[str]:
        return list(self._supervisor.parts.screen)

    @property
    def dots(self) -> str | None:
        """The screen's 64 rows from the top, each as 32 hex digits with the leftmost dot highest."""
        return "".join(f"{row:032x}" for row in self._supervisor.parts.dots) or None

    @property
    def powered(self) -> bool:
        return self._supervisor.powered

    @property
    def boots(self) -> int:
        """How often the interpreter has started. Soft resets count, mpremote's too."""
        return self._supervisor.boots

    @property
    def flash_writes(self) -> int:
        return self._supervisor.flash.writes

    @property
    def access_point(self) -> tuple[str, str] | None:
        return self._supervisor.wifi.access_point

    def power_on(self) -> None:
        self._call(self._supervisor.power_on)

    def power_off(self) -> None:
        self._call(self._supervisor.power_off)

    def reset(self) -> None:
        self._call(lambda: self._supervisor.reset(ResetCause.HARD))

    def soft_reset(self) -> None:
        self._call(lambda: self._supervisor.reset(ResetCause.SOFT))

    def freeze(self) -> None:
        """Hang the interpreter until the next reset, which only an armed watchdog brings unaided."""
        self._call(self._supervisor.freeze)

    def cut_power_at_write(self, n: int | None) -> None:
        """Lose power instead of making the n-th flash change from now (1 is the next). None calls it off."""
        if n is not None and n < 1:
            raise Invalid(f"there is no flash write number {n}; the next one is 1")
        self._call(lambda: self._supervisor.flash.cut_power_at(n))

    def drive(self, pin: int, level: int | None) -> None:
        """Hold an input at 0 or 1 from outside, or let it go with None."""
        self._call(lambda: self._supervisor.signals.drive(pin, level))

    def unplug_screen(self) -> None:
        self._call(lambda: self._supervisor.parts.set_screen_plugged(False))

    def plug_screen(self) -> None:
        self._call(lambda: self._supervisor.parts.set_screen_plugged(True))

    def set_access_point(self, ssid: str | None, password: str = PASSWORD) -> None:
        self._call(lambda: self._supervisor.wifi.set_access_point(None if ssid is None else (ssid, password)))

    def set_host(self, name: str, address: str | None) -> None:
        self._call(lambda: self._supervisor.wifi.set_host(name, address))

    def _call(self, action: Callable[[], T]) -> T:
        if self._thread is None:
            raise Conflict("the emulated board is not running; use it inside its `with` block")
        if threading.current_thread() is self._thread:
            return action()

        async def act() -> T:
            return action()

        return asyncio.run_coroutine_threadsafe(act(), self._loop).result()
