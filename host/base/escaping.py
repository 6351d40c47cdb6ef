"""Makes untrusted text safe and honest to show in a terminal, a desktop alert or a prompt, or on a node.

`visible` is for names and for what a person decides on, where every character counts. `readable` is for output,
memory and messages, which should read as their writer meant.
"""

import re

from host.base.terminal_lines import TerminalLines

_NAMES = {"\n": "<LF>", "\r": "<CR>", "\t": "<TAB>", "\x1b": "<ESC>"}

# Not ">", which in front of a command would read as part of it.
BAR = "│ "
TAB_WIDTH = 4

_BEYOND_PLAIN_ASCII = re.compile(r"[^ -~]")

# Unicode files these under letters, marks and symbols, so `str.isprintable` accepts them, but they leave no ink.
_INKLESS = re.compile(
    "["
    "\u034f"  # combining grapheme joiner
    "\u115f\u1160\u3164\uffa0"  # Hangul fillers
    "\u17b4\u17b5"  # Khmer inherent vowels
    "\u180b-\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef"  # variation selectors
    "\u2800"  # blank Braille pattern
    "\ufffc"  # object replacement character
    "\U00016fe4"  # Khitan filler
    "\U0001d159"  # null notehead
    "]"
)


def escape(char: str) -> str:
    """The ASCII name that stands for one character."""
    return _NAMES.get(char) or f"<U+{ord(char):04X}>"


def visible(text: str, *, keep_newlines: bool = False) -> str:
    """Name each character that would be unseen, move the cursor or reorder its neighbours.

    Printable text of any script is unchanged, so applying this twice is the same as applying it once.
    """
    if text.isprintable() and not _INKLESS.search(text):
        return text

    def shown(match: re.Match[str]) -> str:
        char = match[0]
        if (char.isprintable() and not _INKLESS.match(char)) or (keep_newlines and char == "\n"):
            return char
        return escape(char)

    return _BEYOND_PLAIN_ASCII.sub(shown, text)


def visible_with_tabs(text: str) -> str:
    """As `visible`, for text in which a tab is indentation."""
    return "\t".join(map(visible, text.split("\t")))


def readable(text: str, *, keep_newlines: bool = True) -> str:
    """The text as a terminal would leave it, without colours. What could hide, reorder or forge text is named.

    Emoji, tabs, spaces of any width and the joiners of scripts that need them stay. A progress bar shows its last
    state. Without `keep_newlines` the result is one line.
    """
    terminal = TerminalLines(None)
    lines = [*terminal.feed(text, last=True), terminal.unfinished()]
    return ("\n" if keep_newlines else escape("\n")).join("".join(spelt(run) for _, run in line) for line in lines)


def spelt(text: str) -> str:
    """As `visible`, but tabs, spaces of any width, and what emoji and scripts are spelt with stay."""
    if text.isascii():
        return visible_with_tabs(text)
    # Unicode's tables are slow to load, and hooks and most commands never need them.
    from host.base.spelling import SILENT, SPELT

    text = SILENT.sub("", text)
    parts, position = [], 0
    for kept in SPELT.finditer(text):
        parts += [visible(text[position : kept.start()]), kept[0]]
        position = kept.end()
    return "".join([*parts, visible(text[position:])])


def quoted(text: str) -> str:
    """For a prompt. Every line is marked, so that nothing in the text can end the quotation."""
    return "\n".join(f"> {line}" for line in readable(text).splitlines())


def brief(text: str, max_chars: int = 120) -> str:
    """One line."""
    line = " ".join(readable(text[: 16 * max_chars]).split())
    return line if len(line) <= max_chars else line[: max_chars - 1] + "…"


def with_quote_bars(text: str) -> str:
    """Every line is marked, so that no text can pose as our own words."""
    return "\n".join(BAR + line for line in readable(text).expandtabs(TAB_WIDTH).split("\n"))
