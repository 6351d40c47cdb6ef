"""Reads text off a picture of the screen, on a grid of 16 by 8 cells."""

import subprocess
import unicodedata
from functools import cache
from itertools import product
from typing import NamedTuple

from gateway.system.programs import MICROPYTHON, locate

COLUMNS, ROWS = 16, 8
UNREADABLE = "\ufffd"

PRINT_FONT = """
import framebuf
for code in range(32, 127):
    cell = bytearray(8)
    framebuf.FrameBuffer(cell, 8, 8, framebuf.MONO_HLSB).text(chr(code), 0, 0, 1)
    print(cell.hex())
"""


def _inverted(dots: bytes) -> bytes:
    return bytes(byte ^ 0xFF for byte in dots)


@cache
def font() -> dict[bytes, str]:
    """The interpreter's own 8x8 font, plain and inverted, keyed by each character's rows."""
    printed = subprocess.run([locate(MICROPYTHON), "-c", PRINT_FONT], capture_output=True, check=True, timeout=60)
    plain = {bytes.fromhex(line): chr(code) for code, line in enumerate(printed.stdout.decode().split(), 32)}
    return {_inverted(dots): character for dots, character in plain.items()} | plain


class _Area(NamedTuple):
    """A place for a tall glyph: two rows high, and one or two columns wide."""

    row: int
    column: int
    columns: int

    @property
    def cells(self) -> list[tuple[int, int]]:
        return list(product((self.row, self.row + 1), range(self.column, self.column + self.columns)))


_AREAS = [_Area(*at, columns) for columns in (2, 1) for at in product(range(ROWS - 1), range(COLUMNS - columns + 1))]


def read_text(picture: list[int]) -> list[str]:
    """A tall glyph reads as its character on the lower of its two rows."""
    lines = [row.to_bytes(COLUMNS) for row in picture]

    def dots(row: int, column: int, columns: int, rows: int) -> bytes:
        return b"".join(line[column : column + columns] for line in lines[row * 8 : (row + rows) * 8])

    text = {cell: font().get(dots(*cell, 1, 1), UNREADABLE) for cell in product(range(ROWS), range(COLUMNS))}
    taken: set[tuple[int, int]] = set()
    glyph_rows: set[int] = set()

    def is_open(area: _Area) -> bool:
        return taken.isdisjoint(area.cells) and any(text[cell] == UNREADABLE for cell in area.cells)

    def take(area: _Area, character: str) -> None:
        taken.update(area.cells)
        glyph_rows.add(area.row)
        text.update({cell: " " if cell[0] == area.row else "" for cell in area.cells})
        text[area.row + 1, area.column] = character

    for area in _AREAS:
        fills_area = is_open(area) and all(text[cell] != " " for cell in area.cells)
        if fills_area and (character := _tall_character(dots(*area, 2))):
            take(area, character)

    # With a blank cell beside it, part of one glyph can look like another. The likeliest readings go first.
    def likelihood(area: _Area) -> tuple[int, bool, bool]:
        character = doubtful[area]
        common = character <= "\xff" or unicodedata.east_asian_width(character) in "WFA"
        inked = sum(text[cell] != " " for cell in area.cells)
        return inked, area.row in glyph_rows, common and not unicodedata.combining(character)

    doubtful = {area: found for area in _AREAS if is_open(area) and (found := _tall_character(dots(*area, 2)))}
    for area in sorted(doubtful, key=likelihood, reverse=True):
        if is_open(area):
            take(area, doubtful[area])
    return ["".join(text[row, column] for column in range(COLUMNS)).rstrip(" ") for row in range(ROWS)]


def _tall_character(dots: bytes) -> str | None:
    from gateway.nodes.glyphs import character_for  # a large font that most screens never need

    width = len(dots) // 2
    mostly_lit = int.from_bytes(dots).bit_count() > len(dots) * 4
    return character_for(width, dots) or (character_for(width, _inverted(dots)) if mostly_lit else None)
