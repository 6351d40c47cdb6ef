"""Changes to a SKILL.md. They touch only what they name, and keep its byte order mark and line ends."""

import difflib
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from host.base.errors import Conflict, Invalid, Unavailable
from host.base.files import drafted, sync
from host.knowledge.skills.skill import MAX_FILE_BYTES, parse, plain, read_text


def edited(text: str, replacements: Iterable[tuple[str, str]], folder: Path) -> str:
    """Raises Invalid unless the result is the same skill, with the same rights."""
    before, line_end = parse(text, folder), "\r\n" if "\r\n" in text else "\n"
    for old, new in replacements:
        found = list(re.finditer(r"(?:\r\n?|\n)".join(map(re.escape, plain(old).split("\n"))), text))
        if len(found) != 1:
            raise Invalid(f"the text to replace must be in SKILL.md once, and {old[:80]!r} is there {len(found)} times")
        text = text[: found[0].start()] + plain(new).replace("\n", line_end) + text[found[0].end() :]
    after = parse(text, folder)
    if (after.name, after.allowed_tools) != (before.name, before.allowed_tools):
        raise Invalid("an edit may change neither a skill's name nor its allowed-tools")
    if len(text.encode()) > MAX_FILE_BYTES:
        raise Invalid(f"the edit would take SKILL.md over {MAX_FILE_BYTES // 1024} KiB")
    return text


def diff(old: str, new: str) -> str:
    lines = (plain(text).split("\n") for text in (old, new))
    return "\n".join(difflib.unified_diff(next(lines), next(lines), "SKILL.md", "SKILL.md", lineterm=""))


def holds(file: Path, text: str) -> bool:
    try:
        return read_text(file) == text
    except Invalid:  # it is gone, or is no longer text
        return False


def swap(file: Path, expected: str, wanted: str) -> None:
    """In one step, and on disk when this returns. It may be called again after a crash."""
    if holds(file, wanted):
        return
    file = file.resolve()
    try:
        with drafted(file) as draft:
            draft.write_bytes(wanted.encode())
            sync(draft)  # now, so that nothing slow lies between the last look and the swap
            shutil.copymode(file, draft)
            if not holds(file, expected):
                raise Conflict(f"{file} changed at that very moment, and was left alone; look at it, and try again")
        sync(file.parent)
    except OSError as error:
        raise Unavailable(f"cannot write {file} ({error.strerror}); check its permissions and its disk") from error
