"""A small file system of its own, which can really be filled."""

import errno
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Self

from host.base.errors import Unavailable

MAX_FILES = 50_000


class SmallDisk:
    """A tmpfs on `folder`. Mounting it takes Linux, and root or a user namespace."""

    def __init__(self, folder: Path, megabytes: int = 64, files: int = MAX_FILES) -> None:
        self.folder, self._megabytes, self._files = folder, megabytes, files
        self._ballast = folder / ".ballast"

    def __enter__(self) -> Self:
        self.folder.mkdir(parents=True, exist_ok=True)
        options = f"size={self._megabytes}m,nr_inodes={self._files},mode=700"
        mount = subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", self.folder], capture_output=True)
        if mount.returncode:
            cause = mount.stderr.decode(errors="replace").strip()
            raise Unavailable(f"cannot mount a tmpfs ({cause}); run this under `unshare --map-root-user --mount`")
        return self

    def __exit__(self, *_: object) -> None:
        subprocess.run(["umount", "--lazy", self.folder], check=True)

    def fill(self, *, names_too: bool = False) -> None:
        """Take all the room that there is now. A full tmpfs still makes folders and empty files, unless `names_too`."""
        self._ballast.mkdir(exist_ok=True)
        with _until_full(), (self._ballast / "blocks").open("ab", buffering=0) as blocks:
            while True:
                blocks.write(bytes(1024 * 1024))
        if names_too:
            with _until_full():
                for number in count():
                    (self._ballast / str(number)).touch()

    @contextmanager
    def full(self, *, names_too: bool = False) -> Iterator[None]:
        self.fill(names_too=names_too)
        try:
            yield
        finally:
            shutil.rmtree(self._ballast)


@contextmanager
def _until_full() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
