"""Finds a CLI's input box on a terminal's screen. A screen that is not understood has none."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from unicodedata import normalize

from gateway.agents.declaration import InputBox

# How far above the box a CLI says that a turn runs.
STATUS_ROWS = 6
_SEQUENCE = re.compile(r"(\x1b\[[0-9;:]*m|\x1b\][^\x1b\x07]*(?:\x07|\x1b\\))")
_COLOUR = re.compile(r"(?<![0-9:])[345]8;(?:5;\d+|2;\d+;\d+;\d+)")


class Row(NamedTuple):
    text: str
    dim_from: int  # where the run of dim text begins that ends the row; its length if there is none


class Contents(NamedTuple):
    draft: str  # empty for a placeholder
    is_busy: bool  # the screen says that a turn runs


def rows_of(captured: Sequence[str]) -> list[Row]:
    """From the lines of `capture-pane -e`, in which a style lasts beyond its line."""
    rows, is_dim = [], False
    for line in captured:
        text, dim_from = "", 0
        for part in _SEQUENCE.split(line):
            if part.startswith("\x1b["):
                for code in _COLOUR.sub("colour", part[2:-1]).split(";"):
                    is_dim = code == "2" or (is_dim and code not in ("", "0", "22"))
            elif not part.startswith("\x1b]"):
                if not is_dim and part.strip():
                    dim_from = len(text) + len(part.rstrip())
                text += part
        rows.append(Row(text.rstrip(" "), dim_from))
    return rows


def read(box: InputBox, rows: Sequence[Row], cursor: tuple[int, int], is_cursor_shown: bool) -> Contents | None:
    """The box that holds the cursor. One that does not is history, or has lost the keys to a dialog."""
    column, at = cursor
    if at >= len(rows) or (box.shows_cursor and not is_cursor_shown):
        return None

    def continues(number: int) -> bool:
        return not rows[number].text[:2].strip()

    top = next((number for number in range(at, -1, -1) if not continues(number)), 0)
    end = next((number for number in range(at + 1, len(rows)) if re.match(box.edge, rows[number].text)), None)
    if not end or not all(map(continues, range(at + 1, end))):
        return None
    around = [*rows[max(0, top - STATUS_ROWS) : top], *rows[end:]]
    is_busy = any(re.search(box.busy, row.text) for row in around)
    if box.scrolled and top < at and re.match(box.scrolled, rows[top].text):
        return Contents("\n".join(row.text for row in rows[top + 1 : end]) or " ", is_busy)
    start = re.match(box.start, f"{rows[top].text} ")
    # In a low pane, a tall box pushes its upper edge off the screen.
    if not start or (top and not re.match(box.edge, rows[top - 1].text)):
        return None
    # A menu's chosen line may look like a box, but leaves the cursor on its mark.
    if at == top and column < start.end():
        return None
    first = rows[top].text[start.end() :]
    draft = "\n".join([first, *(row.text for row in rows[top + 1 : end])])
    if cursor == (start.end(), top):
        # The cursor may be drawn over a placeholder's first letter.
        is_dim = len(first) > 1 and rows[top].dim_from <= start.end() + 1
        if is_dim or (box.placeholder and re.fullmatch(box.placeholder, " ".join(draft.split()))):
            draft = ""
    elif not draft:
        draft = " "
    return Contents(draft, is_busy)


def holds_only(box: InputBox, draft: str, text: str) -> bool:
    """Whether the draft is that text as the box shows it: wrapped, scrolled to its end, or with pastes folded."""
    pieces, whole = [_letters(piece) for piece in re.split(box.folded, draft)], _letters(text)
    if len(pieces) > 1:
        return all(piece in whole for piece in pieces)
    return bool(draft.strip()) and whole.endswith(pieces[0]) and bool(pieces[0]) == bool(whole)


def _letters(text: str) -> str:
    """Terminals differ in what they keep of emoji and accents, and a box may add a scroll bar."""
    return "".join(filter(str.isalnum, normalize("NFKD", text)))
