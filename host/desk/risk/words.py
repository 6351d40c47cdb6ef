"""A simple command as its program would receive it, and ways to read its arguments."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

UNKNOWN = "\0"
"""Put before an expansion whose value only the shell will know. No real argument can hold it."""

_MAX_ALTERNATIVES = 64
_ALTERNATIVES = re.compile(r"\{([^{},]*,[^{}]*)\}")


@dataclass
class SimpleCommand:
    words: list[str] = field(default_factory=list)
    follows: str = ";"
    """The operator that leads to this command."""
    after_group: bool = False
    """Whether a subshell, a block or a branch has ended since the command before."""
    assignments: list[str] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    appends: bool = False
    """Whether it has a `>>`, which keeps what the file holds."""
    stdin: str = ""
    """The text of its here-documents and here-strings."""


def expand_braces(word: str) -> list[str]:
    words = [word]
    while len(words) < _MAX_ALTERNATIVES and (braces := _ALTERNATIVES.search(words[0])):
        first = words.pop(0)
        choices = braces[1].split(",", _MAX_ALTERNATIVES)
        words += [first[: braces.start()] + choice + first[braces.end() :] for choice in choices]
    return [UNKNOWN + word if re.search(r"\{.*(,|\.\.)", word[:4096]) else word for word in words]


def has_flag(args: Sequence[str], flags: str) -> bool:
    """Whether any of the space-separated flags is given: alone, in a cluster, with a value or abbreviated."""
    options = [arg for arg in args if arg.startswith("-")]
    return any(_spells(option, flag) for flag in flags.split() for option in options)


def _spells(option: str, flag: str) -> bool:
    if flag.startswith("--"):
        name = option.partition("=")[0]
        return len(name) > 2 and flag.startswith(name)
    if len(flag) > 2 and flag[1].isupper():
        # A parameter of PowerShell, which takes any case and any beginning of the name.
        name = option.lower().removesuffix(":$true")
        return len(name) > 1 and flag.lower().startswith(name)
    if len(flag) > 2:
        return option.lower().partition("=")[0] == flag
    cluster = re.match(r"-[\w.]*", option)
    return cluster is not None and flag[1] in cluster[0]


def before_dashes(args: Sequence[str]) -> Sequence[str]:
    """What follows `--` is no option."""
    return args[: args.index("--")] if "--" in args else args


def operands(args: Sequence[str]) -> list[str]:
    """The arguments that are not options. An option's separate value counts, since only its program knows better."""
    own = before_dashes(args)
    return [arg for arg in own if arg == "-" or not arg.startswith("-")] + list(args[len(own) + 1 :])


def attached_values(args: Sequence[str]) -> list[str]:
    """What could be a path inside a longer argument: `--file=x`, `-f/x`, `of=x`, `@x`, `file://x`."""
    values = (re.match(r"(?:[\w.-]+=@?|@|file://|-[A-Za-z]+(?=[/~.\0].))(.+)", arg, re.DOTALL) for arg in args)
    return [value[1] for value in values if value]
