"""Writes that outlast a kill or a power cut. A job's runner imports this, so it keeps to the standard library."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

PRIVATE = 0o600
USUAL = 0o666  # less the umask


def sync(path: Path) -> None:
    """Put a file's content on disk, or a folder's names."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def drafted(
    path: Path, *, mode: int = PRIVATE, synced: bool = True, publish: Callable[[Path, Path], object] = os.replace
) -> Iterator[Path]:
    """Yields an empty file to fill, which takes the place of `path`, or of a link there, unless the block raises.

    A reader finds the old file or the new one, and never a part of either. With `os.link` to publish it, a file that
    is there already stays, and FileExistsError is raised.
    """
    draft = path.with_name(f".andon-{os.urandom(6).hex()}.part")
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    try:
        # Windows syncs only a file that is open for writing, and renames only one that is closed.
        with open(descriptor, "wb"):
            yield draft
            if synced:
                os.fsync(descriptor)
        publish(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: str | bytes, *, mode: int = USUAL, synced: bool = True) -> None:
    with drafted(path, mode=mode, synced=synced) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def write_private(path: Path, content: str | bytes) -> None:
    write_whole(path, content, mode=PRIVATE)
