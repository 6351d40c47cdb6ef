"""Whether a person who reads a request with its secrets masked still knows all that it does.

That takes two things of each secret. Its characters mean nothing to a shell, and it stands where a program takes it as
a credential: never as a program, a file, a host or the name of a thing. What this module does not know is not safe.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from host.desk.risk import launchers
from host.desk.risk.launchers import CARRIERS, INTERPRETERS, SHELLS, WRAPPERS, program_name
from host.desk.risk.syntax import parse
from host.desk.risk.words import SimpleCommand
from memory.redaction import MARK, commands, cover, find_secrets, redact
from memory.redaction.names import Strength, strength_of, word_set
from memory.redaction.shapes import KEY
from memory.redaction.values import is_random

MAX_SECRETS = 50
MAX_DEPTH = 3
# Each secret is replaced by a plain word of this form, and then looked for in the parsed command.
_STEM = "Zq0Zq"
_HOLE = re.compile(rf"{_STEM}(\d+)Zq")

_INERT = re.compile(r"\w[\w+%!@#-]*=*")
_INERT_IN_A_URL = re.compile(r"\w[\w+%!-]*=*")
_BASE64 = re.compile(r"[A-Za-z0-9+][A-Za-z0-9+/]{19,}=*")

_SCHEME = r"(?:[A-Za-z-]{3,10} )?"
# Without a space or a quote after it, a colon may join a host and a path, or two branches.
_LABEL = re.compile(rf"(?<![\w./-])([\w.-]+)[\"']?(?: ?= ?[\"']?|: {_SCHEME}|: ?[\"']{_SCHEME})\Z")
_HEADER = re.compile(rf"([\w-]+): ?{_SCHEME}")
_VALUE_ENDS = re.compile(r"[\s\"'&;,}]|\Z")
_URL_USER = re.compile(r"://[\w.%+-]*:\Z|://\Z")
_VARIABLE = re.compile(rf"(?<![\w?&-])([A-Za-z_]\w*)=[\"']?({_STEM}\d+Zq)")
_PROVES_WHO = re.compile(r"token|auth|authorization|pin", re.IGNORECASE)
# `--secret` and `--private-key` often take the name of one, or its file.
_MAY_NAME_ONE = re.compile(
    r"(?!.*(?:client|api|access|app|secret)[_-]?(?:key|secret)\Z).*(?:secret|key)", re.IGNORECASE
)

# Whatever their arguments look like, they are files, hosts or processes.
_TAKE_NAMES = word_set("""
    rm rmdir unlink shred mv cp ln dd tee cat touch truncate mkdir chmod chown chgrp tar rsync scp sftp cd find kill
    pkill killall mount umount read write edit delete move
""")
_RUN_THEIR_INPUT = SHELLS | {"xargs", "ssh", "su", "at", "crontab", "parallel"}
_ASK_FOR_A_PASSWORD = re.compile(r"mysql\w*|mariadb.*|psql|pg_\w+")  # their `--password` takes no word after it


def hides_only_data(tool: str, text: str, detail: str) -> bool:
    request, content = _Holes.cut_into(text), _Holes.cut_into(detail)
    if find_secrets(tool) or not request or not content or not content.are_labelled(content.text):
        return False
    name, _, arguments = request.text.partition(" ")
    if name == tool and arguments.startswith("{"):
        return request.fit_arguments(arguments)
    return not request.secrets or request.fit_command(request.text)


@dataclass(frozen=True)
class _Holes:
    text: str
    secrets: list[str]

    @classmethod
    def cut_into(cls, text: str) -> "_Holes | None":
        """None if a secret's own characters could do something, or a reader could not tell which are the masks."""
        spans = find_secrets(text)
        if len(spans) > MAX_SECRETS or _STEM in text or (spans and MARK in text) or cover(text, spans) != redact(text):
            return None
        pieces, position = [], 0
        for number, (start, end) in enumerate(spans):
            if not _is_inert(text[start:end], "://" in text[:start].rpartition(" ")[2].rpartition("\n")[2]):
                return None
            pieces += [text[position:start], f"{_STEM}{number}Zq"]
            position = end
        return cls("".join([*pieces, text[position:]]), [text[start:end] for start, end in spans])

    def fit_arguments(self, arguments: str) -> bool:
        """Those of a tool that is no shell, as JSON."""
        try:
            pairs = [(key, value) for key, value in _strings(json.loads(arguments)) if _STEM in value]
        except (ValueError, RecursionError):
            return False
        return sum(value.count(_STEM) for _, value in pairs) == len(self.secrets) and all(
            self.fit_command(value) if key in ("command", "cmd") else self._fit_argument(key, value)
            for key, value in pairs
        )

    def _fit_argument(self, key: str, value: str) -> bool:
        is_whole = re.fullmatch(_SCHEME + _HOLE.pattern, value)
        return self.are_labelled(f"{key}: {value}" if is_whole else value) and (bool(is_whole) or " " not in value)

    def fit_command(self, text: str, depth: int = 0) -> bool:
        # A variable that holds a secret stands for it wherever it is used.
        for name, hole in dict(_VARIABLE.findall(text)).items():
            text = re.sub(rf"\${name}\b|\$\{{{name}\}}", hole, text)
            if re.search(rf"(?<![\w/-]){name}\b(?!=)", text):
                return False
        script = parse(text)
        if script.unparsed or not script.plain or "${!" in text or depth > MAX_DEPTH:
            return False
        found = sum(part.count(_STEM) for c in script.commands for part in (*c.assignments, *c.words, c.stdin))
        return found == text.count(_STEM) and all(self._fit_simple_command(c, depth) for c in script.commands)

    def _fit_simple_command(self, command: SimpleCommand, depth: int) -> bool:
        words = _unwrapped(command.words)
        names = {program_name(word) for word in command.words[: len(command.words) - len(words) + 1]}
        if "eval" in names or ((command.follows in ("|", "|&") or command.stdin) and names & _RUN_THEIR_INPUT):
            return False
        if _STEM in command.stdin and (names & INTERPRETERS or not self._fit_data(command.stdin.strip())):
            return False
        if any(_STEM in part for part in (*command.reads, *command.writes, *words[:1])):
            return False
        settings = [*command.assignments, *command.words[: len(command.words) - len(words)]]
        return all(map(self.are_labelled, settings)) and all(
            self._fit_word(words, index, depth) for index, word in enumerate(words) if _STEM in word
        )

    def _fit_word(self, words: Sequence[str], index: int, depth: int) -> bool:
        word, previous, program = words[index], words[index - 1], program_name(words[0])
        earlier = {program_name(each) for each in words[:index]}
        if earlier & _TAKE_NAMES or ("--" in earlier and program not in CARRIERS):
            return word.startswith("--") and "--" not in earlier and self.are_labelled(word)
        if previous in ("-H", "--header") and (header := _HEADER.match(word)):
            is_cookie = header[1].lower() == "cookie"
            return (is_cookie and "/" not in word) or self.are_labelled(f"{header[1]}: {word[header.end() :]}")
        if " " in word and earlier & (CARRIERS | SHELLS):
            return self.fit_command(word, depth + 1)
        if program in ("echo", "printf"):
            return self._fit_data(word)
        if _HOLE.fullmatch(word) and (previous.startswith("-") or words[index - 2 : index - 1] == ["set"]):
            asks_for_it = previous == "--password" and any(map(_ASK_FOR_A_PASSWORD.fullmatch, earlier))
            if not asks_for_it and self.are_labelled(f"{previous}={word}"):
                return True
        return self.are_labelled(word) or _is_password_of_its_program(words, index)

    def _fit_data(self, text: str) -> bool:
        hole = _HOLE.fullmatch(text)
        return self._is_key(hole) if hole else self.are_labelled(text)

    def are_labelled(self, text: str) -> bool:
        """Each hole is all of a credential's value, or of the password in a URL."""
        return all(self._is_labelled(text, hole) for hole in _HOLE.finditer(text))

    def _is_labelled(self, text: str, hole: re.Match[str]) -> bool:
        before = text[max(hole.start() - 120, 0) : hole.start()]
        if _URL_USER.search(before):
            return text.startswith("@", hole.end())
        if not (label := _LABEL.search(before)) or not _VALUE_ENDS.match(text, hole.end()):
            return False
        name, strength = label[1], strength_of(label[1])
        if self._is_key(hole) or (name.isupper() and is_random(self.secrets[int(hole[1])])):
            return strength > Strength.NONE
        if strength is Strength.STRONG:
            return name.isupper() or not _MAY_NAME_ONE.fullmatch(name)
        return strength is Strength.WEAK and bool(_PROVES_WHO.search(name))

    def _is_key(self, hole: re.Match[str]) -> bool:
        return bool(KEY.fullmatch(self.secrets[int(hole[1])]))


def _is_inert(secret: str, in_a_url: bool) -> bool:
    if in_a_url:
        return bool(_INERT_IN_A_URL.fullmatch(secret))
    is_key = KEY.fullmatch(secret) or (_BASE64.fullmatch(secret) and is_random(secret))
    return bool(is_key or _INERT.fullmatch(secret))


def _unwrapped(words: list[str]) -> list[str]:
    """From the program that `sudo`, `env` or `timeout` runs."""
    while len(words) > 1:
        name = program_name(words[0])
        inner = launchers.unwrap(name, words[1:]) if name in WRAPPERS and name != "xargs" else None
        if (name == "sudo" and not words[1].startswith("-")) or re.match(r"\w+=", words[0]):
            inner = words[1:]
        if not inner:
            break
        words = inner
    return words


def _is_password_of_its_program(words: Sequence[str], index: int) -> bool:
    """As in `mysql -pSECRET`. The program must be the one that runs, here or in a container."""
    in_container = program_name(words[0]) in ("docker", "podman", "kubectl") and "exec" in words[1:3]
    plain = [word.replace(" ", "_") for word in words[1 : index + 1]]
    line = " ".join([program_name(words[0]), *plain])
    found = commands.find(line) if in_container else commands.in_command(line, program_name(words[0]))
    is_in_word = [span for span in found if span.start >= len(line) - len(words[index])]
    return words[index].count(_STEM) == 1 and any(_HOLE.fullmatch(line, *span) for span in is_in_word)


def _strings(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    """Each string in a JSON value, with its key."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield from _strings(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from _strings(inner)
