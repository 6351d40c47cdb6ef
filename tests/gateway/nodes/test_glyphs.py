import random
import subprocess
import sys

import pytest

from gateway.nodes.glyphs import character_for, glyph_for


def picture(char):
    width, rows = glyph_for(char)
    bits = "".join(f"{byte:08b}" for byte in rows)
    return [bits[start : start + width] for start in range(0, len(bits), width)]


def test_rows_run_from_the_top_with_the_left_pixel_first():
    assert picture("▘") == ["11110000"] * 8 + ["00000000"] * 8


def test_a_wide_glyph_has_two_bytes_a_row():
    rows = picture("一")
    assert len(rows) == 16
    assert [row for row in rows if "1" in row] == ["1" * 15 + "0"]


@pytest.mark.parametrize("char", ["\ud800", "\ue000", "\uffff", "🚦", "\U0010ffff"])
def test_a_character_outside_the_font_has_no_glyph(char):
    assert glyph_for(char) is None


@pytest.mark.parametrize("char", "文档报告一人口日晚한あア，。éяаоλ")
def test_a_common_character_reads_back_as_itself(char):
    assert character_for(*glyph_for(char)) == char


def test_a_radical_reads_back_as_the_ideograph_with_its_bitmap():
    assert glyph_for("\u2e9f") == glyph_for("母")
    assert character_for(*glyph_for("\u2e9f")) == "母"


def test_what_is_read_back_has_the_same_bitmap():
    for code in random.Random(1).sample(range(0x3400, 0xD7A4), 300):
        glyph = glyph_for(chr(code))
        assert glyph_for(character_for(*glyph)) == glyph


@pytest.mark.parametrize(("width", "rows"), [(8, bytes(16)), (16, bytes(range(32))), (16, b"\xff" * 16), (0, b"")])
def test_an_unknown_bitmap_is_no_character(width, rows):
    assert character_for(width, rows) is None


@pytest.mark.slow
def test_the_font_loads_on_first_use_into_under_three_mebibytes():
    script = (
        "import gateway.nodes.glyphs as glyphs, tracemalloc; tracemalloc.start();"
        "glyphs.character_for(*glyphs.glyph_for('\\u6587')); print(tracemalloc.get_traced_memory()[1])"
    )
    peak = int(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout)
    assert 2**20 < peak < 3 * 2**20
