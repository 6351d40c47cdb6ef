"""Markdown is styled, and all of its source stays in view."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from gateway.text import ask_text, markdown, wrapping

PIECES = [
    "# ",
    "```",
    "\n",
    "\r",
    "**",
    "*",
    "`",
    "> ",
    "- ",
    "    ",
    "word ",
    "字",
    "[a](http://b)",
    "<!-- c -->",
    "\x1b[8m",
]


@pytest.mark.slow
@given(st.lists(st.sampled_from(PIECES), max_size=60), st.integers(4, 40))
def test_no_character_is_lost_or_linked_and_every_row_fits(pieces, width):
    lines = ask_text.prose_lines("".join(pieces))
    rows = [row for line in markdown.drawn(lines) for row in wrapping.rows(line, width)]
    assert "".join("".join(row.plain for row in rows).split()) == "".join("".join(lines).split())
    assert all(row.cell_len <= width for row in rows)
    styles = [part.style for row in rows for part in row.render(Console()) if part.style]
    assert not any(style.link or style.conceal for style in styles)


def test_a_heading_is_one_only_outside_code():
    heading, _, code, _, prose = markdown.drawn(["# Plan", "```", "# note", "```", "a **big** `one`"])

    def style_at(text, word):
        return str(text.get_style_at_offset(Console(), text.plain.index(word)))

    found = [style_at(heading, "Plan"), style_at(code, "note"), style_at(prose, "big"), style_at(prose, "one")]
    assert found == [markdown.HEADING, markdown.CODE, "bold", markdown.CODE]
