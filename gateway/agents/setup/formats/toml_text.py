"""TOML, up to version 1.1, which a CLI may read and `tomllib` does not.

tomlkit edits one table's lines at a time. Given the whole file it would gather tables that are apart, and delete with a
table the comments above the next.
"""

import re
from collections.abc import Callable
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit
from tomlkit.exceptions import ParseError, TOMLKitError

from gateway.agents.setup.formats.text import (
    Keys,
    Malformed,
    hash_comments,
    line_end,
    line_number,
    with_last_line_ended,
)

_BEFORE_HEADER = re.compile(r"^(?=[ \t]*\[[^\r\n]+\][ \t]*(?:#|\r?$))", re.MULTILINE)

comments = hash_comments


def parse(text: str) -> Any:
    try:
        return tomlkit.parse(text).unwrap()
    except ParseError as error:
        raise Malformed(f"not TOML ({str(error).rpartition(' at line ')[0]})", error.line) from None
    except TOMLKitError as error:
        # A key that is repeated within a table is reported by its name alone.
        key = str(error).partition('"')[2].rpartition('"')[0]
        raise Malformed(f"not TOML ({error})", line_of(text, [key])) from None


def line_of(text: str, keys: Keys) -> int:
    """The last line that sets a key of this name."""
    setting = rf"""^[^#=\r\n]*?(?<![\w-]){re.escape(str(keys[-1]))}["']?[ \t]*[=\]]"""
    return line_number(text, max((found.start() for found in re.finditer(setting, text, re.MULTILINE)), default=0))


def put(text: str, keys: Keys, value: Any) -> str:
    if not isinstance(value, dict):
        return _edit(text, keys[:-1], lambda table: table.update({keys[-1]: value}))
    table = tomlkit.dumps(reduce(lambda inner, key: {key: inner}, reversed(keys), value))
    appended = with_last_line_ended(text) + ("\n" * bool(text) + table).replace("\n", line_end(text))
    return appended if _holds(appended, keys) else _put_inline(text, keys, value)


def _put_inline(text: str, keys: Keys, value: dict[str, Any]) -> str:
    """Into an inline table, which nothing outside its braces may add to."""
    inline = tomlkit.inline_table()
    inline.update(value)
    entry = f" {keys[-1]} = {inline.as_string()}" + "," * bool(reduce(getitem, keys[:-1], parse(text)))
    openings = re.finditer(rf"""{re.escape(str(keys[-2]))}["']?[ \t]*=[ \t]*\{{""", text)
    drafts = (text[: opening.end()] + entry + text[opening.end() :] for opening in openings)
    return next((draft for draft in drafts if _holds(draft, keys)), text)


def drop(text: str, keys: Keys) -> str:
    kept = ""
    for section in _sections(text):
        if not (_BEFORE_HEADER.match(section) and _holds(section.partition("\n")[0] + "\n", keys)):
            kept += section
            continue
        lines = section.splitlines(keepends=True)
        last_setting = max(index for index, line in enumerate(lines) if line.strip()[:1] not in "#")
        rest = "".join(lines[last_setting + 1 :])
        is_followed_at_once = not rest and not text.endswith(section)
        kept = (kept if is_followed_at_once else re.sub(r"(?<=\n)\r?\n\Z", "", kept)) + rest
    return _drop_inline(kept, keys) if _holds(kept, keys) else kept


def _drop_inline(text: str, keys: Keys) -> str:
    """What has no header of its own. tomlkit would move the spaces of an inline table, so it comes second."""
    entries = re.finditer(rf""" {re.escape(str(keys[-1]))} = \{{(?:"(?:[^"\\]|\\.)*+"|[^"{{}}])*+\}},?""", text)
    for draft in (text[: entry.start()] + text[entry.end() :] for entry in entries):
        if _holds(draft, keys[:-1]) and not _holds(draft, keys):
            return draft
    return _edit(text, keys[:-1], lambda table: table.pop(keys[-1]), holding=keys)


def _edit(text: str, keys: Keys, change: Callable[[Any], object], holding: Keys = ()) -> str:
    """Change the table at `keys` in the first section that has it, or that has `holding`."""
    sections = _sections(text)
    for index, section in enumerate(sections):
        if _holds(section, holding or keys):
            document = tomlkit.parse(section)
            change(reduce(getitem, keys, document))  # type: ignore[arg-type]
            sections[index] = tomlkit.dumps(document)
            break
    return "".join(sections)


def _sections(text: str) -> list[str]:
    """Each header with its lines. A line in a long string may look like a header, but no TOML ends before it."""
    sections = [""]
    for piece in _BEFORE_HEADER.split(text):
        sections[-1] += piece
        if _holds(sections[-1], ()):
            sections.append("")
    return sections


def _holds(text: str, keys: Keys) -> bool:
    try:
        reduce(getitem, keys, parse(text))
    except (Malformed, LookupError, TypeError):
        return False
    return True
