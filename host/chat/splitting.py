"""Cuts a text into messages that a service will take. No character is lost."""

import re
import unicodedata
from bisect import bisect_right

JOINER = "\u200d"
LABEL_UNITS = len("(9999/9999)\n")
# From the best place for a cut to the worst: a paragraph's end, a line's, a sentence's, a word's.
PROSE_BREAKS = tuple(map(re.compile, (r"\n\n+", r"\n", r"[.!?] +|[。！？；]", r"[ \t]+|[，、]")))
# Services trim a message, and a space that vanishes at a cut would change what a command means.
EXACT_BREAKS = tuple(map(re.compile, (r"\n", r"\S(?=\S)")))


def units(text: str) -> int:
    """The length in UTF-16 units, which is how the services count. JSON can carry half a surrogate pair."""
    return len(text.encode("utf-16-le", errors="replace")) // 2


def split(text: str, max_units: int, *, exact: bool = False) -> list[str]:
    """Several parts are each headed by their number. `exact` is for a text whose every space matters."""
    if units(text) <= max_units:
        return [text]
    parts, room = [], max_units - LABEL_UNITS
    while text:
        cut = _cut(text[: room + 1], room, EXACT_BREAKS if exact else PROSE_BREAKS)
        parts.append(text[:cut])
        text = text[cut:]
    return [f"({number}/{len(parts)})\n{part}" for number, part in enumerate(parts, 1)]


def _cut(text: str, room: int, breaks: tuple[re.Pattern[str], ...]) -> int:
    fitting = bisect_right(range(1, len(text) + 1), room, key=lambda length: units(text[:length]))
    if fitting == len(text):
        return fitting
    earliest = fitting // 2
    for pattern in breaks:
        if ends := [found.end() for found in pattern.finditer(text, earliest, fitting) if _parts_at(text, found.end())]:
            return ends[-1]
    return next((cut for cut in range(fitting, earliest, -1) if _parts_at(text, cut)), fitting)


def _parts_at(text: str, cut: int) -> bool:
    """Whether a cut here leaves each accent with its letter, and each emoji in one piece."""
    after = text[cut]
    is_skin_tone = "\U0001f3fb" <= after <= "\U0001f3ff"
    return not (unicodedata.category(after).startswith("M") or is_skin_tone or JOINER in (text[cut - 1], after))
