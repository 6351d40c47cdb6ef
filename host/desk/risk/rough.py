"""The fallback for text that the parser rejects: anything that could be a command counts as one.

It finds commands that are not there, so it serves only to raise a rating.
"""

import re
from collections.abc import Iterator

from host.desk.risk.rating import WorkLimit
from host.desk.risk.words import UNKNOWN, SimpleCommand, expand_braces

_PIECE = re.compile(r"(\|\||[|;&()`\n\r\0])((?:[^|;&()`\n\r\0>]+|>[|&]?)++)")
_REDIRECT = re.compile(r"(>[>|&]?|<)\s*+([^\s<>]+)")
_ASSIGNMENT = re.compile(r"\w*=")
_KEYWORDS = frozenset(("{", "}", "!", "[", "if", "then", "elif", "else", "while", "until", "do"))


def possible_commands(text: str, budget: WorkLimit) -> Iterator[SimpleCommand]:
    text = re.sub(r"\$HOME\b|\$\{HOME\}", "~", text.replace("\\\n", ""))
    # A quote may join a word, as in r"m", or begin a script, as in sh -c "rm x".
    readings = dict.fromkeys((re.sub(r"['\"\\]+", "", text), re.sub(r"['\"]+|\\n", ";", text)))
    pieces = dict.fromkeys(piece for reading in readings for piece in _PIECE.findall(";" + reading))
    for operator, piece in pieces:
        budget.spend(1 + piece.count(" "))
        command = SimpleCommand(follows="|" if operator == "|" else ";")
        command.appends = ">>" in piece
        for sign, target in _REDIRECT.findall(piece):
            (command.reads if sign == "<" else command.writes).append(target)
        for word in _REDIRECT.sub(" ", piece).replace("$", UNKNOWN + "$").split():
            if not command.words and _ASSIGNMENT.match(word):
                command.assignments.append(word)
            elif word in _KEYWORDS and command.words in ([], ["time"], ["time", "-p"]):
                command.words.clear()
            else:
                words = expand_braces(word) if "{" in word and len(word) < 256 else [word]
                budget.spend(len(words))
                command.words += words
        yield command
