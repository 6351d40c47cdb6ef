"""Breaks prose into rows."""

import re
import shutil
from functools import cache
from typing import TYPE_CHECKING, TextIO

from gateway.text.written import SafeText

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

MIN_WIDTH = 20
# Indentation, and the mark of a list's item.
_LEAD = re.compile(r" *(?:(?:[-*+>]|\d{1,3}[.)]|[A-Z]\.) +)?")


def rows(line: "Text", width: int) -> list["Text"]:
    """The further rows of an item begin under its first word."""
    from rich.text import Text

    if line.cell_len <= width:
        return [line]
    lead = _LEAD.match(line.plain)
    hang = lead.end() if lead and lead.end() < width // 2 else 0
    first, *further = line[hang:].wrap(_console(), width - hang, overflow="fold")
    return [Text.assemble(line[:hang], first), *(Text.assemble(" " * hang, row) for row in further)]


def with_margin(margin: str, lines: list[str], stream: TextIO) -> list[SafeText]:
    """For lines that are harmless already. On a terminal every row gets the margin, so none poses as one of ours."""
    if not stream.isatty():
        return [SafeText(margin + line) for line in lines]
    from rich.text import Text

    width = max(shutil.get_terminal_size().columns - len(margin), MIN_WIDTH)
    broken = (row for line in lines for row in rows(Text(line.expandtabs(4)), width))
    return [SafeText(margin + row.plain.rstrip()) for row in broken]


@cache
def _console() -> "Console":
    from rich.console import Console

    return Console()
