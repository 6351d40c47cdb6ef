"""The files of one firmware slot."""

import hashlib
import re
from collections.abc import Mapping
from importlib.metadata import version as package_version
from pathlib import Path

import firmware
from host.base.errors import Invalid
from host.base.user_files import read_text

SOURCE = Path(firmware.__file__).parent
VERSION_FILE = "version"
MODULE_PATH = r"^firmware(/[A-Za-z0-9_]{1,40}){1,4}\.py$"
MAX_FILE_BYTES = 64 * 1024
MAX_FILES = 100
MAX_TOTAL_BYTES = 512 * 1024


def read_sources(kind: str, folder: Path = SOURCE) -> dict[str, str]:
    """The modules that one kind of node runs, by their path in a slot."""
    if not (folder / "start.py").is_file():
        raise Invalid(f"{folder} holds no start.py; give a copy of Andon's firmware folder")
    paths = [
        folder / "__init__.py",
        folder / "start.py",
        *(folder / "lib").rglob("*.py"),
        *(folder / kind).rglob("*.py"),
    ]
    sources = {}
    for path in sorted(path for path in paths if path.is_file() and not path.name.startswith(".")):
        name = f"firmware/{path.relative_to(folder).as_posix()}"
        if not re.fullmatch(MODULE_PATH, name):
            raise Invalid(f"{path} is no name for a module; rename it with letters, digits and _, or remove it")
        sources[name] = read_text(path, MAX_FILE_BYTES, "split it, or a node cannot compile it")
    return sources


def slot_files(sources: Mapping[str, str]) -> dict[str, bytes]:
    files = {path: text.encode() for path, text in sources.items()}
    if len(files) > MAX_FILES or sum(map(len, files.values())) > MAX_TOTAL_BYTES:
        raise Invalid(f"a firmware may have {MAX_FILES} files and {MAX_TOTAL_BYTES // 1024} KiB at most")
    return files | {VERSION_FILE: f"{package_version('andon')}+{digest(files)[:8]}".encode()}


def version_of(files: Mapping[str, bytes]) -> str:
    return files[VERSION_FILE].decode()


def digest(files: Mapping[str, bytes]) -> str:
    """As a node computes it from its flash."""
    whole = hashlib.sha256()
    for path in sorted(files):
        whole.update(path.encode() + hashlib.sha256(files[path]).digest())
    return whole.hexdigest()
