"""Finds a board among the serial ports by its USB id. Nothing here opens a port."""

import os
import time

from serial.tools.list_ports import comports
from serial.tools.list_ports_common import ListPortInfo

from host.base.errors import Conflict, NotFound

BOOTLOADER = (0x303A, 0x1001)
KNOWN_IDS = {
    BOOTLOADER: "ESP32 bootloader",
    (0x303A, 0x0009): "ESP32-S3 bootloader",
    (0x303A, 0x4001): "MicroPython",
    (0x10C4, 0xEA60): "CP210x bridge",
    (0x1A86, 0x55D3): "CH343 bridge",
    (0x1A86, 0x7523): "CH340 bridge",
}
# A board that runs other firmware may use any product id under Espressif's vendor id.
ESPRESSIF = 0x303A

# MicroPython's first boot formats the flash before it brings USB up.
REAPPEAR_LIMIT_S = 20.0
LOOK_EVERY_S = 0.25


def find_board() -> str:
    """Return the port of the only board that is plugged in."""
    boards = _boards()
    if not boards:
        raise NotFound(
            "no ESP32-S3 board is on USB; plug one in with a cable that carries data, or name its port with --port"
        )
    if len(boards) > 1:
        listing = ", ".join(_describe(board) for board in boards)
        raise Conflict(f"{len(boards)} boards are on USB: {listing}; choose one with --port")
    return boards[0].device


def socket_of(port: str) -> str | None:
    """The USB socket behind a port, which outlasts a reset although the port's name and id may not."""
    names = (port, os.path.realpath(port))
    return next((_socket(board) for board in _boards() if board.device in names), None)


def find_again(socket: str, *, running: bool) -> str:
    """Wait for the board in this USB socket to come back. With `running`, give it time to leave its bootloader."""
    deadline = time.monotonic() + REAPPEAR_LIMIT_S
    while True:
        board = next((board for board in _boards() if _socket(board) == socket), None)
        overdue = time.monotonic() >= deadline
        if board and (overdue or not running or (board.vid, board.pid) != BOOTLOADER):
            return board.device
        if overdue:
            raise NotFound("the board did not come back on USB after its reset; unplug it and plug it in again")
        time.sleep(LOOK_EVERY_S)


def _boards() -> list[ListPortInfo]:
    return sorted(port for port in comports() if port.vid == ESPRESSIF or (port.vid, port.pid) in KNOWN_IDS)


def _socket(board: ListPortInfo) -> str | None:
    # What follows the colon is the interface, which differs between the bootloader and MicroPython.
    return board.location.partition(":")[0] if board.location else None


def _describe(board: ListPortInfo) -> str:
    kind = KNOWN_IDS.get((board.vid or 0, board.pid or 0), "other firmware")
    serial = f", serial {board.serial_number}" if board.serial_number else ""
    return f"{board.device} ({kind}{serial})"
