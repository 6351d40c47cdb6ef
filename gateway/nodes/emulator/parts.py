"""What is wired to the chip's outputs: pixels or an LED, a buzzer and a screen."""

import asyncio
import errno
from collections.abc import Callable

from gateway.nodes.boards.hardware import Hardware
from gateway.nodes.emulator import screen_text, ssd1306

Colour = tuple[int, int, int]

DARK = (0, 0, 0)
FULL_DUTY = 65535
MAX_PWM_HZ = 40_000_000
# A picture arrives page by page, so it is read once the bus has been quiet for a moment, or has been busy too long.
SCREEN_QUIET_S = 0.02
SCREEN_PATIENCE_S = 0.5


class Outputs:
    """`pixels`, `buzzer_hz`, `screen` and `dots` are replaced whole, never changed, so any thread may read them."""

    def __init__(self, hardware: Hardware, on_change: Callable[[], object]) -> None:
        self._hardware, self._on_change = hardware, on_change
        self.pixels: tuple[Colour, ...] = (DARK,) * (hardware.pixels.count if hardware.pixels else 1)
        self.buzzer_hz = 0
        self.screen: tuple[str, ...] = ("",) * screen_text.ROWS if hardware.screen else ()
        self.dots: tuple[int, ...] = (0,) * ssd1306.HEIGHT if hardware.screen else ()
        self._display = ssd1306.Ssd1306() if hardware.screen else None
        self._reading: asyncio.TimerHandle | None = None
        self._read_by = 0.0
        if hardware.screen:
            screen_text.font()  # now, rather than as a pause in the first picture

    def release_pins(self) -> None:
        """The chip has reset. Pixels and the screen hold what they show by themselves."""
        self._show("buzzer_hz", 0)
        if self._hardware.led:
            self._show("pixels", (DARK,))

    def lose_power(self) -> None:
        self.release_pins()
        self._show("pixels", (DARK,) * len(self.pixels))
        if self._display:
            self._display = ssd1306.Ssd1306()
            self._read_screen()

    def set_screen_plugged(self, plugged: bool) -> None:
        if self._hardware.screen and plugged != (self._display is not None):
            self._display = ssd1306.Ssd1306() if plugged else None
            self._read_screen()

    def write_pixels(self, pin: int, wire_hex: str) -> None:
        if self._hardware.pixels and pin == self._hardware.pixels.pin:
            wire = bytes.fromhex(wire_hex)
            sent = tuple(zip(wire[1::3], wire[0::3], wire[2::3], strict=False))[: len(self.pixels)]
            self._show("pixels", sent + self.pixels[len(sent) :])

    def set_pwm(self, pin: int, hz: int, duty: int) -> None:
        if not (isinstance(hz, int) and isinstance(duty, int)):
            raise TypeError("can't convert to int")
        if not 1 <= hz <= MAX_PWM_HZ:
            raise ValueError("frequency must be from 1Hz to 40MHz")
        if not 0 <= duty <= FULL_DUTY + 1:
            raise ValueError("duty_u16 must be from 0 to 65536")
        self.set_output(pin, hz, min(duty, FULL_DUTY))

    def set_output(self, pin: int, hz: int, duty: int) -> None:
        if pin == self._hardware.buzzer:
            self._show("buzzer_hz", hz if 0 < duty < FULL_DUTY else 0)
        if (led := self._hardware.led) and pin == led.pin:
            level = round((FULL_DUTY - duty if led.active_low else duty) * 255 / FULL_DUTY)
            self._show("pixels", ((level, level, level),))

    def scan_i2c(self, wires: list[int]) -> list[int]:
        screen = self._hardware.screen
        return [ssd1306.ADDRESS] if screen and self._display and wires == [screen.sda, screen.scl] else []

    def write_i2c(self, wires: list[int], address: int, transfer_hex: str) -> None:
        if self._display is None or address not in self.scan_i2c(wires):
            raise OSError(errno.ENODEV, "no device")
        self._display.write(bytes.fromhex(transfer_hex))
        loop = asyncio.get_running_loop()
        if self._reading:
            self._reading.cancel()
        else:
            self._read_by = loop.time() + SCREEN_PATIENCE_S
        self._reading = loop.call_at(min(loop.time() + SCREEN_QUIET_S, self._read_by), self._read_screen)

    def _read_screen(self) -> None:
        if self._reading:
            self._reading.cancel()
        self._reading = None
        picture = self._display.picture() if self._display else [0] * ssd1306.HEIGHT
        self.dots = tuple(picture)
        self._show("screen", tuple(screen_text.read_text(picture)))

    def _show(self, output: str, value: object) -> None:
        if getattr(self, output) != value:
            setattr(self, output, value)
            self._on_change()
