"""Printing what an agent, a program or a person wrote: with its colours on a terminal, and without them in a pipe."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, TextIO

from host.escaping import readable, visible

if TYPE_CHECKING:
    from rich.text import Text


class Safe(str):
    """Text that is harmless already, and is printed as it is. Any string that is made from it is a plain one again."""

    __slots__ = ()


def joined(lines: Iterable[str]) -> Safe:
    """Each string that is not `Safe` is one line, with all its unseen characters named."""
    return Safe("\n".join(line if isinstance(line, Safe) else visible(line) for line in lines))


def written(text: str, indent: str = "", *, for_stderr: bool = False) -> Safe:
    """An indent keeps the text from posing as the lines around it."""
    if "\x1b" in text and takes_colour(sys.stderr if for_stderr else sys.stdout):
        from gateway.cli import colours

        reader = colours.reader()
        lines = [as_ansi(colours.drawn(line)) for line in (*reader.feed(text, last=True), reader.unfinished())]
    else:
        lines = readable(text).split("\n")
    return Safe("\n".join(indent + line for line in (lines if lines[-1] else lines[:-1])))


def phrase(text: str) -> Safe:
    """For part of a line, or a table's cell."""
    return Safe(readable(text, keep_newlines=False).replace("\t", " "))


def takes_colour(stream: TextIO | None) -> bool:
    if not (stream and stream.isatty()):
        return False
    from rich.console import Console

    console = Console(file=stream)
    return bool(console.color_system) and not (console.no_color or console.legacy_windows)


def as_ansi(text: "Text") -> str:
    """For text whose spans do not overlap. Each colour ends where its span does."""
    from rich.style import Style

    parts, position = [], 0
    for start, end, style in text.spans:
        pen = style if isinstance(style, Style) else Style.parse(style)
        parts += [text.plain[position:start], pen.render(text.plain[start:end])]
        position = end
    return "".join([*parts, text.plain[position:]])
