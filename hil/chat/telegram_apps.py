"""How Telegram's apps cut a text that is too long for one message, after the rules in their published sources."""

import re
from collections.abc import Callable
from itertools import accumulate, takewhile

from hil.chat.server import utf16_units

MAX_TEXT_UNITS = 4096
ANDROID_LOOKS_BACK = 300


def _last(patterns: tuple[str, ...], text: str, earliest: int) -> int:
    """Where the last match of the first pattern that has one begins, or else the end."""
    for pattern in patterns:
        if starts := [found.start() for found in re.compile(pattern).finditer(text, earliest)]:
            return starts[-1]
    return len(text)


def _desktop(fitting: str) -> int:
    return _last((r"\n(?=\n)", r"\n", r"(?<=[.?!])\s", r"(?<=[,:;])\s", r"\s", r"(?<=\W)."), fitting, len(fitting) // 2)


def _android(fitting: str) -> int:
    earliest = len(fitting) - ANDROID_LOOKS_BACK
    if "\n" in (end := fitting[earliest:]) and "\n\n" not in end:
        return fitting.index("\n", earliest)
    return _last((r"(?<=\n)\n", r"(?<=\.)\s", r"\s"), fitting, earliest)


def _ios(fitting: str) -> int:
    """However early that is, so a first part can be a few words."""
    return _last((r"(?<=[\n.])",), fitting, 1)


APPS: dict[str, Callable[[str], int]] = {"desktop": _desktop, "android": _android, "ios": _ios}


def cut(text: str, app: str) -> list[str]:
    """Each part is trimmed, and nothing marks it as a part."""
    parts = []
    while utf16_units(text) > MAX_TEXT_UNITS:
        fit = sum(1 for _ in takewhile(lambda units: units <= MAX_TEXT_UNITS, accumulate(map(utf16_units, text))))
        at = APPS[app](text[:fit])
        parts.append(text[:at])
        text = text[at:]
    return [part.strip() for part in (*parts, text) if part.strip()]
