"""Draws emulated nodes live in the terminal, and lets single keys work their buttons."""

import os
import select
import sys
import termios
import threading
import tty
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from rich.console import Group, RenderableType
from rich.live import Live
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from firmware.lib import palette, wire
from gateway.nodes.colours import light_of
from gateway.nodes.emulator.board import EmulatedBoard

FRAME_S = 0.05
HOLD_MS = wire.L4_HOLD_MS + 200
PANEL_WIDTH, PANEL_HEIGHT = 20, 11
LEGEND = ("working", "waiting", "done", "error")
# A terminal cell is far dimmer than an LED at the same value, so a lit pixel is drawn at least this bright.
FLOOR, GAIN = 120, 1.8


def show_live(
    nodes: Mapping[str, EmulatedBoard],
    story: Callable[[], list[str]] = list,
    going_on: Callable[[], bool] = lambda: True,
    open_dashboard: Callable[[], None] | None = None,
) -> None:
    """Return when the person quits, or `going_on` turns false."""
    keys = _Keys(list(nodes.values()), open_dashboard)
    with _single_keys() as terminal, Live(auto_refresh=False) as live, suppress(KeyboardInterrupt):
        while going_on():
            desk = Table.grid(padding=(0, 2))
            desk.add_row(*(_panel(name, board) for name, board in nodes.items()), keys.legend())
            *past, latest = story() or [""]
            live.update(Group(desk, "", *(Text(line, "dim") for line in past), Text(latest, "bold")), refresh=True)
            if select.select([terminal], [], [], FRAME_S)[0]:
                if (key := os.read(terminal, 1)) in (b"q", b"\x04", b""):
                    return
                keys.press(key)


class _Keys:
    def __init__(self, nodes: list[EmulatedBoard], open_dashboard: Callable[[], None] | None) -> None:
        self._open_dashboard = open_dashboard
        self._console, self._sentry = nodes[0], nodes[-1]
        self._present = False
        self._finger = threading.Thread()

    def legend(self) -> RenderableType:
        rows = [("a", "approve"), ("A", "hold approve for 2 s"), ("d", "deny")]
        if "approve" not in self._console.hardware.buttons:
            rows = []
        if "main" in self._sentry.hardware.buttons:
            rows += [("b", "tap the single button"), ("B", "hold it")]
        if self._sentry.hardware.presence is not None:
            rows.append(("p", "leave the desk" if self._present else "come to the desk"))
        if self._open_dashboard:
            rows.append(("o", "open the dashboard"))
        lines = [Text.assemble((key, "bold"), "  ", action) for key, action in (*rows, ("q", "quit"))]
        lights = [Text.assemble(_dot(palette.LIGHTS[name][0]), f"{name:9}") for name in LEGEND]
        return Group("", *lines, "", lights[0] + lights[1], lights[2] + lights[3])

    def press(self, key: bytes) -> None:
        if key == b"o" and self._open_dashboard:
            self._open_dashboard()
        if key == b"p" and self._sentry.hardware.presence is not None:
            self._present = not self._present
            self._sentry.set_presence(self._present)
        node = self._sentry if key in b"bB" else self._console
        button = {b"a": "approve", b"d": "deny", b"b": "main"}.get(key.lower())
        buttons = node.hardware.buttons
        if button and (button in buttons or len(buttons) == 1) and not self._finger.is_alive():
            arguments = (button, HOLD_MS) if key.isupper() else (button,)
            self._finger = threading.Thread(target=node.hold, args=arguments, daemon=True)
            self._finger.start()


def _panel(name: str, board: EmulatedBoard) -> RenderableType:
    lights = Text.assemble(*map(_dot, board.pixels))
    rest = board.screen or [light_of(board.pixels[0]) if board.pixels else "", "beep" if board.buzzer_hz else ""]
    lines = (Text(line, "cyan", no_wrap=True) for line in rest)
    height = PANEL_HEIGHT + (len(board.pixels) - 1) // 8 if board.hardware.screen else None
    return Panel(Group(lights, *lines), title=name, subtitle="emulated", width=PANEL_WIDTH, height=height)


def _dot(pixel: Sequence[int]) -> Text:
    if not (peak := max(pixel)):
        return Text("· ", "dim")
    scale = min(255, FLOOR + peak * GAIN) / peak
    return Text("● ", f"rgb({','.join(str(round(channel * scale)) for channel in pixel)})")


@contextmanager
def _single_keys() -> Iterator[int]:
    terminal = sys.stdin.fileno()
    before = termios.tcgetattr(terminal)
    tty.setcbreak(terminal)
    try:
        yield terminal
    finally:
        termios.tcsetattr(terminal, termios.TCSAFLUSH, before)
