"""Copies a program's pipe to a file. A job's runner imports this, so it keeps to the basics."""

import os
from pathlib import Path

from host.base.faults import is_passing


class Capture:
    """Of too much output it keeps the start and the end.

    What the disk has no room for waits in memory, which so holds at most `head_bytes` and `tail_bytes` together. The
    file is always a beginning of what it will be, and the program is never made to wait.
    """

    def __init__(self, path: Path, head_bytes: int, tail_bytes: int) -> None:
        # A fault that will not pass, after which nothing more is written.
        self.error: OSError | None = None
        self._path, self._file = path, path.open("wb", buffering=0)
        self._head_bytes, self._tail_bytes = head_bytes, tail_bytes
        self._total_bytes = 0
        self._unwritten = bytearray()
        self._tail = bytearray()

    def take(self, chunk: bytes) -> None:
        room = max(0, self._head_bytes - self._total_bytes)
        self._total_bytes += len(chunk)
        self._unwritten += chunk[:room]
        self._tail += chunk[room:]
        del self._tail[: -self._tail_bytes]

    def so_far(self) -> bytes:
        """With an end of line where the middle is missing."""
        gap = b"\n" * (self._total_bytes > self._head_bytes + self._tail_bytes)
        return self._path.read_bytes() + self._unwritten + gap + self._tail

    def take_end(self) -> None:
        if left_out := max(0, self._total_bytes - self._head_bytes - self._tail_bytes):
            self._unwritten += f"\n[{left_out} bytes left out]\n".encode()
        self._unwritten += self._tail
        self._tail.clear()

    def write(self, *, sync: bool = False) -> bool:
        """Write what there is room for, and say whether nothing is left to try again."""
        try:
            while self._unwritten and not self.error:
                del self._unwritten[: self._file.write(self._unwritten)]
            if sync and self._total_bytes:
                os.fsync(self._file.fileno())
        except OSError as error:
            if is_passing(error):
                return False
            self.error = error
        return True
