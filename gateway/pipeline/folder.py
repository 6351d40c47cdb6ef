"""Reads the text files of a folder, and tells which it left out."""

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from host.base.errors import Invalid
from host.base.escaping import visible

MAX_FILE_BYTES = 4 * 1024 * 1024
MAX_FOLDER_BYTES = 64 * 1024 * 1024
MAX_FILES = 20_000
GENERATED = ("node_modules", "__pycache__")
_CONTROL = re.compile(r"[\x00-\x06\x0e-\x19]")


@dataclass(frozen=True)
class FolderTexts:
    """`texts` and `skipped` go by paths from the root. `state` changes with any text or its path."""

    texts: dict[str, str]
    skipped: dict[str, str]
    state: str


class _Skip(Exception):
    pass


def read_folder(root: Path) -> FolderTexts:
    texts: dict[str, str] = {}
    skipped: dict[str, str] = {}
    digest, total_bytes = hashlib.sha256(), 0
    for entry in _walk(root, skipped):
        name = Path(entry.path).relative_to(root).as_posix()
        try:
            texts[name] = _read(entry, name)
        except _Skip as reason:
            skipped[visible(name)] = str(reason)
        else:
            content = texts[name].encode()
            total_bytes += len(content)
            digest.update(name.encode() + b"\0" + content + b"\0")
        if total_bytes > MAX_FOLDER_BYTES or len(texts) + len(skipped) > MAX_FILES:
            raise Invalid(
                f"{root} has over {MAX_FILES:,} files or {MAX_FOLDER_BYTES >> 20} MiB of text; name a folder inside it"
            )
    return FolderTexts(texts, skipped, digest.hexdigest()[:16])


def _walk(root: Path, skipped: dict[str, str]) -> Iterator[os.DirEntry[str]]:
    folders = [root]
    while folders:
        folder = folders.pop()
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            if folder == root:
                raise Invalid(f"cannot read {root} ({error.strerror}); name a folder that you can read") from None
            skipped[visible(f"{folder.relative_to(root)}/")] = f"cannot be read ({error.strerror})"
            continue
        for entry in entries:
            path = Path(entry.path)
            if not entry.is_dir(follow_symlinks=False):
                yield entry
            elif entry.name.startswith("."):
                skipped[visible(f"{path.relative_to(root)}/")] = "hidden"
            elif entry.name in GENERATED or os.path.exists(path / "pyvenv.cfg"):
                skipped[visible(f"{path.relative_to(root)}/")] = "installed or generated"
            else:
                folders.append(path)


def _read(entry: os.DirEntry[str], name: str) -> str:
    if entry.name.startswith("."):
        raise _Skip("hidden")
    if entry.is_symlink():
        raise _Skip("a link")
    if not entry.is_file():
        raise _Skip("not a regular file")
    if re.search(r"[\x00-\x1f\ud800-\udfff]", name):
        raise _Skip("its name has control characters or is not UTF-8; rename it")
    try:
        with open(entry.path, "rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise _Skip(f"cannot be read ({error.strerror})") from None
    if len(data) > MAX_FILE_BYTES:
        raise _Skip(f"over {MAX_FILE_BYTES >> 20} MiB")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise _Skip("not UTF-8; if it is text, save it as UTF-8") from None
    if _CONTROL.search(text):
        raise _Skip("binary")
    return text.replace("\r\n", "\n").replace("\r", "\n")
