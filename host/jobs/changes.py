"""Tells whether work changed a folder, by a digest of it from before and after."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from host.base.faults import raise_if_passing
from host.desk.sessions import place
from host.jobs.git import GitFailed, git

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
            hidden = f"{leave_out.relative_to(root)}/" if leave_out.is_relative_to(root) else "/"
            files = (name for name in _unignored(root) if not name.startswith(hidden))
            found = list(islice(files, limit + 1))
        else:
            limit, head = MAX_WALKED_FILES, ""
            found = list(islice(walk(root, is_left_out, raise_if_passing), limit + 1))
        return digest(root, found, head) if len(found) <= limit else None
    except (GitFailed, OSError) as error:
        raise_if_passing(error)
        return None


def walk(root: Path, is_left_out: Callable[[Path], bool], on_error: Callable[[OSError], None]) -> Iterator[str]:
    """The files and folders below the root, by their paths within it."""
    for parent, folders, files in os.walk(root, onerror=on_error):
        folders[:] = [name for name in folders if not is_left_out(Path(parent, name))]
        within = Path(parent).relative_to(root)
        yield from (str(within / name) for name in (*folders, *files) if not is_left_out(Path(parent, name)))


def digest(root: Path, names: Iterable[str], also: str) -> str:
    """Content counts while it is cheap to read, so that writing a file again as it was is no change."""
    total, unread = hashlib.sha256(os.fsencode(also)), MAX_READ_BYTES
    for name in sorted(names):
        with suppress(FileNotFoundError, NotADirectoryError):  # git lists a tracked file that was deleted
            status = os.lstat(file := f"{root}/{name}")  # a Path for each would double the time
            total.update(os.fsencode(f"\0{name}\0{status.st_mode}\0"))
            if stat.S_ISREG(status.st_mode) and status.st_size <= unread and os.access(file, os.R_OK):
                unread -= status.st_size
                with open(file, "rb", buffering=0) as opened:
                    total.update(opened.read())
            elif not stat.S_ISDIR(status.st_mode):
                total.update(f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}".encode())
    return total.hexdigest()


def _unignored(root: Path) -> Iterator[str]:
    """Unlike `git status`, this runs no filter that the settings name, and leaves out nothing that they exclude."""
    names = git(root, "ls-files", "-z", "--cached", "--others", "--exclude-per-directory=.gitignore")
    for name in filter(None, names.split("\0")):
        yield name
        # git lists a submodule, or a repository within this one, by its folder alone.
        if os.path.isdir(f"{root}/{name}") and not (inner := root / name).is_symlink() and place.branch(inner):
            yield from (os.path.join(name, each) for each in _unignored(inner))
