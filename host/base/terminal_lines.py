"""Reads what a program wrote for a terminal into the lines that it meant to leave there.

A carriage return, a backspace and an erasure change only the line that is being written, never an earlier one. What is
written after going back replaces the rest of the line, so a progress bar is left in its last state. A sequence that
is not understood here stays in the text, for `host.base.escaping` to name.
"""

import re
from collections.abc import Callable
from itertools import groupby
from typing import Generic, TypeVar

MAX_SEQUENCE_CHARS = 2100
MAX_COLUMN = 200

Pen = TypeVar("Pen")

_CONTROL = re.compile(
    r"[\n\r\x08]"
    r"|\x1b\[(?P<colour>[0-9;:]{0,100})m"
    r"|\x1b\[(?P<count>[0-9]{0,4})(?P<edit>[CDGK])"
    # What programs write around their bars and links: other rows, modes, a saved cursor, a character set, an address.
    r"|\x1b(?:\[[0-9]{0,4}[ABEF]|\[0?J|\[\?[0-9;]{1,20}[hl]|\[[su]|[78]|\(B)"
    r"|\x1b\](?:8|9;4);[ -~]{0,2083}(?:\x07|\x1b\\)"
)
_UNFINISHED_SEQUENCE = re.compile(r"\x1b(?:\[[0-9;:?]*|\(|\][ -~]*\x1b?)?\Z")


class TerminalLines(Generic[Pen]):
    """Takes text in pieces that may end anywhere. A line is a list of runs, each with the pen that wrote it.

    `recolour` gives the pen that follows from a pen and the parameters of a colour code.
    """

    def __init__(self, pen: Pen, recolour: Callable[[Pen, str], Pen] = lambda pen, _: pen) -> None:
        self._pen = pen
        self._recolour = recolour
        self._chars: list[str] = []
        self._pens: list[Pen] = []
        self._cursor = 0
        self._held = ""

    def feed(self, piece: str, *, last: bool = False) -> list[list[tuple[Pen, str]]]:
        """The lines that this piece finishes."""
        text, self._held = self._held + piece, ""
        if not last and (begun := _UNFINISHED_SEQUENCE.search(text, max(0, len(text) - MAX_SEQUENCE_CHARS))):
            text, self._held = text[: begun.start()], begun[0]
        finished, position = [], 0
        for control in _CONTROL.finditer(text):
            self._write(text[position : control.start()])
            position = control.end()
            if control[0] == "\n":
                finished.append(self.unfinished())
                self.forget_line()
            elif control[0] == "\r":
                self._cursor = 0
            elif control[0] == "\x08":
                self._edit("D", 1)
            elif control["edit"]:
                self._edit(control["edit"], int(control["count"] or 0))
            elif control["colour"] is not None:
                self._pen = self._recolour(self._pen, control["colour"])
        self._write(text[position:])
        return finished

    def unfinished(self) -> list[tuple[Pen, str]]:
        """The line that is being written, as it stands."""
        runs, start = [], 0
        for pen, same in groupby(self._pens):
            end = start + len(list(same))
            runs.append((pen, "".join(self._chars[start:end])))
            start = end
        return runs

    def forget_line(self) -> None:
        self._cursor = 0
        self._erase_rest()

    def _edit(self, command: str, count: int) -> None:
        if command == "K":
            if count:
                self._cursor = 0
            self._erase_rest()
        elif command == "D":
            self._cursor = max(0, self._cursor - max(count, 1))
        else:
            # However far the writer jumps, a few bytes never become a screenful of spaces.
            column = max(count, 1) + (self._cursor if command == "C" else -1)
            self._cursor = min(column, max(MAX_COLUMN, len(self._chars) + 1))

    def _write(self, text: str) -> None:
        if text:
            self._erase_rest()
            text = " " * (self._cursor - len(self._chars)) + text
            self._chars += text
            self._pens += [self._pen] * len(text)
            self._cursor = len(self._chars)

    def _erase_rest(self) -> None:
        del self._chars[self._cursor :], self._pens[self._cursor :]
