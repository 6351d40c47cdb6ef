"""An emulated board as seen from outside: its cable, power switch, wires and lights."""

import asyncio
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Self, TypeVar

from gateway.nodes.emulator.parts import Colour
from gateway.nodes.emulator.supervisor import BoardOptions, ResetCause, Supervisor
from gateway.nodes.emulator.wifi import PASSWORD
from gateway.system.programs import MICROPYTHON, locate
from host.base.errors import Conflict, Invalid

T = TypeVar("T")

# As a finger does it, and long enough for the firmware to see even on a busy machine.
TAP_MS = 150
RELEASE_MS = 100


class EmulatedBoard(BoardOptions):
    """A context manager: entering powers the board on. Any thread may call it."""

    _thread: threading.Thread | None = None

    def __enter__(self) -> Self:
        program = locate(MICROPYTHON)
        self.flash.mkdir(parents=True, exist_ok=True)
        self._resources = ExitStack()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="emulated board", daemon=True)
        self._thread.start()
        try:
            self._supervisor = self._call(lambda: Supervisor(self._resources, program, self))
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

    def set_button(self, name: str, down: bool) -> None:
        """A node with one button takes any name for it."""
        buttons = self.hardware.buttons
        if name not in buttons and len(buttons) > 1:
            raise Invalid(f"there is no button {name[:20]!r}; use {' or '.join(buttons)}")
        self.drive(buttons.get(name, next(iter(buttons.values()))), 0 if down else None)

    def hold(self, name: str, duration_ms: int = TAP_MS) -> None:
        self.set_button(name, True)
        time.sleep(duration_ms / 1000)
        self.set_button(name, False)
        time.sleep(RELEASE_MS / 1000)

    def set_presence(self, present: bool) -> None:
        if self.hardware.presence is None:
            raise Invalid("this node has no presence sensor; node02 has one")
        self.drive(self.hardware.presence, int(present))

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
