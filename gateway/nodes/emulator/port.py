"""The board's USB serial port: a pty that keeps its name through every reset."""

import asyncio
import fcntl
import os
import struct
import termios
import tty
from collections.abc import Callable
from contextlib import suppress

MAX_BACKLOG_BYTES = 1024 * 1024
# A reader that takes nothing for this long is taken to be absent.
STALL_LIMIT_S = 2.0


class SerialPort:
    def __init__(self, on_input: Callable[[bytes], None]) -> None:
        self._loop = asyncio.get_running_loop()
        # Holding the far end open spares us a hang-up each time a client leaves.
        self._near, self._far = os.openpty()
        tty.setraw(self._far)
        os.set_blocking(self._near, False)
        # In packet mode each read starts with a status byte, which tells when a client discards its input.
        fcntl.ioctl(self._near, termios.TIOCPKT, struct.pack("i", 1))
        self.path = os.ttyname(self._far)
        self._on_input = on_input
        self._backlog = bytearray()
        self._stall: asyncio.TimerHandle | None = None
        self._loop.add_reader(self._near, self._read)

    def write(self, data: bytes) -> None:
        self._backlog += data[: MAX_BACKLOG_BYTES - len(self._backlog)]
        self._send()

    def close(self) -> None:
        self._drop_backlog()
        self._loop.remove_reader(self._near)
        os.close(self._near)
        os.close(self._far)

    def _read(self) -> None:
        with suppress(BlockingIOError):
            packet = os.read(self._near, 4096)
            if packet[0] == termios.TIOCPKT_DATA:
                self._on_input(packet[1:])
            elif packet[0] & termios.TIOCPKT_FLUSHREAD:  # as pyserial does on opening
                self._drop_backlog()

    def _send(self) -> None:
        with suppress(BlockingIOError):
            del self._backlog[: os.write(self._near, self._backlog)]
            self._stop_waiting()
        if self._backlog and self._stall is None:
            self._stall = self._loop.call_later(STALL_LIMIT_S, self._drop_backlog)
            self._loop.add_writer(self._near, self._send)

    def _stop_waiting(self) -> None:
        if self._stall is not None:
            self._stall.cancel()
            self._stall = None
            self._loop.remove_writer(self._near)

    def _drop_backlog(self) -> None:
        self._backlog.clear()
        self._stop_waiting()
