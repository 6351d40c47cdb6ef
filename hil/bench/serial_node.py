"""A board on a serial port, worked through the firmware's USB test channel."""

import json
import time
from collections.abc import Sequence
from typing import Any

import serial

from hil.bench.node import BenchNode, Log
from hil.bench.waiting import until

MARK = "@bench "
REPLY_TIMEOUT_S = 3


class SerialNode(BenchNode):
    capabilities = frozenset(("lights", "screen", "press", "presence", "reset", "soft_reset", "timing"))

    def __init__(self, port: str, log: Log) -> None:
        self._port, self._log = port, log
        self._serial: serial.Serial | None = None
        self._commands = 0

    def close(self) -> None:
        if self._serial:
            self._serial.close()
            self._serial = None

    def cable(self) -> str:
        self.close()
        return self._port

    def reset(self) -> None:
        self._restart("reset")

    def soft_reset(self) -> None:
        self._restart("soft-reset")

    def look(self) -> tuple[Sequence[Sequence[int]], list[str]]:
        reply = self._exchange("look")
        return (reply["pixels"], reply["screen"]) if reply else ([], [])

    def set_button(self, name: str, down: bool) -> None:
        self._insist(f"{'close' if down else 'open'} {name}")

    def set_presence(self, present: bool) -> None:
        self.set_button("presence", present)

    def _insist(self, command: str) -> None:
        until(lambda: self._exchange(command), f"the board on {self._port} to take {command!r}")

    def _restart(self, command: str) -> None:
        """Sent once, because the reply can be lost with the USB port."""
        self._insist("look")
        self._exchange(command)

    def _exchange(self, command: str) -> dict[str, Any] | None:
        """None while the board is restarting, when a native USB port also vanishes for a moment."""
        self._commands += 1
        deadline = time.monotonic() + REPLY_TIMEOUT_S
        try:
            self._serial = self._serial or serial.Serial(self._port, 115200, timeout=REPLY_TIMEOUT_S, write_timeout=1)
            self._serial.write(f"\n{self._commands} {command}\n".encode())
            while time.monotonic() < deadline:
                line = self._serial.readline().decode(errors="replace")
                if not line.startswith(MARK):
                    self._log(line)
                elif (reply := json.loads(line.removeprefix(MARK)))["number"] == self._commands:
                    return dict(reply)
        except (OSError, ValueError):
            self.close()
        return None
