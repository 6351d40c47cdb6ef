"""What a kernel and its child processes print, kept within a limit however much there is."""

import asyncio
import os

CHUNK_BYTES = 65536
# More than a pipe holds, so that all that was printed before a reply is read, and yet a flood cannot hold the loop.
CHUNKS_TO_DRAIN = 17


class KernelOutput:
    """Keeps both ends: the start says what began, and the end how it went."""

    def __init__(self, pipe: int, max_bytes: int) -> None:
        self._pipe, self._half = pipe, max_bytes // 2
        self._kept, self._dropped = bytearray(), 0
        self._open = True
        os.set_blocking(pipe, False)
        asyncio.get_running_loop().add_reader(pipe, self._read)

    def take(self) -> tuple[str, bool]:
        """All since the last time, and whether its middle was left out."""
        self._drain()
        kept, dropped = self._kept, self._dropped
        self._kept, self._dropped = bytearray(), 0
        if not dropped:
            return kept.decode(errors="replace"), False
        start, end = (part.decode(errors="ignore") for part in (kept[: self._half], kept[self._half :]))
        return f"{start}\n[{dropped} bytes left out]\n{end}", True

    def close(self) -> None:
        self._drain()
        self._release()

    def _drain(self) -> None:
        for _ in range(CHUNKS_TO_DRAIN):
            if not (self._open and self._read()):
                return

    def _read(self) -> bool:
        try:
            chunk = os.read(self._pipe, CHUNK_BYTES)
        except BlockingIOError:
            return False
        if not chunk:
            self._release()
        self._kept += chunk
        if (surplus := len(self._kept) - 2 * self._half) > 0:
            del self._kept[self._half : self._half + surplus]
            self._dropped += surplus
        return bool(chunk)

    def _release(self) -> None:
        if self._open:
            self._open = False
            asyncio.get_running_loop().remove_reader(self._pipe)
            os.close(self._pipe)
