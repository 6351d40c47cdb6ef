"""Printing a job's output as it comes, in pieces that may end inside a line, a colour code or an emoji."""

import shutil
import sys

from rich.cells import cell_len
from rich.text import Text

from gateway.text import colours
from gateway.text.written import takes_colour

# A longer line is let go of as it stands, and can no longer be rewritten.
MAX_OPEN_LINE_CHARS = 100_000


class OutputPrinter:
    """A terminal sees the unfinished line as it changes. A pipe gets each line once, in its last state."""

    def __init__(self) -> None:
        self._reader = colours.reader()
        self._is_terminal, self._has_colour = sys.stdout.isatty(), takes_colour(sys.stdout)
        self._shown = ""

    def add(self, piece: str, *, last: bool = False) -> None:
        """After the last piece of an attempt, the next begins on a new line and in no colour."""
        for line in self._reader.feed(piece, last=last):
            self._draw(colours.drawn(line))
            self._end_line()
        unfinished = colours.drawn(self._reader.unfinished())
        is_too_long = len(unfinished) > MAX_OPEN_LINE_CHARS
        if self._is_terminal or last or is_too_long:
            self._draw(unfinished)
        if last:
            self._reader = colours.reader()
        if self._shown and (last or is_too_long):
            self._reader.forget_line()
            self._end_line("\n" if self._is_terminal else "")
        sys.stdout.flush()

    def _draw(self, line: Text) -> None:
        if not line.plain.startswith(self._shown):
            # Only the cursor's own row is ever erased, so a line that has wrapped is left, and written again below.
            fits = cell_len(self._shown.expandtabs()) <= shutil.get_terminal_size().columns
            self._end_line("\r\x1b[K" if fits else "\n")
        rest = line[len(self._shown) :] if self._shown else line
        sys.stdout.write(colours.as_ansi(rest) if self._has_colour else rest.plain)
        self._shown = line.plain

    def _end_line(self, ending: str = "\n") -> None:
        sys.stdout.write(ending)
        self._shown = ""
