"""Lays text out for a node's screen, a grid of 16 by 8 cells of 8x8 pixels.

ASCII takes one cell. Any other character is a glyph two rows tall and one or two columns wide.

A person approves a command from these pages, so the exact text can be read back from the ink alone:

- A line that leaves two or more columns free is followed by one space, unless it ends in `<LF>` or ends the text.
- Any other line runs straight on. If a space follows it, the next line is indented by that space.
- Spaces that nobody could see or count are named: `<SP>` at the end of the text, `<SP*40>` for a long run.
- Text that spells one of these names has its `<` escaped, so a name always means what it says.

The gap is two columns, not one, because a wide glyph cannot use a line's last column alone.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from gateway.nodes.glyphs import Glyph, glyph_for
from host.base.escaping import escape, visible

COLUMNS = 16
GLYPH_ROWS = 2

_CELL_PIXELS = 8
_GAP_COLUMNS = 2

_SPELLS_A_NAME = re.compile(r"<(?=(?:LF|CR|TAB|ESC|SP(?:\*\d+)?|U\+[0-9A-F]+)>)", re.IGNORECASE)
_UNCOUNTABLE_SPACES = re.compile(r" {5,}| +\Z")
_AFTER_LINE_FEED = re.compile(r"(?<=<LF>)")
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]")

# Most one-column signs could pass for a quote, a dash or a slash, so only these scripts' letters are drawn that narrow.
_LATIN = "\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u017e\u01a0-\u01b0\u01cd-\u021f\u1e00-\u1ef9"
_GREEK_AND_CYRILLIC = "\u0386\u0388-\u03ce\u0400-\u0481\u048a-\u04ff"
_ARMENIAN_GEORGIAN_AND_THAI = "\u0531-\u0556\u0561-\u0586\u10d0-\u10fa\u0e01-\u0e30\u0e32\u0e33\u0e40-\u0e44"
_FOREIGN_LETTERS = _GREEK_AND_CYRILLIC + _ARMENIAN_GEORGIAN_AND_THAI
_NARROW_AND_DISTINCT = re.compile(f"[{_LATIN}{_FOREIGN_LETTERS}£¥€°±§©®←→]")
_WORD = re.compile(f"[A-Za-z{_FOREIGN_LETTERS}]+")
_ASCII_LETTER = re.compile("[A-Za-z]")

# None of these resembles a sign that quotes, comments out or ends a shell command.
_CJK_PUNCTUATION = frozenset("，。、：？！（）「」『』《》【】・")


def paginate(text: str, rows: int = 6, is_prose: bool = False) -> list[list[str]]:
    """Pages of lines, at least one, each at most `rows` tall. Pass the text as it came, not yet escaped.

    Prose is not run, so its line feeds only begin a new line, and its empty lines are left out.
    """
    if rows < GLYPH_ROWS:
        raise ValueError(f"a page needs {GLYPH_ROWS} rows or more to hold a glyph, not {rows}")
    shown = _UNCOUNTABLE_SPACES.sub(_name_spaces, _drawable(_SPELLS_A_NAME.sub(escape("<"), text)))
    pages: list[list[str]] = [[]]
    free = rows
    for paragraph in _AFTER_LINE_FEED.split(shown):
        for line in _wrap(paragraph.removesuffix("<LF>") if is_prose else paragraph):
            if height(line) > free:
                pages.append([])
                free = rows
            pages[-1].append(line)
            free -= height(line)
    return pages


def fit(text: str, columns: int = COLUMNS) -> str:
    """One line, ending in "~" if it was cut. For labels only: never for text that a person approves."""
    shown = _drawable(text)
    if _end_of_fit(shown, 0, columns) == len(shown):
        return shown
    return shown[: _end_of_fit(shown, 0, columns - 1)] + "~" if columns > 0 else ""


def height(line: str) -> int:
    """In rows."""
    return 1 if line.isascii() else GLYPH_ROWS


def columns(line: str) -> int:
    return sum(map(_columns_of, line))


def glyphs_in(lines: Iterable[str]) -> dict[str, Glyph]:
    """The bitmaps that a node needs to draw lines from `paginate` or `fit`."""
    return {char: glyph for line in lines for char in line if not char.isascii() and (glyph := glyph_for(char))}


def _columns_of(char: str) -> int:
    glyph = None if char.isascii() else glyph_for(char)
    return glyph.width // _CELL_PIXELS if glyph else 1


def _drawable(text: str) -> str:
    unmixed = _WORD.sub(_unmask_mixed_scripts, text)
    return _BEYOND_ASCII.sub(lambda char: char[0] if _draws_truthfully(char[0]) else escape(char[0]), visible(unmixed))


def _unmask_mixed_scripts(word: re.Match[str]) -> str:
    """A Cyrillic letter among Latin ones is likely a disguise. A whole word of them is just Russian, drawn tall."""
    if _ASCII_LETTER.search(word[0]):
        return _BEYOND_ASCII.sub(lambda char: escape(char[0]), word[0])
    return word[0]


def _draws_truthfully(char: str) -> bool:
    glyph = glyph_for(char)
    if glyph is None:
        return False
    if char in _CJK_PUNCTUATION:
        return True
    if glyph.width == _CELL_PIXELS:
        return bool(_NARROW_AND_DISTINCT.match(char))
    category = unicodedata.category(char)
    # A node neither stacks marks nor reverses right-to-left text.
    return (
        (category[0] in "LN" or category == "So")
        and unicodedata.bidirectional(char) not in ("R", "AL", "AN")
        and not unicodedata.normalize("NFKC", char).isascii()
    )


def _name_spaces(run: re.Match[str]) -> str:
    return "<SP>" if run[0] == " " else f"<SP*{len(run[0])}>"


def _wrap(paragraph: str) -> Iterator[str]:
    start = 0
    while (end := _end_of_fit(paragraph, start, COLUMNS)) < len(paragraph):
        last_break = _end_of_fit(paragraph, start, COLUMNS - _GAP_COLUMNS)
        words = paragraph[start : last_break + 1].rpartition(" ")[0].rstrip(" ")
        line = words or paragraph[start:end].rstrip(" ")
        yield line
        # The gap after `words` stands for one space.
        start += len(line) + bool(words)
    if paragraph:
        yield paragraph[start:]


def _end_of_fit(text: str, start: int, room: int) -> int:
    """The index of the first character from `start` on that does not fit in `room` columns."""
    for index in range(start, len(text)):
        room -= _columns_of(text[index])
        if room < 0:
            return index
    return len(text)
