"""Files that people write: read up to a limit, as UTF-8 with or without a byte order mark, or clearly refused."""

import codecs
from pathlib import Path
from typing import Any

from host.base.errors import Invalid
from host.base.files import write_private

MIB = 1024 * 1024
WRONG_FILE = "check that it is the right file"


def read_start(path: Path, count: int) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(count)
    except OSError as error:
        raise Invalid(f"cannot read {path} ({error.strerror}); check its name and permissions") from None


def read_bytes(path: Path, max_bytes: int, if_too_large: str = WRONG_FILE) -> bytes:
    data = read_start(path, max_bytes + 1)
    if len(data) > max_bytes:
        limit = f"{max_bytes // MIB} MiB" if max_bytes >= MIB else f"{max_bytes // 1024} KiB"
        raise Invalid(f"{path} is over {limit}; {if_too_large}")
    return data


def decode(data: bytes, source: str | Path, encoding: str = "utf-8-sig") -> str:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        raise Invalid(f"{source} is not UTF-8 (byte {error.start}); save it as UTF-8") from None


def read_text(path: Path, max_bytes: int, if_too_large: str = WRONG_FILE) -> str:
    """Every line ends in a line feed, as in Python's text mode."""
    return decode(read_bytes(path, max_bytes, if_too_large), path).replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: Path, max_bytes: int, if_too_large: str = WRONG_FILE) -> dict[str, Any]:
    import tomllib  # most commands read none

    try:
        return tomllib.loads(read_text(path, max_bytes, if_too_large))
    except tomllib.TOMLDecodeError as error:
        raise Invalid(f"{path} is not valid TOML: {error}; correct that line") from None


def save_edit(path: Path, text: str, max_bytes: int) -> None:
    """Saves what `read_text` gave, once edited. The file keeps its mark, its line ends and any link to it."""
    before = read_bytes(path, max_bytes) if path.exists() else b""
    text = text.replace("\n", "\r\n") if b"\r\n" in before else text
    after = text.encode("utf-8-sig" if before.startswith(codecs.BOM_UTF8) else "utf-8")
    if len(after) > max_bytes:
        raise Invalid(f"{path} would grow too large to be read; shorten it")
    write_private(path.resolve(), after)
