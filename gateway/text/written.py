"""Printing what an agent, a program or a person wrote: with its colours on a terminal, and without them in a pipe."""

import re
import sys
from collections.abc import Iterable
from typing import TextIO

from host.base.escaping import readable, visible


class SafeText(str):
    """Text that is harmless already, and is printed as it is. Any string that is made from it is a plain one again."""

    __slots__ = ()


def joined(lines: Iterable[str]) -> SafeText:
    """Each string that is not `SafeText` is one line, with all its invisible characters named."""
    return SafeText("\n".join(line if isinstance(line, SafeText) else visible(line) for line in lines))


def written(text: str, indent: str = "", *, for_stderr: bool = False) -> SafeText:
    """An indent keeps the text from posing as the lines around it."""
    if "\x1b" in text and takes_colour(sys.stderr if for_stderr else sys.stdout):
        from gateway.text import colours

        reader = colours.reader()
        lines = [colours.as_ansi(colours.drawn(line)) for line in (*reader.feed(text, last=True), reader.unfinished())]
    else:
        lines = readable(text).split("\n")
    return SafeText("\n".join(indent + line for line in (lines if lines[-1] else lines[:-1])))


def phrase(text: str) -> SafeText:
    """For part of a line, or a table's cell."""
    return SafeText(readable(text, keep_newlines=False).replace("\t", " "))


def takes_colour(stream: TextIO | None) -> bool:
    if not (stream and stream.isatty()):
        return False
    from rich.console import Console

    console = Console(file=stream)
    return bool(console.color_system) and not (console.no_color or console.legacy_windows)


def first_words(text: str, max_chars: int = 60) -> SafeText:
    line = re.sub(r"[ \t\n]+", " ", readable(text[:2000])).strip()
    return SafeText(line if len(line) <= max_chars else f"{line[: max_chars - 3]}...")


def indented(heading: str, text: str) -> list[str]:
    """Indented, so that the text cannot pose as the lines around it. They are printed with `joined`."""
    return [f"{heading}:", written(text, "    ")]
