"""What is known about tools and their words: the TOML files in `data/`, which docs/risk.md explains."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

Words = Annotated[frozenset[str], BeforeValidator(str.split)]
Pattern = Annotated[re.Pattern[str], BeforeValidator(lambda text: re.compile(text, re.IGNORECASE))]
WordRun = Annotated[re.Pattern[str], BeforeValidator(lambda text: re.compile(rf"(?<!\S)(?:{text})(?!\S)"))]
Reason = Annotated[str, Field(min_length=1, max_length=56)]
NounKind = Literal["migration", "database", "data", "disposable"]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Harm(_Table):
    """A use of a tool that is L4. All of the conditions that it states must hold."""

    reason: Reason
    words: WordRun | None = None
    flags: str = ""
    text: Pattern | None = None
    unless: str = ""


class CommandPosition(_Table):
    """Where a tool takes the command that it runs."""

    after: tuple[str, ...] = ("",)
    operands: int = 0
    switches: Words = frozenset()
    valued: Words = frozenset()
    unless: Words = frozenset()
    program_flag: str = ""
    shell: bool = False
    keeps_flags: bool = False


class KnownTool(_Table):
    names: Words = frozenset()
    subcommands: int = 4
    tasks: bool = False
    nouns_first: bool = False
    subject: NounKind | None = None
    spares: Words = frozenset()
    takes: Literal["prose", "queries"] | None = None
    rehearses: bool = True
    dry_run: str = ""
    harms: tuple[Harm, ...] = ()
    runs: tuple[CommandPosition, ...] = ()


class Verbs(_Table):
    words: Words
    does: Reason
    needs: frozenset[NounKind] = frozenset()
    mild: bool = False
    forced: bool = False


class Vocabulary(_Table):
    reading: Words
    making: Words
    verb_or_noun: Words
    verbs: tuple[Verbs, ...]
    nouns: dict[NounKind, Words]
    idioms: Pattern
    switches: Words
    naming_flags: Words
    prose_flags: Words
    verb_flags: Words
    force_flags: Words
    rehearsal_flags: Words
    flag_prefixes: Words
    flag_suffixes: Words
    data_loss_flags: Pattern
    file_endings: Words
    precious_files: Pattern


class Phrase(_Table):
    pattern: Pattern
    reason: Reason


class DataFile(_Table):
    tool: tuple[KnownTool, ...] = ()
    phrase: tuple[Phrase, ...] = ()
    vocabulary: Vocabulary | None = None


@dataclass
class ToolKnowledge:
    tools: Mapping[str, KnownTool]
    phrases: tuple[Phrase, ...]
    vocabulary: Vocabulary
    verbs: Mapping[str, Verbs]
    nouns: Mapping[str, NounKind]


@cache
def known() -> ToolKnowledge:
    sources = sorted(files(__package__).joinpath("data").iterdir(), key=lambda source: source.name)
    texts = [source.read_text(encoding="utf-8") for source in sources if source.name.endswith(".toml")]
    return combine(texts)


def combine(texts: Iterable[str]) -> ToolKnowledge:
    parts = [DataFile.model_validate(tomllib.loads(text)) for text in texts]
    (vocabulary,) = (part.vocabulary for part in parts if part.vocabulary)
    tools: dict[str, KnownTool] = {}
    for tool in (tool for part in parts for tool in part.tool):
        if repeated := tool.names.intersection(tools):
            raise ValueError(f"{', '.join(sorted(repeated))}: named by two [[tool]] tables; merge them")
        tools |= dict.fromkeys(tool.names, tool)
    return ToolKnowledge(
        tools,
        tuple(phrase for part in parts for phrase in part.phrase),
        vocabulary,
        {word: verbs for verbs in vocabulary.verbs for word in verbs.words},
        {word: kind for kind, words in vocabulary.nouns.items() for word in words},
    )


def tool_named(name: str) -> KnownTool | None:
    """`git push` is filed as `git-push`, which is git's own name for it."""
    return known().tools.get(name.replace(" ", "-"))
