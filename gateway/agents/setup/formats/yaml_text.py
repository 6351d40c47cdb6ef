"""YAML, read by PyYAML as the programs that own such files read it. Its marks tell where each entry is."""

import json
import math
import textwrap
from typing import Any

import yaml

from gateway.agents.setup.formats.text import (
    Keys,
    Malformed,
    hash_comments,
    line_end,
    line_number,
    line_start,
    next_line_start,
    with_last_line_ended,
)

comments = hash_comments


def parse(text: str) -> Any:
    try:
        settings = yaml.safe_load(text)
    except yaml.MarkedYAMLError as error:
        raise Malformed("not YAML", error.problem_mark.line + 1 if error.problem_mark else 1) from None
    except yaml.reader.ReaderError as error:
        raise Malformed("not YAML (a control character)", line_number(text, error.position)) from None
    return {} if settings is None else settings


def line_of(text: str, keys: Keys) -> int:
    entry = _entry(text, keys)
    return entry[0].start_mark.line + 1 if entry else 1


def put(text: str, keys: Keys, value: Any) -> str:
    if not isinstance(parent := _node(text, keys[:-1]), yaml.MappingNode):  # the file has no settings yet
        return with_last_line_ended(text) + _block(text, keys[-1], value, 0)
    entry = _entry(text, keys)
    if parent.flow_style:
        written = json.dumps({keys[-1]: value}, ensure_ascii=False)[1:-1]
        if entry:
            return text[: entry[0].start_mark.index] + written + text[_end(entry[1]) :]
        place = parent.start_mark.index + 1
        return text[:place] + written + ", " * bool(parent.value) + text[place:]
    block = _block(text, keys[-1], value, parent.value[0][0].start_mark.column)
    if entry and entry[1].tag.endswith(":null"):
        # The key's own line stays, for any comment on it.
        key, null = entry
        text = text[: null.start_mark.index].rstrip(" ") + text[null.end_mark.index :]
        start = end = next_line_start(text, key.end_mark.index)
        block = block[next_line_start(block, 0) :]
    elif entry:
        start, end = _lines(text, *entry)
    else:
        start = end = _lines(text, *parent.value[-1])[1]
    return with_last_line_ended(text[:start]) + block + text[end:]


def drop(text: str, keys: Keys) -> str:
    parent, entry = _node(text, keys[:-1]), _entry(text, keys)
    assert isinstance(parent, yaml.MappingNode) and entry
    if parent.flow_style:
        return text[: entry[0].start_mark.index] + text[_end(entry[1]) :].lstrip(" ").removeprefix(",").lstrip(" ")
    start, end = _lines(text, *entry)
    return text[:start] + text[end:]


def _node(text: str, keys: Keys) -> yaml.Node | None:
    if not keys:
        root: yaml.Node | None = yaml.compose(text, yaml.SafeLoader)
        return root
    entry = _entry(text, keys)
    return entry[1] if entry else None


def _entry(text: str, keys: Keys) -> tuple[yaml.Node, yaml.Node] | None:
    """Of a repeated key, the last one counts."""
    parent = _node(text, keys[:-1])
    entries = parent.value if isinstance(parent, yaml.MappingNode) else []
    return next((entry for entry in reversed(entries) if entry[0].value == keys[-1]), None)


def _lines(text: str, key: yaml.Node, value: yaml.Node) -> tuple[int, int]:
    return line_start(text, key.start_mark.index), next_line_start(text, max(_end(value), key.end_mark.index) - 1)


def _end(node: yaml.Node) -> int:
    """A block's own mark lies beyond the comments that follow it."""
    if not isinstance(node, yaml.CollectionNode) or node.flow_style:
        return int(node.end_mark.index)
    # An alias has the marks of its anchor, further up.
    return max(map(_end, node.value[-1] if isinstance(node, yaml.MappingNode) else node.value))


def _block(text: str, key: str | int, value: Any, column: int) -> str:
    block = yaml.safe_dump({key: value}, allow_unicode=True, sort_keys=False, width=math.inf)
    return textwrap.indent(block, " " * column).replace("\n", line_end(text))
