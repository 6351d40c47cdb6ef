"""A stand-in for the ESP32-S3's serial bootloader on a pty, with a flash that needs erasing as a real one does."""

import functools
import hashlib
import operator
import os
import struct
import threading
import tty
import zlib
from contextlib import suppress

FLASH_BYTES = 4 * 1024 * 1024
SECTOR_BYTES = 4096
FLASH_ID = 0x1640EF  # a 4 MiB chip

MEM_BEGIN, MEM_END, MEM_DATA, SYNC, WRITE_REG, READ_REG, SPI_PARAMS, SPI_ATTACH = 5, 6, 7, 8, 9, 10, 11, 13
FLASH_END, BAUD, DEFLATE_BEGIN, DEFLATE_DATA, DEFLATE_END, MD5, SECURITY_INFO, ERASE = 4, 15, 16, 17, 18, 19, 20, 0xD0
SPI_COMMAND, SPI_DATA, WATCHDOG_CONFIG = 0x60002000, 0x60002058, 0x60008098


class Bootloader:
    def __init__(self, chip_id=9):
        self.flash = bytearray(b"\x5a" * FLASH_BYTES)
        self.was_reset = False
        self._chip_id, self._stub_runs, self._registers = chip_id, False, {}

    def __enter__(self):
        self._near, self._far = os.openpty()
        tty.setraw(self._far)
        self.port = os.ttyname(self._far)
        self._thread = threading.Thread(target=self._serve)
        self._thread.start()
        return self

    def __exit__(self, *_):
        os.close(self._far)
        self._thread.join()
        os.close(self._near)

    def _serve(self):
        pending = b""
        with suppress(OSError):  # the far end was closed
            while data := os.read(self._near, 65536):
                *frames, pending = (pending + data).split(b"\xc0")
                for frame in filter(None, frames):
                    self._answer(frame.replace(b"\xdb\xdc", b"\xc0").replace(b"\xdb\xdd", b"\xdb"))

    def _send(self, packet):
        os.write(self._near, b"\xc0" + packet.replace(b"\xdb", b"\xdb\xdd").replace(b"\xc0", b"\xdb\xdc") + b"\xc0")

    def _answer(self, packet):
        _, command, _, checksum = struct.unpack_from("<BBHI", packet)
        body = packet[8:]
        damaged = command in (MEM_DATA, DEFLATE_DATA) and functools.reduce(operator.xor, body[16:], 0xEF) != checksum
        result = None if damaged else self._obey(command, body)
        value, data = result or (0, b"")
        data += (b"\0\0" if result else b"\1\5") + (b"" if self._stub_runs else b"\0\0")
        for _ in range(8 if command == SYNC else 1):
            self._send(struct.pack("<BBHI", 1, command, len(data), value) + data)
        if command == MEM_END:
            self._stub_runs = True
            self._send(b"OHAI")

    def _obey(self, command, body):
        """Return the reply's value and data, or None to refuse."""
        words = struct.unpack_from(f"<{min(len(body) // 4, 4)}I", body)
        if command == SYNC:
            return 0x20120707, b""
        if command == SECURITY_INFO:
            return 0, bytes(12) + struct.pack("<II", self._chip_id, 0)
        if command == READ_REG:
            return self._registers.get(words[0], 0), b""
        if command == MD5 and self._stub_runs:
            return 0, hashlib.md5(self.flash[words[0] : words[0] + words[1]]).digest()
        if command == WRITE_REG:
            self._write_register(*words[:2])
        elif command == ERASE and self._stub_runs:
            self.flash[:] = b"\xff" * FLASH_BYTES
        elif command == DEFLATE_BEGIN and words[3] % SECTOR_BYTES == 0:
            self._position, self._sequence, self._inflater = words[3], 0, zlib.decompressobj()
            size = -(-words[0] // SECTOR_BYTES) * SECTOR_BYTES
            self.flash[self._position : self._position + size] = b"\xff" * size
        elif command == DEFLATE_DATA and words[1] == self._sequence:
            self._sequence += 1
            for byte in self._inflater.decompress(body[16:]):
                self.flash[self._position] &= byte
                self._position += 1
        elif command not in (MEM_BEGIN, MEM_DATA, MEM_END, SPI_PARAMS, SPI_ATTACH, BAUD, DEFLATE_END, FLASH_END):
            return None
        return 0, b""

    def _write_register(self, address, value):
        if address == SPI_COMMAND:
            self._registers[SPI_DATA] = FLASH_ID
        else:
            self._registers[address] = value
        self.was_reset |= address == WATCHDOG_CONFIG and bool(value >> 31)
