"""Sends an emulated board's lights and screen to the dashboard, and applies the presses that come back."""

import secrets
import threading
from contextlib import suppress
from typing import Any

from gateway.client import Client
from gateway.home import Home
from gateway.nodes.colours import light_of
from gateway.nodes.emulator.board import TAP_MS, EmulatedBoard
from gateway.nodes.previews import Touch
from host.base.errors import AndonError

RETRY_S = 1.0


class DashboardPreview:
    """Works until it is closed. The node runs on whether or not a gateway is there to be told."""

    def __init__(self, home: Home, node_id: str, board: EmulatedBoard) -> None:
        self._home, self._node_id, self._board = home, node_id, board
        self._changed, self._closed = threading.Event(), threading.Event()
        self._screen: tuple[str, list[str], str | None] = ("", [], None)
        self._looking = threading.Lock()
        # Counts the connections, since each begins with no picture.
        self._connections = 0
        board.watchers.append(self._notice)
        self._notice()
        for work in (self._listen, self._tell):
            threading.Thread(target=work, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._changed.set()

    def _notice(self) -> None:
        with self._looking:
            if not self._screen[0] or self._board.screen != self._screen[1]:
                self._screen = (secrets.token_hex(8), self._board.screen, self._board.dots)
        self._changed.set()

    def _listen(self) -> None:
        while not self._closed.is_set():
            with suppress(AndonError), Client(home=self._home) as gateway:
                for line in gateway.touches(self._node_id):
                    if self._closed.is_set():
                        return
                    if line == "event: ready":
                        self._connections += 1
                        self._changed.set()
                    elif line.startswith("data:"):
                        self._obey(Touch.model_validate_json(line.removeprefix("data:")))
            self._closed.wait(RETRY_S)

    def _obey(self, touch: Touch) -> None:
        if touch.control == "presence":
            self._board.set_presence(touch.present)
        elif touch.shown == self._screen[0]:  # else the screen changed while the press was on its way
            self._board.hold(touch.control, max(touch.hold_ms, TAP_MS))  # the firmware would miss a briefer one
            # A press that waited behind this one was aimed at the same ask, and the next may read alike.
            with self._looking:
                self._screen = (secrets.token_hex(8), *self._screen[1:])
            self._changed.set()

    def _tell(self) -> None:
        told = None
        while self._changed.wait() and not self._closed.is_set():
            self._changed.clear()
            news = (self._connections, self._picture())
            if not self._connections or news == told:
                continue
            try:
                with Client(home=self._home) as gateway:
                    gateway.show_picture(self._node_id, news[1])
                told = news
            except AndonError:
                self._closed.wait(RETRY_S)
                self._changed.set()

    def _picture(self) -> dict[str, Any]:
        hardware = self._board.hardware
        return dict(zip(("screen_id", "lines", "dots"), self._screen, strict=True)) | {
            "lights": [light_of(pixel) for pixel in self._board.pixels],
            "controls": [*hardware.buttons, *(["presence"] if hardware.presence is not None else [])],
        }
