"""Where a secret stands in a text, and what takes its place."""

from typing import NamedTuple

MARK = "[redacted]"


class Span(NamedTuple):
    start: int
    end: int
