"""Tells a command from text."""

import re
import unicodedata
from collections.abc import Collection
from difflib import get_close_matches

from host.chat.channel import Inbound

# A path, as in "/etc/hosts is wrong", is no command.
COMMAND = re.compile(r"\s*[/／]((?i:carry-on)|\w{1,32})(?:\s+(.*))?", re.DOTALL)
# A slash with a space or a mark astray, or what a phone's keyboard gives in its place. A path or a file's name is none.
NEAR_COMMAND = re.compile(r"\s*[/／\\、!] ?([A-Za-z]{2,32})(?![^\s/\\]*[/\\]|[\w-]*\.\w)")
SYNONYMS = {"approve": "allow", "start": "help"} | dict.fromkeys(("carryon", "carry_on", "carry-on"), "carry")


def parse(message: Inbound) -> tuple[str | None, str]:
    """The command's name and the rest, or None and the whole text. What was spoken is never a command."""
    found = None if message.spoken else COMMAND.fullmatch(message.text)
    if not found:
        return None, message.text.strip()
    name = unicodedata.normalize("NFKC", found[1]).lower()
    return SYNONYMS.get(name, name), (found[2] or "").strip()


def nearest(name: str, names: Collection[str]) -> str | None:
    known = {each: each for each in names} | SYNONYMS
    return next((known[each] for each in get_close_matches(name.lower(), known, 1, 0.7)), None)


def meant_command(text: str, names: Collection[str]) -> str | None:
    """The command that a text which is none was likely meant as."""
    found = NEAR_COMMAND.match(text)
    return nearest(found[1], names) if found else None


def first_word(text: str) -> tuple[str, str]:
    word, rest, *_ = [*text.split(maxsplit=1), "", ""]
    return word, rest
