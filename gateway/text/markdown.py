"""Draws Markdown without dropping a character of it, so that no link, comment or pair of marks hides anything."""

import re

from markdown_it import MarkdownIt
from rich.text import Text

HEADING, CODE, MARK = "bold underline", "cyan", "dim"
BLOCKS = {"heading_open": "heading", "fence": "code", "code_block": "code", "blockquote_open": "quote"}
_BLOCK_PARSER = MarkdownIt("commonmark").disable("inline")
_FENCE = re.compile(r" *(```|~~~)")
_HASHES = re.compile(r"[ >]*#* *")
# Each part is bounded, so a line full of marks costs linear time.
_SPANS = re.compile(
    r"`(?P<code>[^`]{1,500})`"
    r"|(?<!\w)\*\*(?P<bold>[^*]{1,500})\*\*"
    r"|(?<![\w*])\*(?P<italic>[^*\s][^*]{0,500})\*(?![\w*])"
)
_SPAN_STYLES = {"code": CODE, "bold": "bold", "italic": "italic"}


def drawn(lines: list[str]) -> list[Text]:
    """One for each of the lines, which are harmless already."""
    kinds = ["prose"] * len(lines)
    for token in _BLOCK_PARSER.parse("\n".join(lines)):
        if token.type in BLOCKS and token.map:
            for number in range(token.map[0], min(token.map[1], len(lines))):
                kinds[number] = BLOCKS[token.type]
    return [_line(kind, line) for kind, line in zip(kinds, lines, strict=True)]


def _line(kind: str, line: str) -> Text:
    text = Text(line)
    if kind == "code":
        text.stylize(MARK if _FENCE.match(line) else CODE)
        return text
    if kind == "quote":
        text.stylize("italic")
    if kind == "heading" and (hashes := _HASHES.match(line)):
        text.stylize(MARK, 0, hashes.end())
        text.stylize(HEADING, hashes.end())
    for span in _SPANS.finditer(line):
        name = str(span.lastgroup)
        text.stylize(MARK, span.start(), span.start(name))
        text.stylize(_SPAN_STYLES[name], *span.span(name))
        text.stylize(MARK, span.end(name), span.end())
    return text
