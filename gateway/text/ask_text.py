"""An ask in words, for the command line and the TUI."""

from collections import Counter
from typing import TYPE_CHECKING

from host.base.escaping import spelt, visible
from host.desk.asks import display

if TYPE_CHECKING:
    from host.replies.desk import Ask

TAB_CELLS = 4


def asker(ask: "Ask") -> str:
    """Such as "AGENT on laptop, slot 2, api on main, in ~/api"."""
    return ", ".join(filter(None, (visible(f"{ask['agent']} on {ask['host']}"), display.where(ask))))


def text_lines(ask: "Ask") -> list[str]:
    """A question is prose, and keeps its emoji. In a request every character counts."""
    return [*map(spelt if ask["kind"] == "question" else visible, ask["text"].split("\n"))]


def detail_lines(ask: "Ask") -> list[tuple[str, str]]:
    """With tabs as spaces. A diff's sign takes no part in the indentation, so every level is equally wide."""
    signs = 1 if ask["detail_kind"] == "diff" else 0
    return [
        (kind, line[:signs].expandtabs(TAB_CELLS) + line[signs:].expandtabs(TAB_CELLS))
        for kind, line in display.detail_lines(ask)
    ]


def extent(lines: list[tuple[str, str]]) -> str:
    """Such as "9 lines, +3 -3"."""
    kinds = Counter(kind for kind, _ in lines)
    size = f"{len(lines):,} lines" if len(lines) != 1 else f"1 line of {len(lines[0][1]):,} characters"
    return f"{size}, +{kinds['added']:,} -{kinds['removed']:,}" if kinds["added"] or kinds["removed"] else size
