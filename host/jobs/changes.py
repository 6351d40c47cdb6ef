"""Tells whether work changed a folder, by a digest of it from before and after."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from host.faults import is_passing
from host.jobs.git import GitFailed, git
from host.sessions import place

MAX_TRACKED_FILES = 50_000
MAX_WALKED_FILES = 5000
MAX_READ_BYTES = 8 * 1024 * 1024


def fingerprint(folder: str, leave_out: Path) -> str | None:
    """None if that cannot be told. In a repository, what its own .gitignore files name does not count."""
    # A job's own folder lies in what is left out, and so belongs to no repository around that.
    root = Path(folder) if Path(folder).is_relative_to(leave_out) else place.project_root(folder)

    def is_left_out(path: Path) -> bool:
        # In a home folder, programs write to their own dot files all the time, the agent included.
        return path == leave_out or (path.parent == Path.home() and path.name.startswith("."))

    try:
        if place.branch(root):
            limit, head = MAX_TRACKED_FILES, git(root, "rev-parse", "--revs-only", "HEAD")
            files = (file for file in _unignored(root) if leave_out in root.parents or leave_out not in file.parents)
            found = list(islice(files, limit + 1))
        else:
            limit, head = MAX_WALKED_FILES, ""
            found = list(islice(walk(root, is_left_out, _raise_if_passing), limit + 1))
        return digest(root, found, head) if len(found) <= limit else None
    except (GitFailed, OSError) as error:
        _raise_if_passing(error)
        return None


def walk(root: Path, is_left_out: Callable[[Path], bool], on_error: Callable[[OSError], None]) -> Iterator[Path]:
    for parent, folders, files in os.walk(root, onerror=on_error):
        folders[:] = [name for name in folders if not is_left_out(Path(parent, name))]
        yield from (path for name in (*folders, *files) if not is_left_out(path := Path(parent, name)))


def digest(root: Path, files: Iterable[Path], also: str) -> str:
    """Content counts while it is cheap to read, so that writing a file again as it was is no change."""
    total, unread = hashlib.sha256(os.fsencode(also)), MAX_READ_BYTES
    for file in sorted(files):
        with suppress(FileNotFoundError, NotADirectoryError):  # git lists a tracked file that was deleted
            status = file.lstat()
            total.update(os.fsencode(f"\0{file.relative_to(root)}\0{status.st_mode}\0"))
            if stat.S_ISREG(status.st_mode) and status.st_size <= unread and os.access(file, os.R_OK):
                unread -= status.st_size
                total.update(file.read_bytes())
            elif not stat.S_ISDIR(status.st_mode):
                total.update(f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}".encode())
    return total.hexdigest()


def _unignored(root: Path) -> Iterator[Path]:
    """Unlike `git status`, this runs no filter that the settings name, and leaves out nothing that they exclude."""
    names = git(root, "ls-files", "-z", "--cached", "--others", "--exclude-per-directory=.gitignore")
    for name in filter(None, names.split("\0")):
        yield (path := root / name)
        # git lists a submodule, or a repository within this one, by its folder alone.
        if path.is_dir() and not path.is_symlink() and place.branch(path):
            yield from _unignored(path)


def _raise_if_passing(error: Exception) -> None:
    if is_passing(error):
        raise error
