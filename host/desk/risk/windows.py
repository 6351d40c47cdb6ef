"""Splits PowerShell and cmd text into simple commands, with the paths written as on other systems.

It is a second reading beside Bash's, and like the rough one it serves only to raise a rating.
"""

import base64
import re
from collections.abc import Iterator, Sequence

from host.desk.risk.rating import WorkLimit
from host.desk.risk.syntax import MAX_PARSED_CHARS
from host.desk.risk.words import UNKNOWN, SimpleCommand

SHELLS = frozenset(("pwsh", "powershell", "cmd"))

_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*+)
    |(?P<redirect>[\d*]?>>?(?:&\d)?)
    |(?P<operator>\|\||&&|[|;&(){}\n])
    |(?P<word>(?:'[^']*+'|"(?:[^"`]|`.)*+"|`.|[^\s|;&(){}>])++)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"""@?'([^']*+)'@?|@?"((?:[^"`]|`.)*+)"@?""", re.DOTALL)
_HOME = re.compile(r"\A(\$env:USERPROFILE|\$HOME|%USERPROFILE%)(?=/|\Z)", re.IGNORECASE)
_VARIABLE = re.compile(r"\$(?!true\b|false\b|null\b)|%(?=\w+%)", re.IGNORECASE)
_SIGNS = re.compile(
    r"(?:\A|[|;&({=\n])[ \t]*+(?:[A-Z][a-z]+-[A-Z]\w+|(?i:del|erase|rd|ri|gci|cmd|pwsh|powershell)\s|\.\\\w|[A-Z]:\\)"
)
_VALUED_OPTION = re.compile(r"-(ex|ep|w|v|inp|o|config)", re.IGNORECASE)
_CMD_KEYWORDS = re.compile(r"\A@?(if (not )?exist \S+|do|call|else) ", re.IGNORECASE)


def seems_written_for_it(text: str) -> bool:
    """Some agents send PowerShell through a tool that is only called "shell". It has no here-documents."""
    return len(text) <= MAX_PARSED_CHARS and "<<" not in text and bool(_SIGNS.search(_QUOTED.sub("_", text)))


def commands(text: str, budget: WorkLimit) -> Iterator[SimpleCommand]:
    command, is_target = SimpleCommand(), False
    for token in _TOKEN.finditer(re.sub(r"[`^]\r?\n", " ", text) + "\n"):
        budget.spend(1)
        if token["operator"]:
            if keyword := _CMD_KEYWORDS.match(" ".join(command.words[:5])):
                del command.words[: keyword[0].count(" ")]
            yield command
            command, is_target = SimpleCommand(follows=token[0] if token[0] in ("|", "&&") else ";"), False
        elif token["redirect"]:
            is_target = "&" not in token[0]
            command.appends |= ">>" in token[0]
        elif token["word"] == "=" and len(command.words) == 1:
            command.words.clear()
        elif token["word"] and is_target:
            command.writes += [] if token[0].lower() in ("$null", "nul") else [_value(token[0])]
            is_target = False
        elif token["word"]:
            command.words.append(_value(token[0]))


def _value(word: str) -> str:
    text = _QUOTED.sub(lambda quoted: quoted[1] or quoted[2] or "", word).replace("`", "")
    text = _HOME.sub("~", text.replace("\\", "/"))
    return text if word.startswith("'") else _VARIABLE.sub(lambda sign: UNKNOWN + sign[0], text)


def script_of(args: Sequence[str]) -> str:
    """What `pwsh`, `powershell` or `cmd` is told to run."""
    for place, arg in enumerate(args):
        option, rest = arg.lower().lstrip("-/"), args[place + 1 :]
        if not option or not arg.startswith(("-", "/")):
            if not place or not _VALUED_OPTION.match(args[place - 1]):
                return " ".join(args[place:])
        elif "command".startswith(option) or "file".startswith(option) or option == "k":
            return " ".join(rest)
        elif rest and ("encodedcommand".startswith(option) or option == "ec"):
            try:
                return base64.b64decode(rest[0]).decode("utf-16-le")
            except ValueError:
                return ""
    return ""
