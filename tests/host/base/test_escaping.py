import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from host.base.escaping import readable, visible
from host.base.terminal_lines import TerminalLines


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\nb\r\tc", "a<LF>b<CR><TAB>c"),
        ("\x1b[2Jgone", "<ESC>[2Jgone"),
        ("\0\x7f\x9b", "<U+0000><U+007F><U+009B>"),
        ("ls \u202etxt.exe", "ls <U+202E>txt.exe"),
        ("r\u200bm\ufeff", "r<U+200B>m<U+FEFF>"),
        ("a\u00a0b\u3000c\u2028", "a<U+00A0>b<U+3000>c<U+2028>"),
        ("\u3164\uffa0\u2800", "<U+3164><U+FFA0><U+2800>"),
        ("x\ufe0f\U000e0100\U000e0041", "x<U+FE0F><U+E0100><U+E0041>"),
        ("\udc80\ue000\uffff", "<U+DC80><U+E000><U+FFFF>"),
    ],
)
def test_unseen_characters_are_named(text, shown):
    assert visible(text) == shown


@pytest.mark.parametrize("text", ["", "rm -rf <dir> 'a b'", "文档/报告.md", "привет", "שלום", "हिन्दी", "e\u0301", "🚦"])
def test_printable_text_is_unchanged(text):
    assert visible(text) == text


def test_keeping_newlines_keeps_nothing_else():
    assert visible("a\r\nb\u2028\x0b", keep_newlines=True) == "a<CR>\nb<U+2028><U+000B>"


@pytest.mark.slow
def test_no_control_format_or_separator_character_survives():
    shown = visible("".join(map(chr, range(sys.maxunicode + 1))))
    assert {char for char in set(shown) if unicodedata.category(char)[0] in "CZ"} == {" "}
    assert visible(shown) == shown


def tags(text):
    return "".join(chr(0xE0000 + ord(char)) for char in text)


@pytest.mark.parametrize(
    "text",
    [
        "⚠\ufe0f careful ✔\ufe0e",
        "👩🏽\u200d💻 👨\u200d👩\u200d👧 ❤\ufe0f\u200d🔥 🏳\ufe0f\u200d🌈 🙂\u200d↔\ufe0f",
        "\U0001fa77 is newer than some Pythons",
        "1\ufe0f\u20e3 #\ufe0f\u20e3 🇯🇵",
        "🏴" + tags("gbsct\x7f"),
        "第一章\u3000开始 10\u00a0km 9:41\u202fAM",
        "می\u200cخواهم",
        "क्\u200dष ශ්\u200dරී",
        "สวัสดี\u200bครับ",
        "שלום!\u200f",
        "葛\U000e0100城",
        "a\tb\n\tc\n",
    ],
)
def test_what_is_spelt_with_unseen_characters_reads_as_written(text):
    assert readable(text) == text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[1;32mok\x1b[0m \x1b[38:2::1:2:3mrgb\x1b(B\x1b[m", "ok rgb"),
        ("one\r\ntwo\r\r\n", "one\ntwo\n"),
        ("Fetching 10%\rFetching 100%\rDone\n", "Done\n"),
        ("50%\r100%\r", "100%"),
        ("\x1b[?25lwait\x1b[2K\x1b[1Gready\x1b[?25h", "ready"),
        ("wait\r\x1b[K", ""),
        ("Building |\x08/\x08-\x08done", "Building done"),
        ("N\x08NA\x08A _\x08x", "NA x"),
        ("at  9%\x1b[3D10%", "at 10%"),
        ("a\x1b[3Cb\x1b[8Gc", "a   b  c"),
        ("\x1b]8;;https://example.com\x1b\\docs\x1b]8;;\x07", "docs"),
        ("\ufeffSilben\u00adtrennung", "Silbentrennung"),
        ("ours\n\x1b[1A\x1b[2K\x08\x08\rtheirs", "ours\ntheirs"),
        ("\x1b[8mshown", "shown"),
    ],
)
def test_output_reads_as_a_terminal_would_leave_it(text, shown):
    assert readable(text) == shown


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b]52;c;cm0=\x07", "<ESC>]52;c;cm0=<U+0007>"),
        ("\x1b]0;title\x1b\\", "<ESC>]0;title<ESC>\\"),
        ("\x1b]8;;never ended\nnext", "<ESC>]8;;never ended\nnext"),
        ("\x1b[2J\x1b[1;1H\x9b2J", "<ESC>[2J<ESC>[1;1H<U+009B>2J"),
        ("\x1b\x1b[m[2J", "<ESC>[2J"),
        ("ls \u202etxt.exe\u2066 a\u200f", "ls <U+202E>txt.exe<U+2066> a<U+200F>"),
        ("a\u2028b\x85c\x0bd", "a<U+2028>b<U+0085>c<U+000B>d"),
        ("🏴" + tags("rm\x7f"), "🏴<U+E0072><U+E006D><U+E007F>"),
        ("🙂\ufe0f\ufe0f\U000e0101", "🙂\ufe0f<U+FE0F><U+E0101>"),
        ("r\u200dm\u200c \u200b1\ufe0f 🙂\u200d", "r<U+200D>m<U+200C> <U+200B>1<U+FE0F> 🙂<U+200D>"),
        ("می\u200c\u200d\u200c", "می\u200c<U+200D><U+200C>"),
        ("क\u200d\u200d", "क\u200d<U+200D>"),
    ],
)
def test_what_could_hide_reorder_or_forge_text_is_named(text, shown):
    assert readable(text) == shown


def test_readable_text_can_be_held_to_one_line():
    assert readable("a\r\n⚠\ufe0f", keep_newlines=False) == "a<LF>⚠\ufe0f"


def test_no_control_but_a_tab_or_a_newline_is_readable():
    shown = readable("".join(f"{chr(code)}\n" for code in range(0x3100)))
    assert {char for char in shown if unicodedata.category(char) in ("Cc", "Cf", "Zl", "Zp")} == {"\t", "\n"}


PIECES = ["\x1b", "[", "]8;;", "\\", "\x07", "31", "2", "m", "K", "G", "(B", "?25l", "\r", "\n", "\x08", "text", "é"]


@pytest.mark.slow
@given(st.lists(st.sampled_from(PIECES)).map("".join), st.integers(1, 5))
def test_output_reads_the_same_wherever_its_pieces_end(text, size):
    whole, pieces = (TerminalLines("", lambda _, code: code) for _ in range(2))
    lines = [line for start in range(0, len(text), size) for line in pieces.feed(text[start : start + size])]
    assert lines + pieces.feed("", last=True) == whole.feed(text, last=True)
    assert pieces.unfinished() == whole.unfinished()
