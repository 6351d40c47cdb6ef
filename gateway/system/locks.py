"""Keeps a second process from what only one may do at a time."""

from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock, Timeout

from host.base.errors import Conflict


def lock_or_refuse(path: Path, refusal: str) -> AbstractContextManager[object]:
    try:
        return FileLock(path).acquire(blocking=False)
    except Timeout:
        raise Conflict(refusal) from None
