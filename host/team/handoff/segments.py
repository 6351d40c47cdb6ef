"""Attachments in the operating system's shared memory.

A segment is a file in /dev/shm, which is what `shm_open` makes on Linux. `multiprocessing.shared_memory` does not fit:
before Python 3.13 a reader's exit deletes the segment, and no segment can outlive the command that made it.

Three things free a segment: its receiver, once it has taken it; its cleaner, when the sender dies or time is up; and,
if the cleaner was killed too, the next `sweep`, which finds it unlocked.
"""

import fcntl
import hashlib
import mmap
import os
import re
import secrets
import stat
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from host.base.errors import Unavailable
from host.team.handoff import cleanup
from host.team.handoff.envelope import FLOAT32_BYTES, MAX_DIMENSIONS, MAX_SEGMENT_BYTES, Descriptor, Refusal

FOLDER = Path("/dev/shm" if os.path.isdir("/dev/shm") else tempfile.gettempdir())
NAME = re.compile(r"andon-(?P<scope>[0-9a-f]{12})-[0-9a-f]{12}")
DEFAULT_TTL_S = 600.0
# A segment is locked before it is filled, so an empty one may be in the making.
MAKING_S = 60
_OPEN_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK

Vectors = NDArray[np.float32]
Bulk = bytes | memoryview | Vectors


def scope_of(team_db: str | Path, team: str, sender: str, recipient: str) -> str:
    """Part of a segment's name, so that a descriptor is good for one sender and one recipient in one home."""
    parts = (os.path.realpath(team_db), team, sender, recipient)
    return hashlib.sha256(os.fsencode("\n".join(parts))).hexdigest()[:12]


class Segment:
    """The sender's end. It lasts until it is taken or freed, `ttl_s` at most; a `tied` one dies with this process."""

    def __init__(self, scope: str, bulk: Bulk, *, ttl_s: float = DEFAULT_TTL_S, tied: bool = True) -> None:
        content = _as_array(bulk)
        self.path = FOLDER / f"andon-{scope}-{secrets.token_hex(6)}"
        self.descriptor = Descriptor(
            segment=self.path.name,
            dtype="bytes" if content.dtype == np.uint8 else "f32le",
            shape=content.shape,
            sha256=hashlib.sha256(content.data).hexdigest(),
        )
        self._cleaner: subprocess.Popen[bytes] | None = None
        try:
            with open(os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o400), "wb") as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                self._cleaner = _start_cleaner(self.path, file.fileno(), ttl_s, tied)
                file.write(content.data)  # a full disk fails a write, whereas through a mapping it is SIGBUS
        except OSError as error:
            self.free()
            raise Unavailable(
                f"cannot put {content.nbytes:,} bytes in {FOLDER} ({error.strerror}); "
                "make room or allow writing there, or name a file in the parameters instead"
            ) from error

    @property
    def is_kept(self) -> bool:
        return self._cleaner is not None and self._cleaner.poll() is None

    def free(self) -> None:
        with suppress(OSError):
            self.path.unlink()
        if self._cleaner:
            with self._cleaner:
                self._cleaner.kill()


def _as_array(bulk: Bulk) -> NDArray[np.float32] | NDArray[np.uint8]:
    content = bulk if isinstance(bulk, np.ndarray) else np.frombuffer(bulk, np.uint8)
    if not content.size:
        raise Refusal("malformed", "an attachment is empty; leave it out")
    if content is not bulk:
        _check_size(content.size)
        return content
    if content.dtype.kind != "f":  # float32 would silently round large integers, such as ids
        raise Refusal("malformed", f"an array holds {content.dtype}; convert it to floats, or attach it as bytes")
    if content.ndim > MAX_DIMENSIONS:
        raise Refusal("malformed", f"an array has {content.ndim} dimensions; reshape it to {MAX_DIMENSIONS} or fewer")
    _check_size(content.size * FLOAT32_BYTES)
    return np.ascontiguousarray(content, "<f4")


def _check_size(size: int) -> None:
    if size > MAX_SEGMENT_BYTES:
        raise Refusal("too_large", f"an attachment is over {MAX_SEGMENT_BYTES >> 20} MiB; split it, or name a file")


def _start_cleaner(path: Path, descriptor: int, ttl_s: float, tied: bool) -> subprocess.Popen[bytes]:
    arguments = (str(path), str(descriptor), str(ttl_s), "tied" if tied else "detached")
    return subprocess.Popen(
        [sys.executable, "-I", "-S", cleanup.__file__, *arguments],
        stdin=subprocess.PIPE if tied else subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=[descriptor],
        cwd="/",
        start_new_session=True,
    )


def attach(scope: str, descriptor: Descriptor) -> memoryview | Vectors:
    """Map a segment, read-only and without a copy. The mapping stays good after the segment is freed."""
    name = descriptor.segment
    named = NAME.fullmatch(name)
    if not named or named["scope"] != scope:
        raise _foreign(name, "was not made by this sender for this recipient on this machine")
    _check_size(descriptor.size)
    try:
        file = os.open(FOLDER / name, _OPEN_FLAGS)
    except FileNotFoundError:
        raise Refusal(
            "segment_gone", f"segment {name} is gone: it was taken, it expired or its sender died; send it again"
        ) from None
    except OSError as error:
        raise _foreign(name, f"cannot be opened ({error.strerror})") from None
    try:
        status = os.fstat(file)
        if not _is_own(status) or status.st_mode & 0o077 or status.st_nlink > 1:
            raise _foreign(name, "is not private to this user")
        if status.st_size != descriptor.size:
            raise Refusal(
                "wrong_size",
                f"segment {name} has {status.st_size:,} bytes, and its shape says {descriptor.size:,}; send it again",
            )
        mapping = mmap.mmap(file, 0, access=mmap.ACCESS_READ)
    finally:
        os.close(file)
    if hashlib.sha256(mapping).hexdigest() != descriptor.sha256:
        raise Refusal("wrong_checksum", f"segment {name} does not match its SHA-256, so it was not used; send it again")
    if descriptor.dtype == "bytes":
        return memoryview(mapping)
    return np.frombuffer(mapping, "<f4").reshape(descriptor.shape)


def _foreign(name: str, why: str) -> Refusal:
    return Refusal("foreign_segment", f"segment {name!r} {why}; attach the data with `gateway handoff send`")


def _is_own(status: os.stat_result) -> bool:
    return stat.S_ISREG(status.st_mode) and status.st_uid == os.geteuid()


def release(scope: str, descriptor: Descriptor) -> None:
    """Free a segment from the receiver's end. A foreign one is left alone."""
    named = NAME.fullmatch(descriptor.segment)
    with suppress(OSError):
        if named and named["scope"] == scope and _is_own((path := FOLDER / descriptor.segment).lstat()):
            path.unlink()


def sweep() -> None:
    """Free this user's segments that have neither a sender nor a cleaner left."""
    for path in FOLDER.glob("andon-*"):
        if NAME.fullmatch(path.name):
            with suppress(OSError), open(os.open(path, _OPEN_FLAGS), "rb") as file:
                status = os.fstat(file.fileno())
                if _is_own(status) and (status.st_size or time.time() - status.st_mtime > MAKING_S):
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    path.unlink()
