"""JSON, with or without comments.

The libraries that keep comments fail on files that the CLIs take: tree-sitter-json on a trailing comma or `1e+3`,
json5kit on `/* */`, and json-five on U+2028, besides being far too slow for a settings file of some megabytes.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gateway.agents.setup.formats.text import (
    Keys,
    Malformed,
    line_end,
    line_number,
    line_start,
    next_line_start,
    with_last_line_ended,
)
from host.base.jsonc import Extra, scan

_DECODER = json.JSONDecoder()
_BETWEEN = re.compile(r"[\s,:]*")
_NO_NUMBER = re.compile(r'"(?:[^"\\]++|\\.)*+"|(NaN|Infinity)')


@dataclass(frozen=True)
class _Item:
    """A member of an object, or an element of a list."""

    key: str | int
    start: int
    value_start: int
    end: int


def parse(text: str) -> Any:
    plain = scan(text).plain

    def refuse(name: str) -> None:
        place = next(found.start() for found in _NO_NUMBER.finditer(plain) if found[1])
        raise json.JSONDecodeError(f"{name} is no number", plain, place)

    try:
        return json.loads(plain, parse_constant=refuse) if plain.strip() else {}
    except json.JSONDecodeError as error:
        reason = error.msg.removesuffix(" at").removesuffix(" starting")
        raise Malformed(f"not JSON ({reason})", line_number(text, error.pos)) from None


def comments(text: str) -> list[str]:
    return [text[start:end] for extra, start, end in scan(text).extras if extra is Extra.COMMENT]


def line_of(text: str, keys: Keys) -> int:
    return line_number(text, _find(scan(text).plain, keys).start)


def repeated_keys(text: str) -> Iterator[tuple[str, int]]:
    """Each key that its object has had before, with its line."""
    plain = scan(text).plain
    pending = [_find(plain, ())] if plain.strip() else []
    while pending:
        parent, taken = pending.pop(), set()
        for item in _items(plain, parent) if plain[parent.value_start] in "[{" else ():
            if item.key in taken:
                yield str(item.key), line_number(text, item.start)
            taken.add(item.key)
            pending.append(item)


def put(text: str, keys: Keys, value: Any) -> str:
    if not scan(text).plain.strip():
        text = with_last_line_ended(text) + "{}" + line_end(text)
    plain = scan(text).plain
    parent = _find(plain, keys[:-1])
    items, close = _items(plain, parent), parent.end - 1
    label = _inline(keys[-1]) + ": " if isinstance(keys[-1], str) else ""
    if old := _by_key(items).get(keys[-1]):
        is_on_own_line = _begins_line(text, old.start)
        written = _spread(value, text, _indent_at(text, old.start)) if is_on_own_line else _inline(value)
        return text[: old.value_start] + written + text[old.end :]
    if _begins_line(text, close):
        return _add_lines(text, items, close, label, value)
    if items:
        return f"{text[: items[-1].end]}, {label}{_inline(value)}{text[items[-1].end :]}"
    if text[parent.value_start + 1 : close].strip() or (not _begins_line(text, parent.start) and keys[:-1]):
        return text[:close] + label + _inline(value) + text[close:]
    opening = line_end(text) + _indent_at(text, close)
    return _add_lines(text[:close] + opening + text[close:], items, close + len(opening), label, value)


def drop(text: str, keys: Keys) -> str:
    plain = scan(text).plain
    parent, item = _find(plain, keys[:-1]), _find(plain, keys)
    items, inside, close = _items(plain, parent), parent.value_start + 1, parent.end - 1
    if (text[inside : item.start] + text[item.end : close]).strip() in ("", ","):
        return text[:inside] + text[close:]
    index = items.index(item)
    if index and text[items[index - 1].end : item.start] == ", ":
        return text[: items[index - 1].end] + text[item.end :]
    head, tail = text[: item.start], text[item.end :]
    limit = items[index + 1].start if item != items[-1] else close
    if (comma := _comma(text, item.end, limit)) is not None:
        tail = text[item.end : comma] + text[comma + 1 :]
    elif index and (comma := _comma(text, items[index - 1].end, item.start)) is not None:
        head = text[:comma] + text[comma + 1 : item.start]
    if not _begins_line(head, len(head)):
        return head.rstrip(" ") + tail if index else head + tail.lstrip(" ")
    if tail[: next_line_start(tail, 0)].strip():
        return head + tail.lstrip(" ")
    return head[: line_start(head, len(head))] + tail[next_line_start(tail, 0) :]


def _add_lines(text: str, items: list[_Item], close: int, label: str, value: Any) -> str:
    """Above a closing bracket that begins its line, and so below any comment on the last item."""
    place = line_start(text, close)
    head, indent, comma = text[:place], text[place:close] + _indent_step(text), ""
    if items:
        last = items[-1]
        if _begins_line(text, last.start):
            indent = _indent_at(text, last.start)
        if _comma(text, last.end, close) is None:
            head = f"{text[: last.end]},{text[last.end : place]}"
        else:
            comma = ","
    return head + indent + label + _spread(value, text, indent) + comma + line_end(text) + text[place:]


def _find(plain: str, keys: Keys) -> _Item:
    start = len(plain) - len(plain.lstrip())
    item = _Item("", start, start, len(plain.rstrip()))
    for key in keys:
        item = _by_key(_items(plain, item))[key]
    return item


def _by_key(items: list[_Item]) -> dict[str | int, _Item]:
    """Of a repeated key, the last one counts."""
    return {item.key: item for item in items}


def _items(plain: str, parent: _Item) -> list[_Item]:
    items: list[_Item] = []
    place = _skip(plain, parent.value_start + 1)
    while place < parent.end - 1:
        key, value_start = len(items), place
        if plain[parent.value_start] == "{":
            key, key_end = _DECODER.raw_decode(plain, place)
            value_start = _skip(plain, key_end)
        items.append(_Item(key, place, value_start, _DECODER.raw_decode(plain, value_start)[1]))
        place = _skip(plain, items[-1].end)
    return items


def _skip(plain: str, place: int) -> int:
    found = _BETWEEN.match(plain, place)
    return found.end() if found else place


def _comma(text: str, start: int, end: int) -> int | None:
    place = scan(text[start:end]).plain.find(",")
    return start + place if place >= 0 else None


def _begins_line(text: str, place: int) -> bool:
    return not text[line_start(text, place) : place].strip()


def _indent_at(text: str, place: int) -> str:
    line = text[line_start(text, place) : place]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _indent_step(text: str) -> str:
    found = re.search(r'[\r\n]([ \t]+)"', text)
    return found[1] if found else "  "


def _spread(value: Any, text: str, indent: str) -> str:
    return json.dumps(value, indent=_indent_step(text), ensure_ascii=False).replace("\n", line_end(text) + indent)


def _inline(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
