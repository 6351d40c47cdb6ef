"""JSON as people write it in settings files: with comments, trailing commas and the like.

What plain JSON lacks is overwritten character for character, so `json` reads the rest, and each place in the result is
the same place in the file.
"""

import re
from dataclasses import dataclass, field
from enum import Enum


class Extra(Enum):
    COMMENT = "a comment"
    TRAILING_COMMA = "a comma after the last item"
    ODD_SPACE = "a special space, such as a no-break one"
    VARIABLE = "a variable outside quotes"


# A string or a comment that is never closed matches too, or each later opening would be tried again to the end.
_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
_ASIDES = re.compile(
    rf"{_STRING}|(?P<COMMENT>//[^\r\n]*|/\*(?s:.*?)\*/)|/\*(?s:.*)"
    r"|(?P<ODD_SPACE>[^\S \t\r\n])|(?P<VARIABLE>\{(?:env|file):[^{}\r\n]+\})"
)
_COMMAS = re.compile(rf"{_STRING}|[\[{{,]\s*+,|(?P<TRAILING_COMMA>,)(?=\s*+[\]}}])")


@dataclass
class Scan:
    plain: str
    extras: list[tuple[Extra, int, int]] = field(default_factory=list)  # each with its start and end


def scan(text: str) -> Scan:
    result = Scan(text)

    def overwrite(found: re.Match[str]) -> str:
        if not found.lastgroup:
            return found[0]
        extra = Extra[found.lastgroup]
        result.extras.append((extra, *found.span()))
        return '"' + " " * (len(found[0]) - 2) + '"' if extra is Extra.VARIABLE else " " * len(found[0])

    result.plain = _COMMAS.sub(overwrite, _ASIDES.sub(overwrite, text))
    return result
