"""Reads the files in which a CLI records a session, at a bounded cost whatever they hold.

Their formats are the CLIs' own and may change. So a file that is missing, cut off, no regular file or not understood
gives None, never an error and never an older answer.
"""

import json
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import islice
from typing import BinaryIO, Generic, NamedTuple, TypeVar

from gateway.agents.translator import MAX_DETAIL_CHARS, Json
from host.base.usage_limits import limit_in, reset_time
from host.desk.sessions.agent_files import FileStatus
from host.desk.sessions.states import State

# Holds the largest request that is held, with the results of the calls beside it.
TAIL_BYTES = 4 * 1024 * 1024
MAX_ENTRIES = 5000
MAX_DOCUMENT_BYTES = 65536
MAX_FILES = 512
# A file that still has these bytes before the place where it ended has only been added to.
OVERLAP_BYTES = 256
UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError)
T = TypeVar("T")


class Version(NamedTuple):
    inode: int
    size: int
    modified_ns: int


def version_of(path: str | None) -> Version | None:
    """Differs after any write. None for anything but a regular file, since opening a pipe or a device may block."""
    try:
        found = os.stat(path or "")
    except (OSError, ValueError):
        return None
    return Version(found.st_ino, found.st_size, found.st_mtime_ns) if stat.S_ISREG(found.st_mode) else None


def seconds(timestamp: str) -> float:
    """Of a time as the CLIs write it, such as 2026-12-29T10:00:00.123Z."""
    return datetime.fromisoformat(timestamp).timestamp()


def failed(message: str, at: float) -> FileStatus:
    """For a failure that a CLI describes in prose."""
    text = message[:MAX_DETAIL_CHARS]
    if limit_in(text):
        return FileStatus(State.LIMITED, at, detail=text, resets_at=reset_time(text, at))
    return FileStatus(State.ERROR, at, detail=text)


def small_text(path: str) -> str | None:
    """All of a small file, which is read again only once it has changed."""
    version = version_of(path)
    with suppress(*UNREADABLE):
        return _text(path, version) if version and version.size <= MAX_DOCUMENT_BYTES else None
    return None


def document(path: str) -> Json | None:
    """A small file that is one JSON object. The result is shared, so leave it as it is."""
    return _parsed(small_text(path))


@lru_cache(maxsize=MAX_FILES)
def _text(path: str, _version: Version) -> str:
    with open_file(path) as file:
        return file.read(MAX_DOCUMENT_BYTES).decode()


@lru_cache(maxsize=MAX_FILES)
def _parsed(text: str | None) -> Json | None:
    with suppress(*UNREADABLE):
        return {**json.loads(text or "")}
    return None


def last_lines(path: str, version: Version) -> list[bytes]:
    """The whole lines of a file's tail, oldest first, for a reader that needs them in order and caches by version."""
    with suppress(OSError), open_file(path) as file:
        start = file.seek(max(0, version.size - TAIL_BYTES))
        return file.read(version.size - start).split(b"\n")[bool(start) : -1][-MAX_ENTRIES:]
    return []


@dataclass(frozen=True)
class _Read(Generic[T]):
    version: Version
    end: int = 0  # of the last whole line
    overlap: bytes = b""
    found: T | None = None


class Newest(Generic[T]):
    """What the newest telling line of a JSON Lines file says. An unchanged file costs a stat; a grown one, its growth.

    Only a line that holds one of the `marks` is parsed. `tell` returns None for an entry that says nothing, and the
    search goes on to older ones. If it raises one of UNREADABLE, or a marked line is no JSON, nothing is known.
    """

    def __init__(self, tell: Callable[[Json], T | None], *marks: str) -> None:
        self._tell, self._marks = tell, [mark.encode() for mark in marks or ("",)]
        self._reads: dict[str, _Read[T]] = {}

    def of(self, path: str | None) -> T | None:
        if not path or not (version := version_of(path)):
            return None
        read = self._reads.pop(path, None)
        if not read or read.version != version:
            try:
                read = self._read(path, version, read)
            except OSError:
                return None
        self._reads[path] = read
        if len(self._reads) > MAX_FILES:
            del self._reads[next(iter(self._reads))]
        return read.found if read.end == version.size else None  # a line that is cut off might say otherwise

    def _read(self, path: str, version: Version, before: _Read[T] | None) -> _Read[T]:
        start, found = max(0, version.size - TAIL_BYTES), None
        is_mid_line = start > 0
        with open_file(path) as file:
            if before and before.end >= start and _has_only_grown(file, before, version):
                start, found, is_mid_line = before.end, before.found, False
            file.seek(start)
            content = file.read(version.size - start)
            whole = content.rfind(b"\n") + 1
            if is_mid_line and not whole:
                return _Read(version)
            overlap = bytes_before(file, start + whole)
        lines = self._marked(content, content.find(b"\n") + 1 if is_mid_line else 0, whole)
        try:
            for line in islice(lines, MAX_ENTRIES):
                if (told := self._tell(json.loads(line))) is not None:
                    return _Read(version, start + whole, overlap, told)
        except UNREADABLE:
            found = None
        return _Read(version, start + whole, overlap, None if next(lines, None) else found)

    def _marked(self, content: bytes, start: int, end: int) -> Iterator[bytes]:
        """Newest first. Searching for the marks spares splitting megabytes into lines."""
        places = dict.fromkeys(self._marks, end)
        while start < end:
            places = {mark: at if at < end - 1 else content.rfind(mark, start, end - 1) for mark, at in places.items()}
            if (at := max(places.values())) < 0:
                return
            end = max(start, content.rfind(b"\n", start, at) + 1)
            if line := content[end : content.index(b"\n", at)].strip():
                yield line


def _has_only_grown(file: BinaryIO, before: _Read[T], version: Version) -> bool:
    is_longer = version.inode == before.version.inode and version.size > before.version.size
    return is_longer and bytes_before(file, before.end) == before.overlap


def bytes_before(file: BinaryIO, end: int) -> bytes:
    return file.read(end - file.seek(max(0, end - OVERLAP_BYTES)))


def open_file(path: str) -> BinaryIO:
    # It may have become a pipe since it was looked at.
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | getattr(os, "O_NONBLOCK", 0)))
