"""Keeps the reply to a poll on disk from its arrival until its messages are in state.db.

iLink has no acknowledgement: a message counts as delivered once it is written into a poll's reply, and an old cursor
does not bring it back. The commit may wait for a busy database, so the bytes go to a file first, unread. The file is
empty while a poll is open, and gone after an orderly stop, so an empty one at the start tells of a kill.
"""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class SpooledPoll:
    login: str  # a digest of the token that it was fetched with
    bot: str
    content: bytes


@dataclass(frozen=True)
class PollSpool:
    path: Path

    def keep(self, reply: SpooledPoll) -> None:
        self._write(f"{reply.login} {reply.bot}\n".encode() + reply.content)

    def clear(self) -> None:
        self._write(b"")

    def left_behind(self) -> tuple[SpooledPoll, float] | None:
        """What the last run left, and when it wrote that."""
        try:
            heading, _, content = self.path.read_bytes().partition(b"\n")
            written_at = self.path.stat().st_mtime
        except OSError:
            return None
        login, _, bot = heading.decode(errors="replace").partition(" ")
        return SpooledPoll(login, bot, content), written_at

    def close(self) -> None:
        with suppress(OSError):
            if not self.path.stat().st_size:
                self.path.unlink()

    def _write(self, data: bytes) -> None:
        """No draft and no fsync, which would only widen the gap: what is written outlives the process at once.

        On a full disk the batch is still in memory, and must go on its way.
        """
        with suppress(OSError), open(self.path, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(data)
