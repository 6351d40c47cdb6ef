"""A folder that behaves as a board's littlefs does, with a place to cut the power before each change.

Creating, renaming and removing are atomic. What is written to a file, its truncation included, takes effect all at
once when the file is flushed or closed; a reset before that leaves the old contents, or an empty new file.
"""

import errno
import itertools
import posixpath
import shutil
import stat
from pathlib import Path

from host.base.files import write_whole

BLOCK_BYTES = 4096
# The file system of a 4 MiB board, the smallest that MicroPython supports.
BLOCKS = 512
MAX_NAME_BYTES = 255


class PowerCut(Exception):
    """The power fails just before the change that raised this."""


class Flash:
    def __init__(self, folder: Path, scratch: Path) -> None:
        self.folder = folder
        self.writes = 0
        self._cut_at: int | None = None
        self._scratch = scratch
        self._cwd = "/"
        self._drafts: dict[Path, Path] = {}
        self._numbers = itertools.count()

    def mount(self, _readonly: bool, _format: bool) -> None:
        self._cwd = "/"

    def getcwd(self) -> str:
        return self._cwd

    def chdir(self, path: str) -> None:
        if not self._inside(path).is_dir():
            raise OSError(errno.ENOENT, path)
        self._cwd = self._absolute(path)

    def stat(self, path: str) -> list[int]:
        found = self._inside(path).stat()
        size = found.st_size if stat.S_ISREG(found.st_mode) else 0
        return [stat.S_IFMT(found.st_mode), 0, 0, 0, 0, 0, size, 0, 0, 0]

    def ilistdir(self, path: str) -> list[tuple[str, int, int, int]]:
        entries = {entry.name: self.stat(posixpath.join(path, entry.name)) for entry in self._inside(path).iterdir()}
        return [(name, found[0], 0, found[6]) for name, found in sorted(entries.items())]

    def locate(self, path: str) -> str:
        """Return the name under which the interpreter may read a file."""
        target = self._inside(path)
        if target.is_dir():
            raise OSError(errno.EISDIR, path)
        return str(target)

    def open(self, path: str, mode: str) -> str:
        """Return the name of a draft outside the flash, for the interpreter to write to."""
        self.count_write()
        target = Path(self.locate(path))
        if "r" not in mode and ("x" in mode or not target.exists()):
            target.touch(exist_ok=False)
        draft = self._scratch / f"draft-{next(self._numbers)}"
        shutil.copyfile(target, draft)
        self._drafts[draft] = target
        return str(draft)

    def commit(self, name: str, closing: bool) -> None:
        self.count_write()
        draft = Path(name)
        if (target := self._drafts.get(draft)) is None:
            raise OSError(errno.EINVAL, name)
        try:
            if target.is_file():  # else it was removed while open
                if _blocks(draft) > self._free_blocks():
                    raise OSError(errno.ENOSPC, name)
                # Someone who watches the folder never sees half a file either.
                write_whole(target, draft.read_bytes(), synced=False)
        finally:
            if closing:
                del self._drafts[draft]
                draft.unlink()

    def mkdir(self, path: str) -> None:
        self.count_write()
        self._inside(path).mkdir()

    def remove(self, path: str) -> None:
        self.count_write()
        target = self._inside(path)
        if target == self.folder:
            raise OSError(errno.EINVAL, path)
        if target.is_dir():
            target.rmdir()
        else:
            target.unlink()

    def rename(self, old: str, new: str) -> None:
        self.count_write()
        self._inside(old).replace(self._inside(new))

    def statvfs(self, _path: str) -> list[int]:
        free = self._free_blocks()
        return [BLOCK_BYTES, BLOCK_BYTES, BLOCKS, free, free, 0, 0, 0, 0, MAX_NAME_BYTES]

    def cut_power_at(self, writes_from_now: int | None) -> None:
        self._cut_at = None if writes_from_now is None else self.writes + writes_from_now

    def count_write(self) -> None:
        self.writes += 1
        if self.writes == self._cut_at:
            self._cut_at = None
            raise PowerCut

    def forget_open_files(self) -> None:
        while self._drafts:
            self._drafts.popitem()[0].unlink()

    def _free_blocks(self) -> int:
        return max(0, BLOCKS - 2 - sum(map(_blocks, self.folder.rglob("*"))))

    def _absolute(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self._cwd, path))

    def _inside(self, path: str) -> Path:
        target = (self.folder / self._absolute(path).lstrip("/")).resolve()
        if not target.is_relative_to(self.folder):
            raise OSError(errno.ENOENT, path)
        return target


def _blocks(path: Path) -> int:
    return 2 if path.is_dir() else -(-path.stat().st_size // BLOCK_BYTES)
