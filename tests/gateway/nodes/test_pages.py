import random
import re

import pytest

from gateway.nodes.glyphs import glyph_for
from gateway.nodes.pages import columns, fit, glyphs_in, height, paginate

NAMED = {"LF": "\n", "CR": "\r", "TAB": "\t", "ESC": "\x1b", "SP": " "}
PIECES = [
    *"ab/-~\\<>文件é я\n\t\u202e\u0301’，🚦\udc80",
    *[" "] * 6,
    *["  ", " " * 4, " " * 5, " " * 100],
    *["rm", "hello.txt", "x" * 13, "x" * 14, "x" * 15, "x" * 16, "文" * 7, "文" * 8],
    *["<LF>", "<SP>", "<SP*7>", "<U+0041>", "LF>", "<L"],
]


def lines_of(text):
    return [line for page in paginate(text) for line in page]


def read_back(pages):
    """What a person learns from the ink alone, by the rules that the module states."""
    *lines, last = [line.rstrip(" ") for page in pages for line in page]
    shown = ""
    for line in lines:
        shown += line
        if columns(line) <= 14 and not shown.endswith("<LF>"):
            shown += " "

    def meaning(name):
        return chr(int(name[3], 16)) if name[3] else NAMED[name[1]] * int(name[2] or 1)

    return re.sub(r"<(?:(LF|CR|TAB|ESC|SP)(?:\*(\d+))?|U\+([0-9A-F]+))>", meaning, shown + last)


@pytest.mark.parametrize("seed", range(5))
def test_any_text_can_be_read_back_from_pages_that_fit_the_screen(seed):
    rng = random.Random(seed)
    for _ in range(1000):
        text, rows = "".join(rng.choices(PIECES, k=rng.randint(1, 30))), rng.randint(2, 8)
        pages = paginate(text, rows)
        assert read_back(pages) == text
        for page in pages:
            assert 0 < sum(map(height, page)) <= rows
            assert all(line.strip() and columns(line) <= 16 for line in page)
            assert set(glyphs_in(page)) == {char for char in "".join(page) if not " " <= char <= "~"}


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("ls -la", ["ls -la"]),
        ("echo hello world", ["echo hello world"]),
        ("echo hello > hello.txt", ["echo hello >", "hello.txt"]),
        ("rm -rf /tmp/abcd /", ["rm -rf", "/tmp/abcd /"]),
        ("rm -rf /tmp/abcd/", ["rm -rf", "/tmp/abcd/"]),
        ("/tmp/sixteen/col /", ["/tmp/sixteen/col", " /"]),
        ("/tmp/sixteen/col/", ["/tmp/sixteen/col", "/"]),
        ("/tmp/fifteen/co文", ["/tmp/fifteen/co", "文"]),
        ("/tmp/fifteen/co 文", ["/tmp/fifteen/co", " 文"]),
        ("cd a\n  ls\n", ["cd a<LF>", "  ls<LF>"]),
        ("ls" + " " * 200 + "; rm x", ["ls<SP*200>; rm x"]),
        ("ls ", ["ls<SP>"]),
        ("   ", ["<SP*3>"]),
        ("a<LF>b", ["a<U+003C>LF>b"]),
    ],
)
def test_lines_break_without_ambiguity(text, lines):
    assert lines_of(text) == lines


@pytest.mark.parametrize("text", ["文档/报告.md", "你好，世界。", "café Straße", "привет.txt", "한글 かな", "5€"])
def test_ordinary_text_of_other_scripts_is_drawn(text):
    assert lines_of(text) == [text]
    assert fit(text) == text


@pytest.mark.parametrize("char", "’“–−∕＂＃；／ａǃǀʼꞌ\u037e\u0301\u05d0\u0639🚦\u202e")
def test_what_would_mislead_is_escaped(char):
    assert lines_of(char) == [f"<U+{ord(char):04X}>"]
    assert fit(char) == f"<U+{ord(char):04X}>"


def test_a_foreign_letter_inside_a_latin_word_is_escaped():
    assert lines_of("p\u0430ypal") == ["p<U+0430>ypal"]


def test_a_tall_line_is_never_split_between_pages():
    assert paginate("a\nb\n文\nc", rows=3) == [["a<LF>", "b<LF>"], ["文<LF>", "c"]]


def test_empty_text_is_one_empty_page():
    assert paginate("") == [[]]


def test_a_page_too_short_for_a_glyph_is_refused():
    with pytest.raises(ValueError, match="2 rows or more"):
        paginate("a", rows=1)


@pytest.mark.parametrize(
    ("text", "room", "line"),
    [
        ("abcd", 4, "abcd"),
        ("abcde", 4, "abc~"),
        ("文件", 4, "文件"),
        ("文件夹", 4, "文~"),
        ("a\nb", 16, "a<LF>b"),
        ("文", 1, "~"),
        ("a", 0, ""),
    ],
)
def test_a_label_is_cut_to_its_room(text, room, line):
    assert fit(text, room) == line


def test_sizes_follow_the_glyphs():
    assert (columns("aé文"), height("abc"), height("é")) == (4, 1, 2)
    assert glyphs_in(["a文", "文é"]) == {"文": glyph_for("文"), "é": glyph_for("é")}
