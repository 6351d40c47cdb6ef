"""The emulator's end of the dashboard: it tells the gateway how the board looks, and works its pins on request."""

import secrets
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from gateway.client import Client
from gateway.home import Home
from gateway.nodes.colours import light_of
from gateway.nodes.faces import Touch
from host.errors import AndonError

if TYPE_CHECKING:
    from gateway.nodes.emulated import Controls

RETRY_S = 1.0


class Window:
    """Call `notice` on each change of the board. The node runs on whether or not a gateway is there to be told."""

    def __init__(self, home: Home, node_id: str) -> None:
        self._home, self._path = home, f"/v1/faces/{node_id}"
        self._changed, self._closed = threading.Event(), threading.Event()
        self._controls: Controls | None = None
        self._screen: tuple[str, list[str], str | None] = ("", [], None)
        self._looking = threading.Lock()
        # Counts the connections, since each begins with no picture.
        self._connections = 0

    def open(self, controls: "Controls") -> None:
        self._controls = controls
        self.notice()
        for work in (self._listen, self._tell):
            threading.Thread(target=work, args=(controls,), daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._changed.set()

    def notice(self) -> None:
        if self._controls:
            board = self._controls.board
            with self._looking:
                if not self._screen[0] or board.screen != self._screen[1]:
                    self._screen = (secrets.token_hex(8), board.screen, board.dots)
            self._changed.set()

    def _listen(self, controls: "Controls") -> None:
        while not self._closed.is_set():
            with suppress(AndonError), Client(home=self._home) as gateway:
                for line in gateway.lines("GET", f"{self._path}/touches"):
                    if self._closed.is_set():
                        return
                    if line == "event: ready":
                        self._connections += 1
                        self._changed.set()
                    elif line.startswith("data:"):
                        self._obey(controls, Touch.model_validate_json(line.removeprefix("data:")))
            self._closed.wait(RETRY_S)

    def _obey(self, controls: "Controls", touch: Touch) -> None:
        if touch.control == "presence":
            controls.set_presence(touch.present)
        elif touch.shown == self._screen[0]:  # else the screen changed while the press was on its way
            controls.press(touch.control, touch.hold_ms)
            # A press that waited behind this one was aimed at the same ask, and the next may read alike.
            with self._looking:
                self._screen = (secrets.token_hex(8), *self._screen[1:])
            self._changed.set()

    def _tell(self, controls: "Controls") -> None:
        told = None
        while self._changed.wait() and not self._closed.is_set():
            self._changed.clear()
            news = (self._connections, self._picture(controls))
            if not self._connections or news == told:
                continue
            try:
                with Client(home=self._home) as gateway:
                    gateway.request("PUT", self._path, news[1])
                told = news
            except AndonError:
                self._closed.wait(RETRY_S)
                self._changed.set()

    def _picture(self, controls: "Controls") -> dict[str, Any]:
        hardware = controls.board.hardware
        return dict(zip(("screen_id", "lines", "dots"), self._screen, strict=True)) | {
            "lights": [light_of(pixel) for pixel in controls.board.pixels],
            "controls": [*hardware.buttons, *(["presence"] if hardware.presence is not None else [])],
        }
