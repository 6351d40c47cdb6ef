"""What the formats share."""

import re
from collections.abc import Sequence
from typing import Any, Protocol

Keys = Sequence[str | int]
LINE_END = re.compile(r"\r\n|\r|\n")


class Malformed(ValueError):
    """The reason never quotes the line, which may hold a key."""

    def __init__(self, reason: str, line: int) -> None:
        super().__init__(reason)
        self.line = line


class Format(Protocol):
    """All of `keys` but the last lead to a table or a list that exists."""

    def parse(self, text: str) -> Any: ...

    def comments(self, text: str) -> list[str]: ...

    def line_of(self, text: str, keys: Keys) -> int: ...

    def put(self, text: str, keys: Keys, value: Any) -> str: ...

    def drop(self, text: str, keys: Keys) -> str: ...


def line_end(text: str) -> str:
    found = LINE_END.search(text)
    return found[0] if found else "\n"


def line_number(text: str, place: int) -> int:
    return len(LINE_END.findall(text, 0, place)) + 1


def line_start(text: str, place: int) -> int:
    return max(text.rfind("\n", 0, place), text.rfind("\r", 0, place)) + 1


def next_line_start(text: str, place: int) -> int:
    found = LINE_END.search(text, place)
    return found.end() if found else len(text)


def with_last_line_ended(text: str) -> str:
    return text + line_end(text) if text[-1:] not in "\r\n" else text


def hash_comments(text: str) -> list[str]:
    """With whatever follows a `#` in a string, which does no harm where two versions of a file are compared."""
    return [comment.strip() for comment in re.findall(r"#[^\r\n]*", text)]
