"""Reads and replaces a file of the owner's without losing its mode or its link."""

import os
import shutil
from pathlib import Path

from host.base.errors import Invalid, Unavailable
from host.base.files import drafted

MAX_BYTES = 4 * 1024 * 1024


def read(path: Path) -> bytes | None:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise Unavailable(f"cannot read {path} ({error.strerror}); make it a file that you can read") from error
    if len(content) > MAX_BYTES:
        raise Invalid(f"{path} is over {MAX_BYTES // 2**20} MiB; make it smaller")
    return content


def write(path: Path, content: bytes | None) -> None:
    """Replace the file that `path` leads to in one step, or remove it. A new file is private."""
    target = Path(os.path.realpath(path))
    try:
        if content is None:
            target.unlink(missing_ok=True)
            return
        # A rename would get past a read-only mode, which the owner set for a reason.
        if target.exists() and not os.access(target, os.W_OK):
            raise Unavailable(f"{path} is read-only; make it writable")
        target.parent.mkdir(parents=True, exist_ok=True)
        with drafted(target) as draft:
            draft.write_bytes(content)
            if target.exists():
                shutil.copymode(target, draft)
    except OSError as error:
        raise Unavailable(f"cannot write {path} ({error.strerror}); check its folder and the free space") from error
