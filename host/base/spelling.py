"""Where a character that leaves no ink is part of how something is spelt: an emoji, a Persian word, a Japanese name.

Each is allowed once, and only beside what it acts on, so that a run of them cannot carry a hidden message.
"""

import regex

_PICTURE = r"\p{Extended_Pictographic}(?:\p{Emoji_Modifier}|[\ufe0e\ufe0f])?"

# Tag characters spell any ASCII text unseen. These three flags are the only use of them that Unicode recommends.
_FLAGS = [
    "\U0001f3f4" + "".join(chr(0xE0000 + ord(letter)) for letter in region) + "\U000e007f"
    for region in ("gbeng", "gbsct", "gbwls")
]

_JOINING = r"[\p{Joining_Type=D}\p{Joining_Type=R}\p{Joining_Type=L}\p{Joining_Type=C}--\p{Cf}]"
_INDIC = r"[[\p{L}\p{M}]--\p{Indic_Syllabic_Category=Other}]"
_RIGHT_TO_LEFT = r"[[\p{Bidi_Class=R}\p{Bidi_Class=AL}]&&\p{L}]"
_UNSPACED = r"\p{Line_Break=Complex_Context}"

SPELT = regex.compile(
    "|".join(
        [
            *_FLAGS,
            rf"{_PICTURE}(?:\u200d{_PICTURE})*",
            r"(?<=[0-9#*])\ufe0f(?=\u20e3)",  # a keycap
            r"[\t\p{Zs}\u2800--\x20]",
            rf"[\u200c\u200d](?<=(?:{_JOINING}\p{{Mn}}?|{_INDIC}).)",
            rf"\u200b(?<={_UNSPACED}.)(?={_UNSPACED})",  # where a line of Thai or Khmer may break
            rf"[\u200e\u200f\u061c](?:(?<={_RIGHT_TO_LEFT}\p{{P}}?.)|(?={_RIGHT_TO_LEFT}))",
            r"[\ufe00-\ufe02\U000e0100-\U000e011f](?<=\p{Ideographic}.)",
            r"[\u180b-\u180f](?<=[\p{Mongolian}&&\p{L}].)",
        ]
    ),
    regex.VERSION1,
)

# A byte order mark and a soft hyphen say nothing to a reader.
SILENT = regex.compile(r"\A\ufeff|\u00ad(?<=\p{L}.)(?=\p{L})")
