"""The interface of a node in a scenario, which is the same for an emulated and a real one."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Literal, NoReturn

from firmware.lib import wire
from gateway.nodes.colours import light_of
from hil.bench.waiting import PATIENCE_S, until

Capability = Literal[
    "lights",
    "screen",
    "press",
    "presence",
    "reset",
    "soft_reset",
    "timing",  # presses and looks that are exact to a fraction of a second
    "buzzer",
    "power",
    "freeze",
    "unplug_screen",
    "access_point",
    "names",
    "ticks",
]

TAP_MS = 200
READING_S = wire.READING_MS / 1000 + 0.2


class BenchNode(ABC):
    """A back end overrides what it lists in `capabilities`."""

    capabilities: frozenset[Capability]

    @abstractmethod
    def cable(self) -> str:
        """The serial port, free for another program."""

    @abstractmethod
    def reset(self) -> None: ...

    @abstractmethod
    def set_presence(self, present: bool) -> None: ...

    def look(self) -> tuple[Sequence[Sequence[int]], list[str]]:
        """The pixels and the screen's lines."""
        _lacks("timing")

    def set_button(self, name: str, down: bool) -> None:
        _lacks("timing")

    def soft_reset(self) -> None:
        _lacks("soft_reset")

    def press(self, name: str, duration_ms: int = TAP_MS) -> None:
        self.set_button(name, True)
        time.sleep(duration_ms / 1000)
        self.set_button(name, False)
        time.sleep(TAP_MS / 2000)

    def expect_light(self, pixel: int, light: str, timeout_s: float = PATIENCE_S) -> None:
        def shows() -> bool:
            return [light_of(colour) for colour in self.look()[0][pixel : pixel + 1]] == [light]

        until(shows, f"pixel {pixel} to show {light}", timeout_s, seen=self.look)

    def expect_text(self, text: str, timeout_s: float = PATIENCE_S) -> None:
        until(
            lambda: any(text in line for line in self.look()[1]), f"{text!r} on the screen", timeout_s, seen=self.look
        )

    def expect_no_text(self, text: str, timeout_s: float = PATIENCE_S) -> None:
        until(lambda: all(text not in line for line in self.look()[1]), f"{text!r} to go", timeout_s, seen=self.look)

    def read(self, text: str | None = None) -> None:
        """Take the time over a page that the press rules demand of a person. With no screen, over the amber light."""
        if text:
            self.expect_text(text)
        else:
            self.expect_light(0, "waiting")
        time.sleep(READING_S)

    def expect_refusal(self, name: str, duration_ms: int = TAP_MS) -> None:
        """Press, and see the flash. It is brief, so a press whose flash was missed is made again."""

        def flashes() -> bool:
            self.press(name, duration_ms)
            try:
                self.expect_light(0, "refused", timeout_s=4)
            except TimeoutError:
                return False
            return True

        until(flashes, f"a flash that refuses {name}")


Log = Callable[[str], object]


def _lacks(capability: Capability) -> NoReturn:
    raise NotImplementedError(f"this scenario uses {capability} without asking the bench for it")
