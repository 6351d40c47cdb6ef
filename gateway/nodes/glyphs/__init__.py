"""Bitmaps for the characters that a node's own font lacks, from GNU Unifont (see README.md in this folder)."""

import gzip
import unicodedata
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

HEIGHT = 16

_CODE_POINTS = 0x10000
# One flat table takes 2 MiB, where a dictionary of the same glyphs takes four times as much.
_RECORD_BYTES = 1 + 2 * HEIGHT

# Where several characters share a bitmap, the earliest of these ranges wins.
_COMMONEST = (
    range(0x4E00, 0xA000),  # unified CJK
    range(0x3000, 0x3100),  # CJK punctuation and kana
    range(0x00A1, 0x0180),  # European Latin
    range(0x0400, 0x0460),  # Cyrillic
    range(0x3400, 0x4DC0),  # unified CJK, extension A
)


class Glyph(NamedTuple):
    width: int
    """In pixels: 8 or 16."""
    rows: bytes
    """16 rows from the top, of one or two bytes each, with the leftmost pixel in the highest bit."""


def glyph_for(char: str) -> Glyph | None:
    """None for a character that the font lacks, which includes all beyond U+FFFF."""
    start = ord(char) * _RECORD_BYTES
    record = _table()[start : start + _RECORD_BYTES]
    if not record or not record[0]:
        return None
    width = record[0]
    return Glyph(width, bytes(record[1 : 1 + width * HEIGHT // 8]))


@lru_cache(maxsize=1024)
def character_for(width: int, rows: bytes) -> str | None:
    """The commonest character with this bitmap. None for a bitmap that is blank or not in the font.

    A node draws ASCII with its own font, so the bitmap that Latin and Cyrillic "a" share reads as the Cyrillic one.
    """
    if width not in (8, 16) or len(rows) != width * HEIGHT // 8 or not any(rows):
        return None
    table, record = _table(), _record(rows)
    matches = []
    start = table.find(record)
    while start >= 0:
        if start % _RECORD_BYTES == 0:
            matches.append(chr(start // _RECORD_BYTES))
        start = table.find(record, start + 1)
    return min(matches, key=_rarity, default=None)


def _rarity(char: str) -> tuple[bool, int, bool, str]:
    block = next((rank for rank, codes in enumerate(_COMMONEST) if ord(char) in codes), len(_COMMONEST))
    return char.isascii(), block, not unicodedata.is_normalized("NFKC", char), char


def _record(rows: bytes) -> bytes:
    return (bytes([len(rows) * 8 // HEIGHT]) + rows).ljust(_RECORD_BYTES, b"\0")


@cache
def _table() -> bytearray:
    """One record for each code point: the width, or 0 if there is no glyph, then the rows."""
    table = bytearray(_CODE_POINTS * _RECORD_BYTES)
    with gzip.open(Path(__file__).with_name("unifont.hex.gz"), "rt", encoding="ascii") as lines:
        for line in lines:
            code, rows = line.split(":")
            start = int(code, 16) * _RECORD_BYTES
            table[start : start + _RECORD_BYTES] = _record(bytes.fromhex(rows))
    return table
