"""Judges a tool by the place and meaning of its subcommands and flags, so that it need not be known."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Literal

from host.desk.risk.knowledge import KnownTool, NounKind, Verbs, known
from host.desk.risk.rating import Rating
from host.desk.risk.words import before_dashes

_WORD = re.compile(r"[A-Za-z][\w:.-]{0,79},?")
_TOKEN = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*")
_CMDLET = re.compile(r"[A-Z][a-z]+-[A-Z][A-Za-z0-9]+")
_FILE_WITH_NO_ENDING = re.compile(r"[A-Z][a-z]+file|LICENSE|README")
_BY_PRECISION = ("migration", "database", "data")
_OFF = frozenset(("false", "$false", "no", "none", "never", "off", "0"))
HarmlessVerb = Literal["reading", "making"]


def read_command(program: str, args: Sequence[str], tool: KnownTool | None) -> "Sentence":
    """`program` is the word as typed. For a tool that is not known, that word is evidence too."""
    sentence = Sentence(tool or KnownTool(), is_forced=not known().vocabulary.force_flags.isdisjoint(args))
    if tool is None:
        sentence.add_name(posixpath.basename(program))
    sentence.add_subcommands(args)
    if sentence.ended_by != "reading":
        sentence.add_flags(args)
    return sentence


def harm_in_name(name: str, tool: KnownTool, *, is_subcommand: bool = False) -> Iterator[Rating]:
    """For a name that stands alone, such as that of a file of SQL or of an MCP tool."""
    sentence = Sentence(tool)
    sentence.add_word(name, is_name=not is_subcommand)
    if sentence.found:
        yield Rating("L4", f"{name[-44:]} {sentence.found[1]}, by its name")


def is_dry_run(args: Sequence[str]) -> bool:
    """Whether a flag says that the command only shows what it would do."""
    vocabulary = known().vocabulary
    own = before_dashes(args)
    if "--no-dry-run" in own:
        return False
    for previous, arg, following in zip(["", *own], own, [*own[1:], ""], strict=False):
        flag, value = _split_flag(arg.lower())
        is_value = previous in vocabulary.prose_flags or previous in vocabulary.naming_flags
        if flag in vocabulary.rehearsal_flags and not is_value and (value or following.lower()) not in _OFF:
            return True
    return False


def is_file_name(word: str) -> bool:
    if _FILE_WITH_NO_ENDING.fullmatch(posixpath.basename(word)):
        return True
    stem, dot, ending = word.rpartition(".")
    return bool(dot) and (not stem or ending.lower() in known().vocabulary.file_endings)


def _split_flag(arg: str) -> tuple[str, str]:
    flag, *value = re.split("[=:]", arg, maxsplit=1)
    return flag, "".join(value)


def _tokens(word: str) -> list[str]:
    """`db:dropAll` is db, drop, all; so is `db:dropall`."""
    literal = known().vocabulary.idioms.sub("_", word[:200])
    return [piece for token in _TOKEN.findall(literal) for piece in _unglued(token.lower())]


def _unglued(token: str) -> Sequence[str]:
    verbs, nouns = known().verbs, known().nouns
    for cut in range(2, len(token) - 1):
        first, last = token[:cut], token[cut:]
        is_object = last in nouns or last == "all" or (first in ("delete", "destroy") and len(last) > 3)
        if (first in verbs and is_object) or (first in nouns and last in verbs):
            return first, last
    return (token,)


class Sentence:
    """Takes words in order. The first verb decides, together with the noun nearest to it."""

    def __init__(self, tool: KnownTool, *, is_forced: bool = False) -> None:
        self.words: list[int] = []  # the places of the arguments that were taken for subcommands
        self.ended_by: HarmlessVerb | None = None  # the kind of verb that made operands of the rest
        self.found: tuple[str, str] | None = None
        self._tool = tool
        self._is_forced = is_forced
        self._noun: NounKind | None = None
        self._vocabulary = known().vocabulary

    def harms(self, name: str) -> Iterator[Rating]:
        if self.found:
            word, does = self.found
            subject = word if word.lower().startswith(name) else f"{name[:20]} {word}"
            yield Rating("L4", f"{subject[:44]} {does}, by its name")

    def add_name(self, name: str) -> None:
        if is_file_name(name) and {"test", "spec"}.intersection(_tokens(name)[-2:-1]):
            self.ended_by = "reading"
            return
        self.add_word(name, is_name=not _CMDLET.fullmatch(name))
        # `./build.sh destroy` builds nothing, but `test:e2e delete` and `test_cart.py delete` only test.
        if is_file_name(name) and self.ended_by == "making":
            self.ended_by = None

    def add_subcommands(self, args: Sequence[str]) -> None:
        places = [place for place in self._positions(args) if _is_word(args[place])]
        for count, place in enumerate(places):
            word = args[place]
            if self._tool.tasks:
                self._noun = None
                self.add_word(word, is_name=True)
                self.ended_by = None
                continue
            previous = args[places[count - 1]] if count else ""
            # In `db:create db:drop` each word is a task of its own, and in `pull-request delete` the first is a noun.
            if (":" in word and ":" in previous) or (self._tool.nouns_first and "-" in previous and word.isalpha()):
                self.ended_by = None
            is_a_name = count > 1 and previous in self._vocabulary.verb_or_noun and "-" in word
            if self.ended_by or is_a_name or count >= self._tool.subcommands:
                return
            self.words.append(place)
            self.add_word(word, following=args[places[count + 1]] if count + 1 < len(places) else "")

    def _positions(self, args: Sequence[str]) -> Iterator[int]:
        """Of the arguments that are neither flags nor their values."""
        vocabulary = self._vocabulary
        for place, arg in enumerate(args):
            flag = args[place - 1] if place else ""
            if arg.startswith("-"):
                continue
            stands_alone = not flag.startswith("-") or "=" in flag or flag.startswith("--no-") or flag == "--"
            if stands_alone or flag in vocabulary.switches or self._follows_a_switch(flag, args[place : place + 2]):
                yield place

    def _follows_a_switch(self, flag: str, rest: Sequence[str]) -> bool:
        """`--insecure delete pod`: a flag that is not known, then a verb with an object."""
        vocabulary, verbs = self._vocabulary, known().verbs.get(rest[0])
        if not verbs or verbs.needs or flag in vocabulary.naming_flags or flag in vocabulary.prose_flags:
            return False
        if len(rest) == 1 or rest[1].startswith("-"):
            return self._tool.subject is not None
        return _is_word(rest[1]) and not self._harmless_kind(rest[1])

    def add_word(self, word: str, *, is_name: bool = False, following: str = "") -> None:
        tokens = _tokens(word.rpartition(".")[0] if is_file_name(word) else word)
        for place, token in enumerate(tokens):
            if token in ("and", "or", "then"):
                self.ended_by = None
            elif self.ended_by:
                pass
            elif not place and not self._tool.spares.isdisjoint((token, word)):
                self.ended_by = "making"
            elif verbs := known().verbs.get(token):
                noun = _last_noun(tokens[place + 1 :]) or self._noun or known().nouns.get(following.lower())
                if self._destroys(verbs, noun, is_part_of_name=is_name and len(tokens) > 1):
                    self.found = self.found or (word, verbs.does)
            elif (kind := self._harmless_kind(token)) and not self._qualifies(token, tokens, place):
                self.ended_by = kind
            self._noun = self._nearer(known().nouns.get(token))

    def _nearer(self, noun: NounKind | None) -> NounKind | None:
        """`migrate db down` is still about migrations, and `pg:backups:restore` about a database."""
        is_vaguer = noun in _BY_PRECISION and self._noun in _BY_PRECISION[: _BY_PRECISION.index(noun)]
        return self._noun if noun is None or is_vaguer else noun

    def _qualifies(self, token: str, tokens: Sequence[str], place: int) -> bool:
        """In `db:test:purge` and `test-db-reset`, "test" only says which database."""
        neighbours = map(known().nouns.get, tokens[max(place - 1, 0) : place + 2])
        return token in self._vocabulary.verb_or_noun and "database" in neighbours

    def _harmless_kind(self, token: str) -> HarmlessVerb | None:
        if token in self._vocabulary.verb_or_noun and self._tool.nouns_first:
            return None
        if token in self._vocabulary.reading:
            return "reading"
        return "making" if token in self._vocabulary.making else None

    def _destroys(self, verbs: Verbs, noun: NounKind | None, *, is_part_of_name: bool) -> bool:
        subject = self._tool.subject
        if verbs.forced and not self._is_forced:
            return False
        if verbs.needs:
            return noun in verbs.needs or (noun != "disposable" and subject in verbs.needs)
        if noun == "disposable":
            # A cloud's "cache" or "build" may be a server, or the name of one.
            return subject is not None and not verbs.mild
        return not (verbs.mild and is_part_of_name) or bool(noun or subject)

    def add_flags(self, args: Sequence[str]) -> None:
        for arg, following in zip(args, [*args[1:], ""], strict=False):
            flag, value = _split_flag(arg)
            if not flag.startswith("-") or value.lower() in _OFF or flag in self._tool.spares:
                continue
            if flag.lower() in self._vocabulary.verb_flags:
                if _is_word(value or following):
                    self.ended_by = None
                    self.add_word(value or following)
            elif self._vocabulary.data_loss_flags.fullmatch(flag):
                self.found = self.found or (flag, "may lose data")
            elif following.lower() not in _OFF and (verbs := self._verb_of_flag(flag)):
                self.found = self.found or (flag, verbs.does)

    def _verb_of_flag(self, flag: str) -> Verbs | None:
        """Many flags only tune a tool, as `--drop-console` does, so one needs a verb alone or with a noun for data."""
        tokens = [token for token in _tokens(flag) if token not in self._vocabulary.flag_prefixes]
        verbs = known().verbs.get(tokens[0]) if tokens else None
        if not verbs or verbs.forced or tokens[0] in self._tool.spares or (tokens[0] == "rm" and flag[1] == "-"):
            return None
        noun = _last_noun(tokens[1:])
        if noun is None and not self._vocabulary.flag_suffixes.issuperset(tokens[1:]):
            return None
        # `--clear` and `--overwrite` are too common to count for a tool only because it is a cloud's.
        if verbs.needs and not noun and "data" in (self._noun, self._tool.subject):
            return None
        is_harm = noun != "disposable" and self._destroys(verbs, noun or self._noun, is_part_of_name=False)
        return verbs if is_harm else None


def _is_word(arg: str) -> bool:
    return bool(_WORD.fullmatch(arg)) and not is_file_name(arg)


def _last_noun(tokens: Sequence[str]) -> NounKind | None:
    """The last says what a thing is: a cache cluster is a cluster, and a database cache is a cache."""
    return next((known().nouns[token] for token in reversed(tokens) if token in known().nouns), None)
